"""ask, chat and search, with the real models."""

import json
import re
import shlex

import pytest

from second_brain import PlannerResponse, RetrievalResponse

QUESTION = "When does the lease end?"
ANSWER = "The lease ends on 31 March 2027. [1]\n\n[1] notes/Flat.md:5  Lease\nconfidence N\n"


def without_scores(text):
    return re.sub(r"\b[01]\.\d\d\b", "N", text)


@pytest.fixture(autouse=True)
def added(run, flat, write, notes):
    write("Dal.md", "# Dal\n\nSoften the onions, then add the lentils.\n")
    run("add", notes)


def test_an_answer_has_its_source_and_confidence_and_needs_no_quotes(run):
    status, out, err = run("ask", *QUESTION.split())
    assert (status, without_scores(out), err) == (0, ANSWER, "")


def test_a_fallback_quotes_nothing_and_is_no_failure(run):
    status, out, err = run("ask", "What is my blood type?")
    assert (status, out.count("\n"), err) == (0, 1, "")
    assert out.startswith("Your notes don't have this.")


def test_notes_searches_one_folder_without_adding_it(run, tmp_path):
    (tmp_path / "work").mkdir()
    (tmp_path / "work" / "Office.md").write_text("The office lease ends in June 2030.", encoding="utf-8")
    reply = json.loads(run("ask", "--notes", "work", "--json", QUESTION).out)
    assert [source["title"] for source in reply["sources"]] == ["Office"]
    assert json.loads(run("status", "--json").out)["notes"] == 2


def test_json_is_the_contract_and_continue_stays_in_the_conversation(run, flat):
    first = PlannerResponse.model_validate_json(run("ask", QUESTION, "--json", "--top-k", 1).out)
    assert [source.path for source in first.sources] == [str(flat)]
    second = PlannerResponse.model_validate_json(run("ask", "-c", "And the deposit?", "--json").out)
    assert second.session_id == first.session_id
    assert "£1,650" in second.answer


def test_the_command_offered_with_options_works_as_printed(run, tmp_path):
    (folder := tmp_path / "my pets").mkdir()
    for pet, dose in {"Miso": "5 mg", "Rex": "20 mg"}.items():
        text = f"# {pet}\n\nThe vet prescribed {pet} a dose of {dose} a day.\n"
        (folder / f"{pet}.md").write_text(text, encoding="utf-8")
    offer = run("ask", "--notes", "my pets", "What dose did the vet prescribe?").out.splitlines()[-1]
    assert offer == "Reply with: brain ask --notes 'my pets' --continue 1"
    assert " mg a day. [1]" in run(*shlex.split(offer)[3:]).out


def test_explain_adds_the_query_the_decision_and_the_signals(run):
    out = without_scores(run("ask", QUESTION, "--explain").out)
    assert out.startswith(f"{ANSWER}\nSearched for: {QUESTION}\nDecision: proceed (confident)\neffect  value  signal")


def test_chat_answers_a_line_at_a_time_until_quit(run):
    status, out, err = run("chat", input=f"{QUESTION}\n\n/quit\nAnd the deposit?\n")
    assert (status, without_scores(out), err) == (0, ANSWER, "")


def test_chat_keeps_one_session_until_new_and_outlives_a_bad_line(run):
    status, out, err = run("chat", "--json", input=f"{QUESTION}\n{'a' * 4001}\nAnd the deposit?\n/new\n{QUESTION}")
    first, second, third = (json.loads(line)["session_id"] for line in out.splitlines())
    assert first == second != third
    assert (status, err) == (0, "Error: query: String should have at most 4000 characters\n")


def test_search_lists_passages_and_keeps_no_history(run):
    out = without_scores(run("search", QUESTION, "--top-k", 1).out)
    assert out.startswith("1. notes/Flat.md:5  Lease  N\n   The lease ends on 31 March 2027.\n\n")
    assert run("history").out == "No conversations yet.\n"


@pytest.mark.parametrize(("mode", "reranked"), [("fast", False), ("conversation", True)])
def test_only_fast_mode_skips_the_reranker(run, mode, reranked):
    response = RetrievalResponse.model_validate_json(run("search", QUESTION, f"--mode={mode}", "--json").out)
    assert response.context_packet.rerank_applied is reranked
