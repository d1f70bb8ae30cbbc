import pytest


@pytest.mark.parametrize("revision", ["2025-11-25", "2026-07-28"])
@pytest.mark.parametrize("transport", ["stdio", "http"])
def test_a_host_asks_follows_up_and_reads_the_cited_note(
    transport, revision, over_stdio, over_http, examples_server, examples_home, examples, monkeypatch
):
    monkeypatch.setenv("SECOND_BRAIN_HOME", str(examples_home))
    host = over_stdio(revision=revision) if transport == "stdio" else over_http(examples_server, revision)
    assert host.client.protocol_version == revision
    assert "action_taken" in host.client.instructions

    first = host.call("chat", query="When does the lease end?")
    second = host.call("chat", query="And the deposit?", session_id=first["session_id"])

    assert (first["action_taken"], first["branch_code"]) == ("proceed", "SUCCESS")
    assert "31 March 2027" in first["answer"]
    assert "£1,650" in second["response_text"]
    assert second["session_id"] == first["session_id"]
    assert len(examples.conversation(first["session_id"]).turns) == 4
    assert "£1,650" in host.call("read_note", path=first["sources"][0]["path"])["text"]
    assert "£1,650" in host.call("recall_search", query="flat deposit")["context_packet"]["candidates"][0]["content"]
    assert host.call("status")["notes"] == examples.status().notes
    assert "top_k" in host.error("chat", query="lease", top_k=0)


def test_a_conversation_outlives_the_connection_that_began_it(over_http, examples_server):
    first = over_http(examples_server, "2025-11-25").call("chat", query="When does the lease end?")
    second = over_http(examples_server).call("chat", query="And the deposit?", session_id=first["session_id"])
    assert "lease" in second["resolved_query"]


@pytest.mark.parametrize(
    ("action", "arguments"),
    [
        ("proceed", {"query": "When does the lease end?", "mode": "fast"}),
        ("clarify", {"query": "When does the lease end?", "threshold": 1}),
        ("fallback", {"query": "What is my blood type?"}),
        ("escalate", {"query": "When does the lease end?", "filters": {"folder": "pets"}}),
    ],
)
def test_every_action_reaches_the_host(action, arguments, over_http, examples_server):
    host = over_http(examples_server)
    assert host.call("chat", **arguments)["action_taken"] == action
    assert host.call("recall_search", **arguments)["next_action"]["action"] == action
