"""What an agent is kept from seeing stays out of every tool."""

import json

import pytest

from second_brain.errors import InvalidInputError
from second_brain.mcp_server import MCPServer

SECRET = "# Zanzibar\n\nThe safe code is 73z91, says Quillfeather. See [[Office]]."
PRIVATE = "---\nprivate: true\n---\n"


def gives_away(result):
    return [word for word in ("zanzibar", "73z91", "quillfeather", "diary") if word in json.dumps(result).lower()]


@pytest.fixture(params=["in", "out", "private", "notes"])
def limit(request):
    return request.param


@pytest.fixture
def hidden(limit, keywords_only, brain, notes, write):
    write("work/Office.md", "# Office\n\nThe safe is behind the printer.\n\n[[Vault|More]]")
    note = write("diary/Vault.md", PRIVATE * (limit == "private") + SECRET)
    if limit != "private":
        write("diary/broken.md", b"\x00\x01\x02" * 100)
    brain.add(notes)
    return note


@pytest.fixture
def host(limit, hidden, in_process, notes):
    options = {"in": {"include": ["work"]}, "out": {"exclude": ["diary"]}, "notes": {"notes": notes / "work"}}
    return in_process(**options.get(limit, {}))


def test_no_search_finds_a_hidden_note(host, hidden, brain):
    assert gives_away(brain.chat("What is the safe code?", mode="fast").model_dump(mode="json"))
    for tool in ("chat", "recall_search"):
        for query in ("What is the safe code?", "Who is Quillfeathr?", "What did I write today?", "List my notes"):
            assert not gives_away(host.call(tool, query=query, mode="fast", top_k=100, threshold=0))
        for filters in ({"folder": str(hidden.parent)}, {"folder": "work"}, {"until": "2001-01-01"}, {"tags": ["a"]}):
            found = host.call(tool, query="What is the safe code?", mode="fast", filters=filters)
            assert set(gives_away(found)) <= {"diary"}


def test_a_hidden_note_reads_like_one_that_does_not_exist(host, hidden):
    missing = host.error("read_note", path="NAME")
    for name in (str(hidden), "Vault", "diary/Vault.md", "work/../diary/Vault.md"):
        assert host.error("read_note", path=name) == missing.replace("NAME", name)


def test_links_backlinks_and_status_leave_hidden_notes_out(host, hidden, brain):
    whole = brain.read_note("Office")
    assert whole.links == whole.backlinks == [str(hidden)]
    page, status = host.call("read_note", path="Office"), host.call("status")
    assert page["links"] == page["backlinks"] == []
    assert (status["notes"], status["passages"], status["skipped"]) == (1, 1, [])
    assert sum(folder["notes"] for folder in status["folders"]) == 1
    assert not gives_away(status)


def test_a_session_begun_elsewhere_carries_nothing_hidden_over(host, brain):
    for follow_up in ("And who else?", "tell me more", "no, the other one", "1"):
        session = brain.chat("What is the safe code that Quillfeather gave?", mode="fast").session_id
        assert not gives_away(host.call("chat", query=follow_up, session_id=session, mode="fast"))


def test_an_agent_finds_what_it_remembered_under_any_limit(host):
    saved = host.call("remember", text="The printer takes A3 paper.")
    assert host.call("chat", query="A3 paper", mode="fast")["sources"][0]["path"] == saved["path"]


def test_a_confined_agent_does_not_see_the_persons_inbox(keywords_only, brain, notes, write, in_process):
    write("Office.md", "The safe is behind the printer.")
    brain.add(notes)
    brain.remember(SECRET)
    for host in (in_process(include=[notes]), in_process(notes=notes)):
        host.call("remember", text="The printer takes A3 paper.")
        assert not gives_away(host.call("chat", query="What is the safe code?", mode="fast"))


def test_marking_a_note_private_hides_it_from_the_next_call(keywords_only, notes, write, in_process):
    write("Vault.md", SECRET)
    host = in_process(notes=notes)
    first = host.call("chat", query="What is the safe code?", mode="fast")
    assert gives_away(first)
    write("Vault.md", PRIVATE + SECRET)
    assert not gives_away(host.call("chat", query="the safe code?", session_id=first["session_id"], mode="fast"))
    assert "not an indexed note" in host.error("read_note", path="Vault")


def test_the_flags_bind_search_by_meaning_too(brain, notes, write, over_stdio):
    kept = write("work/Office.md", "The safe is behind the printer.")
    write("home/Vault.md", SECRET)
    write("work/diary/Vault.md", SECRET)
    write("work/Vault.md", PRIVATE + SECRET)
    brain.add(notes)
    host = over_stdio("--in", "work", "--exclude", "work/diary")
    reply = host.call("chat", query="What is the combination of the safe?", top_k=100)
    assert [source["path"] for source in reply["sources"]] == [str(kept)]
    assert not gives_away(reply)


def test_read_only_offers_no_way_to_write_a_note(in_process, home):
    host = in_process(read_only=True)
    assert all(tool.annotations.read_only_hint for tool in host.tools().values())
    assert "Unknown tool" in host.error("remember", text="Hello.")
    server = MCPServer(read_only=True)
    with server.brain, pytest.raises(InvalidInputError, match="read-only"):
        server.remember("Hello.")
    assert not (home / "inbox").exists()


def test_an_excluded_inbox_takes_no_notes(keywords_only, brain, in_process, home):
    brain.remember("Mine.")
    assert "excluded" in in_process(exclude=[home / "inbox"]).error("remember", text="Hello.")
