"""add, sync, forget, remember, status and history."""

import json

import pytest

from second_brain import ConversationState, IndexStatus, SyncReport

pytestmark = pytest.mark.usefixtures("keywords_only")


def test_a_new_home_says_what_to_do(run):
    assert run("status") == (0, "0 notes, 0 passages, 0 embedded.\nAdd a folder with `brain add FOLDER`.\n", "")


def test_add_sync_and_forget_count_what_changed(run, flat, write, notes):
    assert run("add", notes) == (0, "1 added, 0 updated, 0 removed. 1 note, 2 passages, 0 embedded.\n", "")
    write("Dal.md", "Soften the onions.")
    flat.unlink()
    assert run("sync").out == "1 added, 0 updated, 1 removed. 1 note, 1 passage, 0 embedded.\n"
    assert run("forget", notes).out.startswith("Forgot 1 note. The files are untouched")


def test_status_says_why_a_file_was_skipped(run, flat, write, notes):
    binary = write("photo.md", b"\0\0\1" * 20)
    assert run("add", notes).out.endswith("1 skipped; `brain status` says why.\n")
    assert run("status").out == (
        f"1 note, 2 passages, 0 embedded.\n  {notes}  (1 note)\n\nSkipped:\n  {binary}  binary data, not text\n"
    )


def test_add_and_status_print_their_contracts(run, flat, notes):
    assert SyncReport.model_validate_json(run("add", notes, "--json").out).added == 1
    assert IndexStatus.model_validate_json(run("status", "--json").out).passages == 2


@pytest.mark.parametrize(("text", "piped"), [("- bins go out on Tuesday", ""), ("-", "- bins go out on Tuesday")])
def test_remember_takes_an_argument_or_standard_input(run, text, piped):
    assert run("remember", text, input=piped).out.startswith("Saved ")
    assert "bins go out on Tuesday" in run("search", "bins", "--mode", "fast").out


class TestHistory:
    @pytest.fixture(autouse=True)
    def two_conversations(self, run, keywords_only):
        run("ask", "First?", "--session", "apple")
        run("ask", "Second?", "--session", "apricot")

    def listed(self, run, *options):
        return [entry["id"] for entry in json.loads(run("history", "--json", *options).out)]

    def test_the_latest_comes_first(self, run):
        rows = [line.split() for line in run("history").out.splitlines()]
        assert [(row[0], row[-1]) for row in rows] == [("apricot", "Second?"), ("apple", "First?")]
        assert self.listed(run, "--limit", 1) == ["apricot"]
        assert self.listed(run, "--limit", 10**30) == ["apricot", "apple"]

    def test_the_start_of_an_id_is_enough_unless_it_is_shared(self, run):
        assert run("history", "show", "app").out.startswith("> First?\nThere are no notes")
        message = "Error: Several entries start with 'ap'. `brain history` lists them.\n"
        assert run("history", "show", "ap") == (1, "", message)

    @pytest.mark.parametrize("arguments", [["--json", "show", "apple"], ["show", "apple", "--json"]])
    def test_json_counts_on_either_side_of_the_subcommand(self, run, arguments):
        assert len(ConversationState.model_validate_json(run("history", *arguments).out).turns) == 2

    def test_a_wrong_or_missing_id_deletes_nothing(self, run):
        assert run("history", "delete", "apple", "pear").status == 1
        assert run("history", "delete").status == 2
        assert self.listed(run) == ["apricot", "apple"]

    def test_one_or_all_can_be_deleted(self, run):
        assert run("history", "delete", "apple").out == "Deleted 1 conversation.\n"
        assert run("history", "delete", "--all", "--json").out == '{"deleted": ["apricot"]}\n'
