"""Servers with homes of their own, and one Postgres."""

import pytest

from second_brain import Brain


@pytest.fixture
def serve(postgres, keywords_only, brain, write, start_http, over_http, cleanup, tmp_path):
    brain.add(write("Flat.md", "# Flat\n\nThe lease ends on 31 March 2027.\n\nThe deposit for the flat is £1,650.\n"))
    return lambda name: over_http(start_http(cleanup, env={"SECOND_BRAIN_HOME": tmp_path / name}))


def test_two_servers_continue_each_others_session_across_a_crash_of_postgres(serve, postgres, home):
    one = serve("one")
    first = one.call("chat", query="When does the lease end?")
    assert "31 March 2027" in first["response_text"]
    session = {"session_id": first["session_id"]}

    postgres.stop()
    two = serve("two")
    for host in (one, two):
        line = host.error("chat", query="Is this lost?", **session)
        assert "Postgres cannot be reached" in line
        assert postgres.password not in line
        assert "127.0.0.1" not in line

    postgres.start()
    second = two.call("chat", query="And the deposit?", **session)
    assert "lease" in second["resolved_query"]
    assert "£1,650" in second["response_text"]
    third = one.call("chat", query="When does the lease end?", **session)
    with Brain(home) as brain:
        assert [turn.content for turn in brain.conversation(first["session_id"]).turns] == [
            "When does the lease end?",
            first["response_text"],
            "And the deposit?",
            second["response_text"],
            "When does the lease end?",
            third["response_text"],
        ]
