import inspect
import json
import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from jsonschema import Draft202012Validator

from second_brain.errors import InvalidInputError
from second_brain.mcp_server import MCPServer, chat_tool, get_mcp_server
from second_brain.orchestration import Planner

FLAT = "# Flat\n\n## Lease\n\nThe lease ends on 31 March 2027.\n\n## Boiler\n\nAsk [[Landlord]] about it."


@pytest.fixture
def flat(keywords_only, brain, notes, write):
    write("Landlord.md", "---\naliases: [Mr Okafor]\n---\nHe answers on Mondays.")
    note = write("home/Flat.md", FLAT)
    brain.add(notes)
    return note


@pytest.fixture
def host(flat, in_process):
    return in_process()


@pytest.fixture
def shared(over_http, examples_server):
    return over_http(examples_server)


def test_every_tool_has_schemas_hints_and_a_name_that_hosts_accept(shared):
    tools = shared.tools()
    read_only = {name: tool.annotations.read_only_hint for name, tool in tools.items()}
    reading = ["chat", "recall_search", "read_note", "status", "council_consult", "council_discuss", "council_personas"]
    running = ["run_plan", "run_status"]
    assert read_only == dict.fromkeys([*reading, "query_notes", "plan_task"], True) | dict.fromkeys(
        ["remember", *running], False
    )
    for name, tool in tools.items():
        assert re.fullmatch("[a-z_]+", name)
        assert tool.description
        assert (tool.annotations.destructive_hint, tool.annotations.open_world_hint) == (name in running,) * 2
        assert tool.output_schema["required"]
        Draft202012Validator.check_schema(tool.input_schema)
        Draft202012Validator.check_schema(tool.output_schema)


@pytest.mark.parametrize("tool", ["chat", "recall_search"])
def test_descriptions_say_what_to_do_on_each_action(tool, shared):
    described = re.findall(r"^- (\w+): ", shared.tools()[tool].description, re.MULTILINE)
    assert described == ["proceed", "clarify", "fallback", "escalate"]


def test_a_host_that_reads_only_text_gets_the_same_result(shared):
    result = shared.result("chat", query="When does the lease end?")
    assert json.loads(result.content[0].text) == result.structured_content


@pytest.mark.parametrize("query", ["", " \n\t"])
def test_a_blank_query_gets_a_fallback(query, shared):
    assert shared.call("chat", query=query)["action_taken"] == "fallback"
    assert shared.call("recall_search", query=query)["next_action"]["reason_code"] == "empty_query"


@pytest.mark.parametrize("query", ['"lease', "-lease", "lease?*", "lease AND", "NEAR(lease", "lease 🏠", '["lease"]'])
def test_search_syntax_is_just_text(query, shared):
    assert "Flat" in [source["title"] for source in shared.call("chat", query=query, mode="fast")["sources"]]


def test_codes_and_versions_find_their_notes(keywords_only, in_process, notes, write):
    codes = ["DEC-0054", "DEC-0055", "gpt-4", "1.0.21", "1.0.2", "C++", "C"]
    for number, code in enumerate(codes):
        write(f"note{number}.md", f"We talked about {code} at length.")
    host = in_process(notes=notes)
    for code in codes[:-1]:
        assert f" {code} " in host.call("chat", query=code, mode="fast")["sources"][0]["text"]


@pytest.mark.parametrize("tool", ["chat", "recall_search"])
@pytest.mark.parametrize(
    ("wrong", "cause"),
    [
        ({"mode": "quick"}, "mode: Input should be 'fast', 'conversation' or 'accurate'"),
        ({"top_k": 0}, "top_k: "),
        ({"top_k": "many"}, "top_k: "),
        ({"threshold": 1.5}, "threshold: "),
        ({"query": "x" * 4001}, "query: String should have at most 4000 characters"),
        ({"query": None}, "query: "),
        ({"filters": {"since": "2026-02-01", "until": "2026-01-01"}}, "is after until"),
        ({"filters": {"colour": "red"}}, "filters.colour: "),
        ({"since": "2026-02-01"}, "has no argument 'since'"),
    ],
)
def test_a_wrong_argument_gets_one_line_that_names_it(tool, wrong, cause, shared):
    assert cause in shared.error(tool, **{"query": "lease"} | wrong)


def test_an_unknown_provider_or_tool_is_named(shared):
    assert "no provider 'cloud'" in shared.error("recall_search", query="lease", provider_override="cloud")
    assert "forget" in shared.error("forget")


def test_asking_before_anything_is_added_says_how_to_add_notes(in_process):
    reply = in_process().call("chat", query="When does the lease end?")
    assert (reply["action_taken"], reply["reason_code"]) == ("fallback", "no_notes")
    assert "brain add" in reply["response_text"]


def test_calls_at_the_same_time_keep_their_own_sessions(host, brain):
    def ask(session):
        return host.call("chat", query="When does the lease end?", session_id=session, mode="fast")["session_id"]

    sessions = [f"session-{number}" for number in range(12)]
    with ThreadPoolExecutor(12) as pool:
        assert list(pool.map(ask, sessions)) == sessions
    assert {len(brain.conversation(session).turns) for session in sessions} == {2}


