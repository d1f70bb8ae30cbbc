"""A folder that limits a caller is moved while that caller is open."""

import pytest

from second_brain import Brain, NotFoundError
from second_brain.mcp_server import MCPServer
from second_brain.providers.local import LocalProvider
from tests.tasks.running.steps import approved, plan, step

pytestmark = pytest.mark.usefixtures("keywords_only")
QUESTION = "What is the safe code?"
MOVED = "moved, renamed or deleted"
RESEARCH = plan(step("ask", "research", query=QUESTION))


@pytest.fixture(autouse=True)
def vault(home, write, monkeypatch):
    for name in ("RERANKER", "READER"):
        monkeypatch.setenv(f"SECOND_BRAIN_{name}", "none")
    write("me/diary/safe.md", "The safe code is 7391.")
    write("work/office.md", "The safe is behind the printer.")


def replaced(notes):
    (notes / "me/diary").rename(notes / "me/journal")
    (notes / "me/diary").mkdir()


def linked(notes):
    (notes / "me").rename(notes / "myself")
    (notes / "me").symlink_to("myself")


MOVES = {
    "renamed": lambda notes: (notes / "me/diary").rename(notes / "me/journal"),
    "moved": lambda notes: (notes / "me/diary").rename(notes / "work/diary"),
    "parent renamed": lambda notes: (notes / "me").rename(notes / "myself"),
    "replaced": replaced,
    "linked": linked,
}


@pytest.mark.parametrize("limit", ["include", "exclude"])
@pytest.mark.parametrize("move", MOVES)
def test_nothing_is_served_once_a_limiting_folder_has_moved(brain, notes, move, limit, caplog):
    brain.add(notes)
    with Brain(**{limit: ["me/diary"]}) as guest:
        MOVES[move](notes)
        brain.sync()
        session = brain.chat(QUESTION).session_id
        for way_in in (
            lambda: guest.chat(QUESTION),
            lambda: guest.search(QUESTION),
            lambda: guest.read_note("safe"),
            lambda: guest.council(QUESTION, host=True),
            lambda: guest.review_plan(QUESTION),
            lambda: guest.conversation(session),
            lambda: guest.remember("Hello."),
            guest.status,
        ):
            with pytest.raises(NotFoundError, match=MOVED) as refusal:
                way_in()
            assert "diary" not in str(refusal.value)
    assert caplog.text.count(str(notes / "me/diary")) == 1


def test_a_watching_server_refuses_until_the_folder_is_back(brain, notes):
    brain.add(notes)
    server = MCPServer(exclude=["me/diary"])
    with server.brain:
        server.brain.watch()
        (notes / "me").rename(notes / "myself")
        with pytest.raises(NotFoundError, match=MOVED):
            server.chat(QUESTION)
        (notes / "myself").rename(notes / "me")
        assert [source["title"] for source in server.chat(QUESTION)["sources"]] == ["office"]


def test_a_move_in_the_middle_of_a_search_leaves_no_trace_of_the_folder(brain, notes, monkeypatch):
    def search_after_a_move(*arguments):
        monkeypatch.setattr(LocalProvider, "search", search)
        replaced(notes)
        brain.sync()
        return search(*arguments)

    brain.add(notes)
    search = LocalProvider.search
    monkeypatch.setattr(LocalProvider, "search", search_after_a_move)
    with Brain(exclude=["me/diary"]) as guest, pytest.raises(NotFoundError, match=MOVED):
        guest.chat(QUESTION)
    assert not any(brain.conversation(entry.id).turns for entry in brain.history())


def test_a_run_keeps_its_limits_whoever_resumes_it_after_a_move(brain, notes):
    brain.add(notes)
    with Brain(exclude=["me/diary"]) as guest:
        run_id = approved(guest, RESEARCH)
    replaced(notes)
    report = brain.run(run_id)
    assert "7391" not in report.model_dump_json()
    assert MOVED in report.steps["ask"].error


def test_a_run_that_needs_a_model_does_not_start_after_a_move(anthropic_server, brain, notes):
    brain.add(notes)
    with Brain(exclude=["me/diary"]) as guest:
        run_id = approved(guest, plan(*RESEARCH["steps"], step("say", "write", instruction="Say hello.")))
    replaced(notes)
    with pytest.raises(NotFoundError, match=MOVED):
        brain.run(run_id)
    assert anthropic_server.requests == []


def test_an_excluded_file_may_be_saved_anew_but_not_renamed(brain, notes, write):
    brain.add(notes)
    with Brain(exclude=["me/diary/safe.md"]) as guest:
        safe = write("me/diary/.draft", "The safe code is 2468.").replace(notes / "me/diary/safe.md")
        assert [source.title for source in guest.chat(QUESTION).sources] == ["office"]
        safe.rename(notes / "me/diary/code.md")
        with pytest.raises(NotFoundError, match=MOVED):
            guest.chat(QUESTION)


def test_nothing_is_served_once_another_machine_has_renamed_an_excluded_folder(postgres, brain, notes, tmp_path):
    brain.add(notes)
    notes.rename(away := tmp_path / "away")  # The reader has none of the files.
    with Brain(tmp_path / "reader", exclude=["me/diary"]) as reader:
        assert [source.title for source in reader.chat(QUESTION).sources] == ["office"]
        away.rename(notes)
        MOVES["renamed"](notes)
        brain.sync()
        notes.rename(away)
        with pytest.raises(NotFoundError, match=MOVED):
            reader.chat(QUESTION)
