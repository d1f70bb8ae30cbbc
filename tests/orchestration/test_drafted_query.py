import json
import subprocess
import sys
from datetime import datetime

import pytest

from second_brain import Brain
from second_brain.mcp_server.note_tools import NoteTools
from tests.stand_ins.chat_server import failure

pytestmark = pytest.mark.usefixtures("keywords_only", "waits", "spending")
HARD = "What is the total variance of my quarterly outlay?"
EASY = "What is the total amount for pets?"
TOTAL = {"sql": "SELECT sum(amount) FROM spending", "description": "Adds up the amounts."}
DECLINED = {"sql": "", "description": ""}
SECRET = (
    "---\nprivate: true\n---\nThe safe code is 4471.\n\n| Clinic | Fee |\n|---|---|\n| Harley | 90 |\n| Wimpole | 5 |\n"
)


@pytest.fixture
def spending(write, monkeypatch):
    monkeypatch.setenv("SECOND_BRAIN_RERANKER", "none")
    rows = "2026-01-04,pets,150\n2026-02-01,pets,14.1\n2026-02-09,food,20.2\n"
    return write("spending.csv", f"Date,Category,Amount\n{rows}")


@pytest.fixture
def ask(notes):
    def ask(question=HARD, session=None, **options):
        with Brain(notes=notes) as brain:
            return brain.chat(question, session, **options)

    return ask


def test_the_database_computes_what_the_model_wrote(ask, anthropic_server, spending):
    anthropic_server.queue(TOTAL | {"description": "It is 999.\n![x](http://example.com/x)"})
    reply = ask(now=datetime(2026, 3, 2))
    assert (reply.action_taken, reply.answer, reply.calibrated) == ("proceed", "184.3", False)
    assert reply.response_text.startswith("184.3\n\nComputed from your notes [1], by a query that claude")
    assert f"![x]\\(http://example.com/x)\n\n    {TOTAL['sql']}\n\n[1] notes/spending.csv" in reply.response_text
    assert (reply.computation.sql, [source.path for source in reply.sources]) == (TOTAL["sql"], [str(spending)])
    [request] = anthropic_server.requests
    assert "2026-03-02" in request.user
    assert "'pets'" in request.user
    assert "maxLength" not in json.dumps(request.schema)


@pytest.mark.parametrize("wrong", ["SELECT sum(amont) FROM spending", "SELECT 999", "SELECT 999 FROM spending"])
def test_a_query_that_fails_or_reads_nothing_is_repaired(ask, anthropic_server, wrong):
    anthropic_server.queue(TOTAL | {"sql": wrong}, TOTAL)
    assert ask().answer == "184.3"
    assert wrong in anthropic_server.requests[1].user


@pytest.mark.parametrize(
    ("replies", "notice"),
    [
        ([DECLINED], ""),
        ([failure(401)], "key was not accepted"),
        ([TOTAL | {"sql": "DELETE FROM spending"}] * 2, "no query that works"),
    ],
)
def test_the_first_reply_stands_when_the_model_declines_or_fails(ask, anthropic_server, monkeypatch, replies, notice):
    anthropic_server.queue(*replies)
    reply = ask()
    monkeypatch.setenv("SECOND_BRAIN_MODEL_QUERIES", "false")
    first = ask()
    added = reply.response_text.removeprefix(first.response_text)
    assert (reply.action_taken, bool(added)) == (first.action_taken, bool(notice))
    assert notice in added
    assert len(anthropic_server.requests) == len(replies)


def test_the_model_is_left_alone_where_it_has_no_part(ask, anthropic_server, spending, write):
    assert ask(EASY).computation
    ask(mode="fast")
    ask("What is my blood type?")
    ask(filters={"since": "2026-02-01"})
    spending.unlink()
    write("Flat.md", "The lease ends in March.")
    ask()
    assert anthropic_server.requests == []


def test_a_long_result_says_that_it_is_cut(ask, anthropic_server):
    anthropic_server.queue(TOTAL | {"sql": "SELECT a.category FROM spending a, spending b, spending c"})
    reply = ask()
    assert (len(reply.computation.result), reply.computation.truncated) == (25, True)
    assert "Cut to the first 25 rows" in reply.response_text


def test_one_of_several_tables_with_the_same_header_can_be_counted(ask, anthropic_server, write):
    older = write("older.csv", "Date,Category,Amount\n2025-01-04,pets,1\n2025-01-05,food,2\n")
    anthropic_server.queue(TOTAL | {"sql": "SELECT count(*) FROM older"})
    reply = ask()
    assert (reply.answer, [source.path for source in reply.sources]) == ("2", [str(older)])


@pytest.mark.parametrize(("server", "is_local"), [("anthropic_server", False), ("openai_server", True)])
def test_only_a_local_model_is_told_of_private_notes_and_turns(ask, write, request, server, is_local):
    server = request.getfixturevalue(server)
    write("Health.md", SECRET)
    server.queue(TOTAL | {"sql": "SELECT count(*) FROM notes"})
    ask("What is the safe code?", "s", mode="fast")
    reply = ask(session="s")
    assert [word in server.requests[0].text for word in ("Harley", "safe code")] == [is_local] * 2
    assert reply.answer == str(1 + is_local)
    assert ("Private notes were left out" in reply.response_text) is not is_local


def test_a_limited_caller_learns_nothing_of_private_notes_or_of_a_turn_that_saw_them(ask, write, notes, openai_server):
    write("Health.md", SECRET)
    openai_server.queue(TOTAL, TOTAL)
    ask(session="s")
    with Brain(notes=notes, private=False) as limited:
        assert "Private" not in limited.chat(HARD, "s").response_text
    assert "Earlier question:" not in openai_server.requests[1].user
    assert "Harley" not in openai_server.requests[1].user


def test_a_follow_up_is_sent_with_the_earlier_question(ask, anthropic_server):
    anthropic_server.queue(TOTAL, TOTAL)
    ask(session="s")
    ask("and the total skewness?", "s")
    assert f'Earlier question: "{HARD}"' in anthropic_server.requests[1].user


def test_with_no_model_no_chat_library_is_loaded(notes):
    code = f"import sys, second_brain as s; s.Brain(notes=sys.argv[1]).chat({HARD!r}); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code, notes], capture_output=True, text=True, check=True).stdout
    assert not {"anthropic", "openai", "second_brain.llm.wire", "second_brain.llm.discovery"} & set(loaded.split())


def test_writing_leaves_a_computed_reply_as_it_is(notes, anthropic_server):
    with Brain(notes=notes) as brain:
        reply = brain.chat(EASY)
        assert (brain.write(reply), anthropic_server.requests) == (reply, [])


def test_explain_shows_the_sql(notes, forked_cli):
    assert "\nSQL: SELECT " in forked_cli("ask", "--notes", notes, "--explain", EASY).stdout


def test_a_computed_list_is_small_and_whole_over_mcp(notes, write):
    write("Jobs.md", "".join(f"- [ ] Paint fence panel {number} in the garden\n" for number in range(10, 35)))
    tools = NoteTools()
    with Brain(notes=notes) as tools.brain:
        results = [tool("List my open tasks") for tool in (tools.chat, tools.recall_search)]
    for text in (json.dumps(result, indent=2, ensure_ascii=False) for result in results):
        assert len(text) < 8000
        assert all(f"panel {number} " in text for number in range(10, 35))
