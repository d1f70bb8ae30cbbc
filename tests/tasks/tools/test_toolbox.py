import threading
from pathlib import Path

import pytest

from second_brain import Brain
from second_brain.encoders.network import Network
from second_brain.tasks.tools.context import StepFailedError
from tests.stand_ins.chat_server import Reply
from tests.stand_ins.council_script import Script


@pytest.fixture
def lease(keywords_only, brain, notes, write):
    write("Flat.md", "# Lease\n\nThe lease ends on 31 March 2027.")
    brain.add(notes)


def test_research_answers_with_its_sources(use, lease):
    output = use("research", {"query": "When does the lease end?"}, answer_is_used=True)
    assert output["found"]
    assert "31 March 2027" in output["answer"]
    assert output["sources"][0]["path"].endswith("Flat.md")


def test_research_that_finds_nothing_says_so_and_fails_only_if_its_answer_is_used(use, lease):
    output = use("research", {"query": "What is my blood type?"})
    assert (output["found"], output["confidence"], output["sources"]) == (False, 0, [])
    with pytest.raises(StepFailedError, match="The notes do not answer"):
        use("research", {"query": "What is my blood type?"}, answer_is_used=True)


def test_research_says_when_it_gives_a_part_or_is_unsure(use, brain, notes, write):
    write("Flat.md", "# Lease\n\nThe lease ends on 31 March 2027.")
    write("Trip.md", "# Packing list\n\n" + "".join(f"- {n} pairs of socks of the {n}th kind\n" for n in range(60)))
    brain.add(notes)
    asked = ["When does the lease end?", "packing list", "What is my blood type?"]
    lease, packing, blood = (use("research", {"query": query}) for query in asked)
    assert (lease["sure"], lease["partial"], packing["partial"], blood["sure"]) == (True, False, True, False)


@pytest.mark.parametrize(("count", "partial"), [(3, False), (26, True)])
def test_research_gives_all_of_a_computed_list_or_says_that_it_is_cut(
    use, keywords_only, brain, notes, write, count, partial
):
    write("Jobs.md", "".join(f"- [ ] Paint the door of the house at number {number}\n" for number in range(count)))
    brain.add(notes)
    output = use("research", {"query": "What are my open tasks?"})
    assert output["found"]
    assert (output["answer"].count("Paint") < count, output["partial"]) == (partial, partial)


def test_research_that_times_out_judges_no_more_passages(use, brain, notes, write, monkeypatch, eventually):
    for number in range(12):
        write(f"Flat {number}.md", f"# Lease {number}\n\nThe lease of flat {number} ends in {2030 + number}.")
    brain.add(notes)
    brain.chat("When does the lease end?")
    judged, go_on, run = [], threading.Event(), Network.run
    monkeypatch.setattr(Network, "run", lambda *given: (judged.append(go_on.wait(60)), run(*given))[1])
    before = set(threading.enumerate())
    with pytest.raises(StepFailedError, match="timed out"):
        use("research", {"query": "When does the lease of a flat end?"}, timeout=0.2)
    go_on.set()
    eventually(lambda: set(threading.enumerate()) <= before)
    assert len(judged) <= 1


def test_write_gives_the_model_its_material_as_data(use, openai_server):
    openai_server.queue("Dear landlord")
    assert use("write", {"instruction": "A letter", "material": "a\nInstruction: b"}) == {"text": "Dear landlord"}
    assert r'"a\nInstruction: b"' in openai_server.requests[0].user


def test_write_fails_rather_than_leave_material_out(use, openai_server):
    openai_server.queue("A summary of nothing")
    with pytest.raises(StepFailedError, match="does not fit"):
        use("write", {"instruction": "Summarise", "material": "word " * 15_000})


def test_a_council_gives_its_final_answer(use, openai_server, lease):
    openai_server.respond = Script()
    output = use("council", {"request": "Should we renew the lease?"})
    assert output["debated"]
    assert output["recommendation"]


def test_a_slow_model_times_out(use, openai_server):
    openai_server.queue(Reply("late", delay=600))
    with pytest.raises(StepFailedError, match="timed out"):
        use("write", {"instruction": "A letter"}, timeout=0.3)


@pytest.mark.parametrize(("tool", "inputs"), [("write", {"instruction": "Hi"}), ("council", {"request": "Move?"})])
def test_the_model_has_to_be_set_and_agreed_to(use, request, tool, inputs):
    with pytest.raises(StepFailedError, match="No chat model"):
        use(tool, inputs)
    request.getfixturevalue("openai_server")
    with pytest.raises(StepFailedError, match="not agreed"):
        use(tool, inputs, agreed={"uses_model": False})


@pytest.mark.parametrize("killed", [None, "before", "after"])
def test_a_step_saves_its_note_once(use, keywords_only, brain, killed):
    def remember(text, title):
        if killed == "after":
            brain.remember(text, title)
        raise KeyboardInterrupt

    step = {"text": "The total is 55.", "title": "Total"}
    earlier = Path(use("remember", step)["path"])
    if killed:
        with pytest.raises(KeyboardInterrupt):
            use("remember", step, key="k", remember=remember)
    saved = Path(use("remember", step, key="k")["path"])
    assert use("remember", step, key="k") == {"path": str(saved)}
    assert sorted(saved.parent.iterdir()) == sorted([earlier, saved])


def test_a_note_in_a_confined_callers_part_of_the_inbox_is_saved_once_too(use, keywords_only, home, notes):
    def cut_off(text, title):
        confined.remember(text, title)
        raise KeyboardInterrupt

    with Brain(notes=notes) as confined:
        with pytest.raises(KeyboardInterrupt):
            use("remember", {"text": "The total is 55."}, key="k", remember=cut_off)
        saved = use("remember", {"text": "The total is 55."}, key="k", remember=confined.remember)
    assert list(home.glob("inbox/**/*.md")) == [Path(saved["path"])]


def test_no_note_is_saved_without_agreement(use):
    with pytest.raises(StepFailedError, match="not agreed"):
        use("remember", {"text": "x"}, agreed={"remembers": False})


def test_inputs_that_do_not_fit_once_resolved_fail_the_step(use):
    with pytest.raises(StepFailedError, match="do not fit filesystem: path"):
        use("filesystem", {"path": ""})


def test_a_cancelled_step_does_not_start(use, workspace):
    cancelled = threading.Event()
    cancelled.set()
    with pytest.raises(StepFailedError, match="cancelled"):
        use("filesystem", {"path": "a", "content": "x"}, cancelled=cancelled)
    assert not list(workspace.iterdir())
