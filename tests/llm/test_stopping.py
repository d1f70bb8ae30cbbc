import threading

import pytest

from second_brain import ChatModelError, Settings
from second_brain.llm.chat_model import chat_model_for
from second_brain.llm.prompt import Prompt
from second_brain.threads import stopped_by


def test_a_stop_ends_the_request_under_way_and_makes_no_other(openai_server, waits):
    stop, released = threading.Event(), threading.Event()

    def never_in_time(request):
        stop.set()
        released.wait(60)
        return "too late"

    openai_server.respond = never_in_time
    with stopped_by(stop), pytest.raises(ChatModelError, match="was stopped"):
        chat_model_for(Settings.load()).complete(Prompt("Be brief.", "Hello"), str)
    released.set()
    assert len(openai_server.requests) == 1
