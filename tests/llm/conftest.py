import pytest

from second_brain import Settings
from second_brain.llm.chat_model import chat_model_for


@pytest.fixture(params=["anthropic", "openai"])
def server(request, waits):
    """Each protocol in turn."""
    return request.getfixturevalue(f"{request.param}_server")


@pytest.fixture
def model(waits):
    """Make the configured model, with some settings changed."""

    def model(name=None, *, attempts=3, **settings):
        return chat_model_for(Settings.load(**settings), name, attempts=attempts)

    return model