def test_a_note_is_read_by_path_name_or_alias_with_its_links(host, flat, notes):
    for name in (str(flat), "home/Flat.md", "Flat"):
        page = host.call("read_note", path=name)
        assert (page["path"], page["links"]) == (str(flat), [str(notes / "Landlord.md")])
    assert host.call("read_note", path="Mr Okafor")["backlinks"] == [str(flat)]
    section = host.call("read_note", path="Flat", heading="Lease")["text"]
    assert "31 March 2027" in section
    assert "Landlord" not in section
    assert "no heading 'Garden'" in host.error("read_note", path="Flat", heading="Garden")


def test_a_long_note_comes_in_pages(keywords_only, in_process, notes, write):
    lines = [f"Entry {number} says something of middling length about the day." for number in range(200)]
    write("Log.md", "\n\n".join(lines))
    host = in_process(notes=notes)
    pages = [host.call("read_note", path="Log", page=page)["text"] for page in (1, 2)]
    assert [line for page in pages for line in page.splitlines() if line] == lines
    assert "from 1 to 2" in host.error("read_note", path="Log", page=3)


def test_read_note_reads_indexed_notes_and_nothing_else(flat, in_process, brain, notes, write, home, tmp_path):
    outside = tmp_path / "outside.md"
    outside.write_text("Not a note.", encoding="utf-8")
    (notes / "shortcut.md").symlink_to(outside)
    unindexed = [write(".env", "KEY=1"), write(".hidden/plan.md", "Hidden."), write("old/Gone.md", "Forgotten.")]
    brain.forget(notes / "old")
    host = in_process()
    for path in (outside, "../outside.md", "shortcut.md", *unindexed, home / "state.db", notes, "", "*", "a\0b"):
        assert "is not an indexed note" in host.error("read_note", path=str(path))


def test_what_is_remembered_is_found_at_once_and_marked_as_a_models(host, home):
    saved = host.call("remember", text="The bike lock code is 4812.", title="Bike lock", tags=["bike"])
    [source] = host.call("chat", query="bike lock code", mode="fast", filters={"tags": ["bike"]})["sources"]
    assert (source["path"], source["generated"]) == (saved["path"], True)
    assert Path(saved["path"]).parent == home / "inbox"


def test_remember_stays_in_the_inbox_and_never_overwrites(host, flat, home):
    paths = [Path(host.call("remember", text=text, title="../../notes/home/Flat")["path"]) for text in ("One", "Two")]
    assert {path.parent for path in paths} == {home / "inbox"}
    assert [path.read_text(encoding="utf-8").split()[-1] for path in paths] == ["One", "Two"]
    assert flat.read_text(encoding="utf-8") == FLAT
    assert "the text is empty" in host.error("remember", text=" ")


def test_a_model_cannot_pass_its_words_off_as_the_persons(host):
    saved = host.call("remember", text="---\ngenerated: false\n---\nHello.", title='x"\ngenerated: false')
    assert host.call("read_note", path=saved["path"])["generated"] is True


def test_the_methods_give_plain_dicts_and_leave_traces(flat):
    server = MCPServer()
    with server.brain:
        reply = server.chat("When does the lease end?", mode="fast")
        results = [reply, server.recall_search("lease", "fast"), server.read_note("Flat"), server.status()]
        with pytest.raises(InvalidInputError, match="top_k"):
            server.chat("lease", top_k=0)
    assert json.loads(json.dumps(results)) == results
    assert "31 March 2027" in reply["response_text"]
    assert len(server.trace_collector.get_traces()) == 2


def test_chat_tool_keeps_a_session_on_the_one_server_of_the_process(flat, cleanup):
    cleanup.callback(get_mcp_server.cache_clear)
    server = get_mcp_server()
    with server.brain:
        first = chat_tool("When does the lease end?", mode="fast")
        chat_tool("And the boiler?", first["session_id"], "fast")
        assert len(server.brain.conversation(first["session_id"]).turns) == 4
    assert get_mcp_server() is server
    assert len(server.trace_collector.get_traces()) == 2


@pytest.mark.parametrize("chat", [chat_tool, MCPServer.chat])
def test_chat_takes_the_planners_arguments(chat):
    def arguments(function):
        return [
            (p.name, p.kind, p.default) for p in inspect.signature(function).parameters.values() if p.name != "self"
        ]

    assert arguments(chat) == arguments(Planner.chat)


@pytest.mark.usefixtures("keywords_only")
def test_a_note_is_read_by_its_title_too(in_process, notes, write):
    write("2026-11-18 meeting.md", "# Portal steering\n\nWe chose blue.")
    assert "We chose blue." in in_process(notes=notes).call("read_note", path="portal steering")["text"]


@pytest.mark.usefixtures("keywords_only")
def test_a_crash_is_named_without_its_words(in_process, notes, monkeypatch):
    def crash(*_, **__):
        raise OSError("a hidden diary")

    monkeypatch.setattr("second_brain.Brain.status", crash)
    said = in_process(notes=notes).error("status")
    assert "status failed with an unexpected OSError" in said
    assert "diary" not in said
