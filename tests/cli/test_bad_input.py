import json

import pytest

pytestmark = pytest.mark.usefixtures("keywords_only")


@pytest.fixture
def added(run, flat, notes):
    run("add", notes)


@pytest.mark.usefixtures("added")
@pytest.mark.parametrize("query", ["", " \t\n"])
def test_a_blank_question_gets_a_fallback(run, query):
    assert run("ask", query) == (0, "There is no question to answer. Ask about something in your notes.\n", "")


def test_asking_before_adding_says_how_to_add(run):
    assert run("ask", "Anything?") == (
        0,
        "There are no notes to search yet. Add a folder with `brain add FOLDER`.\n",
        "",
    )
    assert "brain add FOLDER" in run("search", "anything").out


@pytest.mark.usefixtures("added")
@pytest.mark.parametrize(
    "text", ['"lease', "it's", "?", "*", "AND", "NEAR(", "🐈", "'; --", "-", "---", "-5 degrees", "--force, what for?"]
)
def test_punctuation_and_operators_are_just_text(run, text):
    status, out, err = run("ask", text, "--mode", "fast", "--json")
    assert (status, err, json.loads(out)["unreachable"]) == (0, "", [])
    assert json.loads(run("history", "--json").out)[0]["title"] == text


def test_after_two_hyphens_even_an_option_is_text(run):
    run("ask", "--", "--json")
    assert json.loads(run("history", "--json").out)[0]["title"] == "--json"


@pytest.mark.parametrize(
    ("name", "rival"), [("DEC-0054", "DEC-0045"), ("gpt-4", "gpt-3"), ("1.0.21", "1.21.0"), ("C++", "C")]
)
def test_an_identifier_finds_its_own_note(run, write, notes, name, rival):
    write("Right.md", f"After a long talk on Monday we went with {name} in the end.")
    write("Rival.md", f"We went with {rival} once.")
    reply = json.loads(run("ask", "--notes", notes, "--mode", "fast", "--json", name).out)
    assert reply["sources"][0]["title"] == "Right"


@pytest.mark.parametrize("command", [["ask", "lease"], ["search", "lease"], ["chat"]], ids=lambda words: words[0])
@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--mode slow", "Invalid value for '--mode': 'slow' is not one of 'fast', 'conversation', 'accurate'."),
        ("--top-k -1", "top_k: Input should be greater than or equal to 1 (got -1)"),
        ("--top-k many", "Invalid value for '--top-k': Input should be a valid integer"),
        ("--top-k", "Option '--top-k' requires an argument."),
        ("--threshold 60", "threshold: Input should be less than or equal to 1 (got 60.0)"),
        ("--threshold nan", "threshold: Input should be less than or equal to 1 (got nan)"),
        ("--since soon", "--since: 'soon' is not a clear date. Write it like 2026-03-14."),
        ("--zzz", "No such option: --zzz"),
    ],
)
def test_a_wrong_option_gets_one_line_and_status_2(run, command, options, message):
    assert run(*command, *options.split()) == (2, "", f"Error: {message}\n")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["ask"], "Missing argument 'QUESTION'."),
        (["ask", "a" * 4001, "--json"], "query: String should have at most 4000 characters"),
        (["ask", "lease", "-c", "--session", "a"], "Give --continue or --session, not both."),
        (["aks"], "No such command 'aks'. Did you mean 'tasks', 'ask'?"),
    ],
)
def test_wrong_usage_gets_one_line_and_status_2(run, arguments, message):
    assert run(*arguments) == (2, "", f"Error: {message}\n")


@pytest.mark.parametrize("command", [["add"], ["ask", "lease", "--notes"], ["status", "--json", "--notes"]])
def test_a_missing_folder_is_named_with_status_1(run, tmp_path, command):
    assert run(*command, "nowhere") == (1, "", f"Error: There is no folder or file at {tmp_path / 'nowhere'}.\n")


@pytest.mark.parametrize("command", [["add"], ["forget"], ["ask", "lease", "--notes"]])
def test_an_empty_path_is_not_the_working_folder(run, command):
    status, out, err = run(*command, "")
    assert (status, out) == (2, "")
    assert err in ("Error: '' is not a usable path.\n", "Error: Invalid value for '--notes': the path is empty.\n")


def test_a_wrong_setting_gets_one_line_and_status_1(run, monkeypatch):
    monkeypatch.setenv("SECOND_BRAIN_THREADS", "many")
    status, out, err = run("status")
    assert (status, out, err.count("\n")) == (1, "", 1)
    assert "threads" in err
