"""Ollama serves its cloud's models through localhost, under any name."""

import pytest

from second_brain import Brain
from tests.stand_ins.chat_server import LOCAL_MODEL
from tests.stand_ins.council_fixtures import billing_note, council, local_model  # noqa: F401
from tests.stand_ins.council_script import CLEAR, NOTE

CLOUD = "https://ollama.example:443"


@pytest.mark.parametrize(
    ("name", "remote"),
    [("small", False), ("Small:latest", False), ("mine", True), ("small:8b", True), ("unlisted", True)],
)
def test_only_a_model_that_ollama_lists_without_a_remote_host_is_local(openai_server, model, name, remote):
    openai_server.models = ["small:latest", "small:8b", "mine:latest"]
    openai_server.remote_hosts = {"small:8b": CLOUD, "mine:latest": CLOUD}
    assert model(name).remote is remote


@pytest.mark.parametrize(("status", "remote"), [(404, False), (401, True), (500, True)])
def test_a_server_is_local_if_it_is_no_ollama_but_not_if_it_will_not_say(openai_server, model, status, remote):
    openai_server.tags_status = status
    assert model().remote is remote


def test_a_server_that_is_down_is_in_doubt_and_the_person_is_told(model, closed_port, caplog):
    assert model(model="small", base_url=closed_port).remote
    assert "Private notes are kept from small" in caplog.text


def test_a_name_that_is_given_to_a_cloud_model_later_is_noticed_and_is_not_free(openai_server, model):
    chosen = model()
    assert (chosen.remote, chosen.cost_of(10, 10)) == (False, 0)
    openai_server.remote_hosts = {LOCAL_MODEL: CLOUD}
    assert (chosen.remote, chosen.cost_of(10, 10)) == (True, None)


@pytest.mark.parametrize("in_the_cloud", [False, True])
@pytest.mark.usefixtures("billing_note")
def test_a_council_sends_a_private_note_to_a_local_model_only(request, write, in_the_cloud):
    server, hold_council = map(request.getfixturevalue, ["local_model", "council"])
    server.remote_hosts = {LOCAL_MODEL: CLOUD} if in_the_cloud else {}
    write("Secret.md", f"---\nprivate: true\n---\n{NOTE.replace('The goal', 'Zorblatt may buy billing. The goal')}")
    assert hold_council(CLEAR, interactive=False).status == "complete"
    assert any("Zorblatt" in sent.text for sent in server.requests) is not in_the_cloud
    [check] = [check for check in Brain.doctor().checks if check.name == "chat model"]
    assert ("private notes are kept from it" in check.detail) is in_the_cloud
