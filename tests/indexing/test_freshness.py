import json
import os
import signal
import subprocess
import sys
import time

import pytest
from filelock import FileLock

from second_brain import Brain, NotFoundError
from second_brain.deps import create_planner
from second_brain.indexing.background import LOCK_NAME
from second_brain.indexing.indexer import EMBEDDED_BEFORE_ANSWERING

QUESTION = "What colour is the car?"


def eventually(holds):
    deadline = time.monotonic() + 60
    while not holds():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def save_atomically(file, text):
    draft = file.with_name(f".{file.name}.tmp")
    draft.write_text(text, encoding="utf-8")
    draft.replace(file)


def quoted(asked):
    return [source.text for source in asked.chat(QUESTION).sources]


def test_a_one_shot_question_scans_first(keywords_only, brain, cli, notes, write):
    brain.add(notes)
    write("car.md", "The car is blue.")
    assert "The car is blue." in cli("ask", QUESTION).stdout


def test_a_cited_file_is_checked_again_even_without_a_scan(keywords_only, brain, notes, write):
    car = write("car.md", "The car is blue.")
    brain.add(notes)
    planner, before = create_planner(), car.stat()
    write("car.md", "The car is pink.")
    os.utime(car, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert quoted(planner) == ["The car is pink."]
    car.unlink()
    assert quoted(planner) == []


def test_a_deleted_note_is_not_quoted_later_in_the_conversation(keywords_only, brain, notes, write):
    car = write("car.md", "The car is blue.")
    brain.add(notes)
    first = brain.chat(QUESTION)
    car.unlink()
    for question in ("Tell me more", QUESTION):
        assert "blue" not in brain.chat(question, first.session_id).model_dump_json()
    with pytest.raises(NotFoundError):
        brain.read_note(car)


def test_renames_and_unchanged_paragraphs_are_not_embedded_again(brain, notes, write):
    flat = write("a/flat.md", "## Rent\n\nRent is £900.\n\n## Keys\n\nDev has the keys.\n")
    brain.add(notes)
    flat.rename(notes / "a/home.md")
    (notes / "a").rename(notes / "b")
    report = brain.sync()
    assert (report.added, report.removed, report.embedded, report.newly_embedded) == (1, 1, 2, 0)
    write("b/home.md", "## Bins\n\nBins go out on Monday.\n\n" + (notes / "b/home.md").read_text(encoding="utf-8"))
    report = brain.sync()
    assert (report.embedded, report.newly_embedded) == (3, 1)


def test_a_missing_folder_is_reported_and_kept(keywords_only, brain, cli, notes, write, tmp_path):
    write("car.md", "The car is blue.")
    brain.add(notes)
    notes.rename(tmp_path / "unplugged")
    assert f"{notes} is missing; its notes are kept." in cli("sync").stdout
    assert [(folder.notes, folder.missing) for folder in brain.status().folders] == [(1, True)]
    reply = brain.chat(QUESTION)
    assert reply.sources == []
    assert "is missing" in reply.model_dump_json()
    (tmp_path / "unplugged").rename(notes)
    assert brain.sync().added == 0
    assert quoted(brain) == ["The car is blue."]


@pytest.mark.parametrize("order", [(".", "a"), ("a", "."), (".", "a/../"), ("a/car.md", "a"), ("a", "../alias")])
def test_adding_twice_or_nested_makes_no_duplicates(keywords_only, brain, notes, write, tmp_path, order):
    write("a/car.md", "The car is blue.")
    (tmp_path / "alias").symlink_to(notes)
    assert [brain.add(notes / name).added for name in order] == [1, 0]
    assert quoted(brain) == ["The car is blue."]


def test_an_inner_folder_that_is_renamed_is_not_missing(keywords_only, brain, notes, write):
    write("a/car.md", "The car is blue.")
    brain.add(notes, notes / "a")
    (notes / "a").rename(notes / "b")
    report = brain.sync()
    assert (report.notes, [folder.missing for folder in report.folders]) == (1, [False])


def test_watching_follows_saves_moves_rules_and_deletions(keywords_only, brain, notes, write):
    car = write("m/car.md", "The car is blue.")
    for name in "az":
        (notes / name).symlink_to("m")
    brain.add(notes)
    brain.watch()
    assert quoted(brain) == ["The car is blue."]
    save_atomically(car, "# One\n\nThe car is red.\n\n# Two\n\nSold.")
    eventually(lambda: brain.status().passages == 2)
    write("new/deep/bike.md", "The bike is green.")
    eventually(lambda: brain.status().notes == 2)
    (notes / "new").rename(notes / "moved")
    write("moved/deep/boat.md", "The boat is white.")
    eventually(lambda: brain.status().notes == 3)
    write(".brainignore", "moved/\n")
    eventually(lambda: brain.status().notes == 1)
    car.unlink()
    eventually(lambda: brain.status().notes == 0)


def test_watching_takes_in_a_single_file_added_meanwhile(keywords_only, brain, write):
    brain.watch()
    car = write("car.md", "The car is blue.")
    with Brain() as other:
        other.add(car)
    for count in (2, 3):
        save_atomically(car, "".join(f"# Part {number}\n\nText.\n\n" for number in range(count)))
        eventually(lambda count=count: brain.status().passages == count)


def test_watching_resumes_when_a_missing_folder_returns(keywords_only, brain, notes, tmp_path):
    brain.add(notes)
    notes.rename(away := tmp_path / "away")
    brain.watch()
    assert brain.status().folders[0].missing
    (away / "car.md").write_text("The car is blue.", encoding="utf-8")
    away.rename(notes)
    eventually(lambda: brain.status().notes == 1)


def test_sync_watch_reports_edits_until_interrupted(keywords_only, brain, notes, write):
    brain.add(notes)
    car = write("car.md", "The car is blue.")
    with subprocess.Popen(
        [sys.executable, "-m", "second_brain", "sync", "--watch", "--json"],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
    ) as watcher:
        try:
            eventually(lambda: brain.status().notes == 1)
            save_atomically(car, "# One\n\nThe car is red.\n\n# Two\n\nSold.")
            eventually(lambda: brain.status().passages == 2)
            reports = [json.loads(watcher.stdout.readline()) for _ in range(2)]
            assert [(report["added"], report["updated"]) for report in reports] == [(1, 0), (0, 1)]
            watcher.send_signal(signal.SIGINT)
            assert (watcher.communicate(timeout=60)[1], watcher.returncode) == (b"", 0)
        finally:
            watcher.kill()


@pytest.mark.skipif(sys.platform != "linux", reason="other systems watch a whole tree at once")
@pytest.mark.parametrize("arrives_later", [False, True])
def test_watching_goes_on_around_an_unreadable_folder(keywords_only, brain, notes, write, tmp_path, arrives_later):
    brain.add(notes)
    write("car.md", "The car is blue.")
    tree = tmp_path / "tree" if arrives_later else notes / "tree"
    # Folders are listed in any order, so there are some on either side of the shut one.
    names = [*"abcd", "shut", *"wxyz"]
    for name in names:
        (tree / name).mkdir(parents=True)
    (tree / "shut/a.md").write_text("The van is white.", encoding="utf-8")
    (tree / "shut").chmod(0)
    # Root reads anything, so the command gives that power up.
    humble = ["setpriv", "--bounding-set=-dac_override,-dac_read_search"] if os.geteuid() == 0 else []
    command = [*humble, sys.executable, "-m", "second_brain", "sync", "--watch"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as watcher:
        try:
            eventually(lambda: brain.status().notes == 1)
            tree.rename(notes / "tree")
            write("bike.md", "The bike is green.")
            eventually(lambda: brain.status().notes == 2)
            for name in [*"abcdwxyz", "new"]:
                write(f"tree/{name}/one.md", "Text.")
            eventually(lambda: brain.status().notes == 11)
            for name in [*"abcdwxyz", "new"]:
                write(f"tree/{name}/two.md", "Text.")
            eventually(lambda: brain.status().notes == 20)
            (notes / "tree/shut").chmod(0o700)
            eventually(lambda: brain.status().notes == 21)
            write("tree/shut/b.md", "Text.")
            eventually(lambda: brain.status().notes == 22)
        finally:
            watcher.kill()
        assert watcher.stderr.read().count(f"{notes / 'tree/shut'} cannot be read") == 1


def test_a_question_leaves_long_embedding_to_a_process_that_finishes_it(brain, cli, home, notes, write):
    brain.add(notes)
    write("car.md", "The car is blue.")
    write("long.md", "".join(f"# {number}\n\nItem {number}.\n\n" for number in range(EMBEDDED_BEFORE_ANSWERING)))
    finishing = {"SECOND_BRAIN_BACKGROUND": "true", "SECOND_BRAIN_WARM_SECONDS": 0.1}
    assert "The car is blue." in cli("ask", QUESTION, env=finishing).stdout
    eventually(lambda: brain.status().embedded == EMBEDDED_BEFORE_ANSWERING + 1)
    with FileLock(home / "index" / LOCK_NAME, timeout=60):
        pass
