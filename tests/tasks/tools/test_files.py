import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from second_brain.errors import InvalidInputError
from second_brain.tasks.tools.context import StepFailedError
from second_brain.tasks.tools.workspace import LARGEST_FILE, check_workspace, read_in


def test_a_file_is_written_appended_to_read_and_listed(use):
    assert use("filesystem", {"path": "out/a.txt", "content": "é\r\n"})["path"] == "out/a.txt"
    use("filesystem", {"path": "out/a.txt", "content": {"n": 55}, "action": "append"})
    assert use("filesystem", {"path": "out/a.txt"})["content"] == 'é\r\n{"n": 55}'
    assert use("filesystem", {"path": ".", "action": "list"})["entries"] == ["out/"]
    assert use("filesystem", {"path": "out", "action": "list"})["entries"] == ["a.txt"]


def test_empty_content_makes_an_empty_file(use, workspace):
    use("filesystem", {"path": "a.txt", "content": ""})
    assert read_in(workspace, "a.txt") == ""


@pytest.mark.parametrize("action", ["read", "write", "append", "list"])
@pytest.mark.parametrize("path", ["../outside/diary.txt", "link.txt", "door/diary.txt", "door/new.txt", "door", None])
def test_no_path_leads_out_of_the_workspace(use, workspace, outside, path, action):
    path = path or str(outside)
    content = {"content": "changed"} if action in ("write", "append") else {}
    with pytest.raises(StepFailedError, match="workspace"):
        use("filesystem", {"path": path, "action": action, **content})
    assert read_in(workspace, path) is None
    assert [file.read_text("utf-8") for file in outside.parent.iterdir()] == ["private words"]


def test_a_loop_of_links_hides_no_link_after_it(workspace, outside):
    (workspace / "loop").symlink_to("loop")
    assert read_in(workspace, "loop/../link.txt") is None


def test_appending_to_a_hard_link_leaves_its_other_name_alone(use, workspace, outside):
    os.link(outside, workspace / "hard.txt")
    use("filesystem", {"path": "hard.txt", "content": "!", "action": "append"})
    assert outside.read_text("utf-8") == "private words"


def test_only_agreed_paths_are_written_even_through_a_link(use, workspace):
    (workspace / "alias.csv").symlink_to("other.txt")
    for path in ("other.txt", "alias.csv"):
        with pytest.raises(StepFailedError, match=r"'other\.txt' was not agreed"):
            use("filesystem", {"path": path, "content": "x"}, agreed={"writes": ["alias.csv"]})
    assert not (workspace / "other.txt").exists()


def test_a_computed_path_is_held_to_its_own_steps_pattern(use):
    agreed = {"writes": ["*.csv", "b.txt"]}
    assert use("filesystem", {"path": "a.csv", "content": "x", "pattern": "*.csv"}, agreed=agreed)["path"] == "a.csv"
    with pytest.raises(StepFailedError, match="pattern"):
        use("filesystem", {"path": "b.txt", "content": "x", "pattern": "*.csv"}, agreed=agreed)


def test_every_overwritten_version_is_kept(use, scratch):
    for key, content in [("a", "one"), ("b", "two"), ("c", "three"), ("c", "three")]:
        use("filesystem", {"path": "a.txt", "content": content}, key=key)
    assert sorted(file.read_text("utf-8") for file in scratch.glob("backups/*/a.txt")) == ["one", "two"]


@pytest.mark.parametrize("renamed", [False, True])
def test_an_append_that_is_killed_and_run_again_happens_once(use, workspace, monkeypatch, renamed):
    def killed(draft, target):
        if renamed:
            os.replace(draft, target)
        raise KeyboardInterrupt

    step = {"path": "log.txt", "content": "line\n", "action": "append"}
    use("filesystem", step)
    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", killed)
        with pytest.raises(KeyboardInterrupt):
            use("filesystem", step, key="second")
    use("filesystem", step, key="second")
    assert [file.read_text("utf-8") for file in workspace.iterdir()] == ["line\nline\n"]


def test_parallel_appends_all_arrive(use, workspace):
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda text: use("filesystem", {"path": "a", "content": text, "action": "append"}), "01234567"))
    assert sorted(read_in(workspace, "a")) == list("01234567")


def test_what_is_missing_huge_or_no_file_is_refused(use, workspace):
    os.mkfifo(workspace / "pipe")
    (workspace / "huge").write_bytes(bytes(LARGEST_FILE + 1))
    for path, cause in {"gone": "no file", "pipe": "no file", "huge": "over the limit", "a\0b": "path"}.items():
        with pytest.raises(StepFailedError, match=cause):
            use("filesystem", {"path": path})
    with pytest.raises(StepFailedError, match="not a file"):
        use("filesystem", {"path": "pipe", "content": "x"})


@pytest.mark.parametrize("name", ["notes", "notes/new", ".", "alias/new", "workspace/../notes"])
def test_a_workspace_may_not_overlap_notes_or_state(tmp_path, notes, workspace, name):
    (tmp_path / "alias").symlink_to(notes)
    check_workspace(tmp_path / "notes-2", [notes])
    with pytest.raises(InvalidInputError, match="overlaps"):
        check_workspace(tmp_path / name, [tmp_path / "gone", notes])
