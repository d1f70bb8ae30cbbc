"""Embeddings from a server. tests/llm/test_llama_cpp.py has a real one; this stand-in can be remote, or fail."""

import zlib

import pytest

from second_brain import Brain, SettingsError
from tests.stand_ins.chat_server import LOCAL_MODEL, ChatServer, Reply, failure
from tests.stand_ins.council_script import CLEAR, NOTE

QUESTION = "When does the lease end?"
SECRET = "---\nprivate: true\n---\nThe safe's code is zanzibar.\n\n| drawer | coins |\n|--|--|\n| zanzibar | 3 |\n"


def counting(size):
    def respond(request):
        bags = [[zlib.crc32(word.encode()) % size for word in text.lower().split()] for text in request.body["input"]]
        return [[bag.count(place) for place in range(size)] for bag in bags]

    return respond


@pytest.fixture
def server(home, write, monkeypatch):
    write("Flat.md", "The lease ends on 31 March 2027.")
    with ChatServer("ollama", counting(64)) as server:
        monkeypatch.setenv("SECOND_BRAIN_EMBEDDER", f"ollama:{LOCAL_MODEL}")
        monkeypatch.setenv("OLLAMA_HOST", server.url)
        yield server


def sent(server):
    return " ".join(text for request in server.requests for text in request.body["input"])


@pytest.mark.parametrize("store", ["sqlite", "postgres"])
def test_private_notes_wait_for_as_long_as_ollama_passes_the_model_on(server, write, notes, store, request):
    if store == "postgres":
        request.getfixturevalue("postgres")
    write("Safe.md", SECRET)
    server.remote_hosts = {LOCAL_MODEL: "https://ollama.com"}
    with Brain() as brain:
        assert brain.add(notes).embedded == 1
        reply = brain.chat("What is the safe's code?")
        assert "zanzibar" in reply.sources[0].text
        assert "Private notes are searched by keyword alone" in reply.response_text
        assert not reply.calibrated
        brain.chat("And why?", session_id=reply.session_id)
        brain.chat("How many coins are there in total?")
        assert "31 March 2027" in sent(server)
        assert "zanzibar" not in sent(server)
        server.remote_hosts = {}
        brain.sync()
        assert brain.chat(QUESTION).embedded_fraction == 1


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (failure(401, "bad key sk-secret"), "did not accept embedder_key"),
        (failure(404), "is not on its server"),
        (Reply(raw=b"<html>"), "gave no usable vectors"),
        ([[1, 2, 3]], "gave no usable vectors"),
    ],
)
def test_a_server_that_starts_to_fail_leaves_keywords_to_answer(server, notes, reply, cause):
    with Brain() as brain:
        brain.add(notes)
        server.respond = lambda request: reply
        answer = brain.chat(QUESTION)
    assert "31 March 2027" in answer.response_text
    assert cause in answer.response_text
    assert "sk-secret" not in answer.model_dump_json()


@pytest.mark.parametrize("size", [32, 63])
def test_another_model_under_the_same_name_is_not_mixed_with_the_first(server, notes, size):
    with Brain() as brain:
        brain.add(notes)
    server.respond = lambda request: [[*vector, 0] for vector in counting(size)(request)]
    with Brain() as brain:
        assert "is not the model that embedded the notes" in brain.chat(QUESTION).response_text


def test_the_server_gets_its_own_key_and_the_prefixes_that_its_model_needs(server, notes, monkeypatch):
    monkeypatch.setenv("SECOND_BRAIN_EMBEDDER", "openai:nomic-embed-text")
    monkeypatch.setenv("SECOND_BRAIN_API_KEY", "for-chat")
    with Brain() as brain, pytest.raises(SettingsError, match="Set SECOND_BRAIN_EMBEDDER_URL"):
        brain.add(notes)
    monkeypatch.setenv("SECOND_BRAIN_EMBEDDER_URL", server.url)
    monkeypatch.setenv("SECOND_BRAIN_EMBEDDER_KEY", "for-vectors")
    with Brain() as brain:
        brain.add(notes)
        brain.search(QUESTION)
    assert {request.headers["authorization"] for request in server.requests} == {"Bearer for-vectors"}
    assert f"search_query: {QUESTION}" in sent(server)
    assert "search_document: " in sent(server)


@pytest.mark.parametrize("remote", [False, True])
def test_a_council_sees_no_private_note_if_its_searches_would_go_to_a_remote_embedder(server, write, notes, remote):
    write("Billing.md", f"---\nprivate: true\n---\n{NOTE}")
    server.remote_hosts = {LOCAL_MODEL: "https://ollama.com"} if remote else {}
    with Brain() as brain:
        brain.add(notes)
        reply = brain.council(CLEAR, interactive=False)
    assert ("four incidents" in reply.model_dump_json()) is not remote
