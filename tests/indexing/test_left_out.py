import json
import os
import subprocess
import sys

import pytest

from second_brain import Brain

pytestmark = pytest.mark.usefixtures("keywords_only")
TEXT = "The car is blue."
KEY = "-----BEGIN OPENSSH PRIVATE KEY-----\n" + "b3BlbnNzaC1rZXk" * 4 + "\n-----END OPENSSH PRIVATE KEY-----\n"


def reasons(report, folder):
    return {os.path.relpath(remark.path, folder): remark.reason for remark in report.skipped}


@pytest.mark.parametrize(
    ("name", "content", "reason"),
    [
        (".env", TEXT, "likely a secret"),
        (".env.local", TEXT, "likely a secret"),
        ("id_ed25519", TEXT, "likely a secret"),
        ("Passwords.csv", TEXT, "likely a secret"),
        ("server.md", KEY, "likely a secret"),
        ("car.sync-conflict-20240101-120000-ABCDEFG.md", TEXT, "sync conflict"),
        ("car (Dev's conflicted copy 2024-01-01).md", TEXT, "sync conflict"),
        ("car (Conflicted copy laptop 202401011200).md", TEXT, "sync conflict"),
        ("plan.excalidraw", "{}", "drawing data"),
        (".draft.md", TEXT, "hidden"),
        ("~$letter.docx", TEXT, "temporary"),
        ("song.mp3", TEXT, "unsupported type (.mp3)"),
    ],
)
def test_a_file_is_left_out_with_its_reason(brain, notes, write, name, content, reason):
    write(name, content)
    report = brain.add(notes)
    assert report.notes == 0
    assert reason in reasons(report, notes)[name]


@pytest.mark.parametrize("name", ["Team conflict 2024-03-01.md", "Fixing a conflicted copy.md", "secret santa.md"])
def test_a_note_that_only_sounds_like_a_conflict_or_secret_is_indexed(brain, notes, write, name):
    write(name, TEXT)
    assert brain.add(notes).notes == 1


def test_drawing_data_and_dataview_queries_are_not_searched(brain, notes, write):
    write("list.md", f"{TEXT}\n\n```dataview\nTABLE walrus FROM #cars\n```\n")
    drawing = '%%\n## Drawing\n```json\n{"type": "walrus"}\n```\n%%\n'
    write("plan.excalidraw.md", f"---\nexcalidraw-plugin: parsed\n---\n## Text Elements\nGarden shed\n\n{drawing}")
    brain.add(notes)
    assert brain.read_note("list").text == TEXT
    assert not any("walrus" in source.text for source in brain.chat("walrus").sources)


def test_status_counts_pictures_in_a_line_and_names_a_hidden_folder_once(forked_cli, notes, write):
    for name in ("a.png", "img/b.JPG", ".trash/old.md", ".trash/older.md", "car.md"):
        write(name, TEXT)
    assert "1 skipped" in forked_cli("add", notes).stdout
    assert forked_cli("status").stdout.splitlines() == [
        "1 note, 1 passage, 0 embedded.",
        f"  {notes}  (1 note)",
        "2 pictures not indexed.",
        "",
        "Skipped:",
        f"  {notes / '.trash'}  hidden",
    ]


@pytest.mark.parametrize("file", [".gitignore", ".brainignore"])
def test_ignore_files_are_obeyed_as_git_would(brain, notes, write, file):
    write(file, "\ufeffbuild/\r\n# comment\r\n*.txt\r\n!keep.txt\r\n/top.md\r\n[z-a]\r\n")
    write(f"sub/{file}", "!own.txt\n")
    for name in ("build/a.md", "a.txt", "keep.txt", "top.md", "sub/top.md", "sub/own.txt", "sub/b.txt"):
        write(name, TEXT)
    report = brain.add(notes)
    ignored = {name for name, reason in reasons(report, notes).items() if reason == f"ignored by {file}"}
    assert (ignored, report.notes) == ({"build", "a.txt", "top.md", "sub/b.txt"}, 3)
    write(file, "keep.txt\n")
    report = brain.sync()
    assert (report.added, report.removed) == (4, 1)


def test_obsidians_templates_and_exclusions_are_obeyed(brain, notes, write):
    write(".obsidian/templates.json", '{"folder": "Meta/Templates"}')
    write(".obsidian/plugins/templater-obsidian/data.json", "not JSON")
    write(".obsidian/app.json", json.dumps({"userIgnoreFilters": ["Archive/", r"/draft-\d+/", "/(/"]}))
    for name in ("Meta/Templates/day.md", "Archive/a.md", "b/draft-1.md", "Archived.md"):
        write(name, TEXT)
    assert reasons(brain.add(notes), notes) == {
        ".obsidian": "hidden",
        "Meta/Templates": "Obsidian's template folder",
        "Archive": "excluded in Obsidian",
        "b/draft-1.md": "excluded in Obsidian",
    }


@pytest.mark.parametrize("added", [["Work"], ["Work/Team"], ["Work", "Work/Team"]])
def test_obsidians_rules_count_from_the_vault_when_a_folder_in_it_is_added(brain, notes, write, added):
    write(".obsidian/templates.json", '{"folder": "Work/Team/Templates"}')
    write(".obsidian/app.json", json.dumps({"userIgnoreFilters": ["Work/Team/Pay/", "Archive/", r"/draft-\d+/"]}))
    write(".gitignore", "*.md\n")
    for name in ("Templates/day.md", "Pay/a.md", "draft-1.md", "Archive/a.md"):
        write(f"Work/Team/{name}", TEXT)
    report = brain.add(*(notes / name for name in added))
    assert (report.notes, set(reasons(report, notes / "Work/Team"))) == (1, {"Templates", "Pay", "draft-1.md"})


def test_adding_a_folder_that_obsidian_excludes_lifts_only_the_filter_that_names_it(brain, notes, write):
    write(".obsidian/app.json", json.dumps({"userIgnoreFilters": ["Archive/", "/salary/"]}))
    for name in ("Archive/old.md", "Archive/salary.md"):
        write(name, TEXT)
    report = brain.add(notes / "Archive")
    assert (report.notes, reasons(report, notes)) == (1, {"Archive/salary.md": "excluded in Obsidian"})


def test_only_a_brainignore_brings_back_what_other_rules_leave_out(brain, notes, write):
    write(".obsidian/app.json", '{"userIgnoreFilters": ["old.md"]}')
    write(".gitignore", "!*.md\n*.txt\n")
    write("sub/.gitignore", "!*.md\n")
    write(".brainignore", "diary.md\n!car.txt\n")
    for name in ("old.md", "sub/diary.md", "car.txt"):
        write(name, TEXT)
    report = brain.add(notes)
    assert report.notes == 1
    assert {"old.md", "sub/diary.md"} <= reasons(report, notes).keys()


def test_an_inner_folder_keeps_the_outer_rules_unless_they_ignore_it_whole(brain, notes, write):
    write(".brainignore", "salary.md\narchive/\n")
    for name in ("work/salary.md", "work/plan.md", "archive/old.md"):
        write(name, TEXT)
    report = brain.add(notes, notes / "work", notes / "archive")
    assert report.notes == 2
    assert reasons(report, notes)["work/salary.md"] == "ignored by .brainignore"


def test_oversized_deep_and_odd_files_stop_nothing(brain, notes, write):
    os.truncate(write("huge.md", ""), 20_000_001)
    os.truncate(write("huge.pdf", ""), 200_000_001)
    write("d/" * 65 + "deep.md", TEXT)
    os.mkfifo(notes / "pipe.md")
    write("car.md", TEXT)
    report = brain.add(notes)
    assert report.notes == 1
    assert list(reasons(report, notes).values()) == [
        "nested more than 64 folders deep",
        "larger than the limit of 20 MB",
        "larger than the limit of 200 MB",
        "not a regular file",
    ]


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")
def test_names_that_are_not_unicode_stop_nothing(brain, notes, write):
    write("caf\udce9.md", TEXT)
    write("car.md", TEXT)
    (notes / "link.md").symlink_to(notes / "caf\udce9.md")
    report = brain.add(notes)
    assert (report.notes, len(report.skipped)) == (1, 2)


def test_unreadable_files_and_folders_are_reported_and_read_once_they_can_be(brain, notes, write):
    locked = [write("locked.md", TEXT), write("shut/a.md", TEXT).parent]
    write("car.md", TEXT)
    for path in locked:
        path.chmod(0)
    # Root reads anything, so the command gives that power up.
    humble = ["setpriv", "--bounding-set=-dac_override,-dac_read_search"] if os.geteuid() == 0 else []
    printed = subprocess.check_output([*humble, sys.executable, "-m", "second_brain", "add", notes, "--json"])
    for path in locked:
        path.chmod(0o700)
    assert json.loads(printed)["notes"] == 1
    assert reasons(brain.status(), notes) == dict.fromkeys(["locked.md", "shut"], "cannot be read: Permission denied")
    report = brain.sync()
    assert (report.notes, report.skipped) == (3, [])


def test_a_cloud_placeholder_is_reported_and_its_note_kept_but_not_quoted(brain, notes, write):
    car = write("car.md", TEXT)
    brain.add(notes)
    car.unlink()
    stub = write(".car.md.icloud", b"bplist00")
    report = brain.sync()
    assert (report.notes, report.removed) == (1, 0)
    assert reasons(report, notes) == {"car.md": "cloud placeholder: not downloaded"}
    assert brain.chat("What colour is the car?").sources == []
    write("car.md", TEXT)
    assert brain.sync().skipped == []
    stub.unlink()
    assert brain.chat("What colour is the car?").sources[0].text == TEXT


def test_links_within_the_folder_make_no_duplicates_and_no_loops(brain, notes, write):
    write("real/car.md", TEXT)
    links = {"alias": "real", "real/up": "..", "copy.md": "real/car.md", "self.md": "self.md", "dead.md": "nowhere"}
    for name, target in links.items():
        (notes / name).symlink_to(target)
    report = brain.add(notes)
    assert (report.notes, reasons(report, notes).keys()) == (1, links.keys())


def test_a_link_that_leaves_is_followed_once_and_only_on_request(brain, notes, home, tmp_path, monkeypatch):
    (outside := tmp_path / "outside").mkdir()
    (outside / "car.md").write_text(TEXT, encoding="utf-8")
    (outside / "loop").symlink_to(outside)
    for name, target in {"a": outside, "b": outside, "data": home, "up": tmp_path}.items():
        (notes / name).symlink_to(target)
    report = brain.add(notes)
    assert report.notes == 0
    assert "set follow_links = true" in reasons(report, notes)["a"]
    monkeypatch.setenv("SECOND_BRAIN_FOLLOW_LINKS", "true")
    with Brain() as following:
        report = following.sync()
        assert (report.notes, set(reasons(report, notes))) == (1, {"a/loop", "b", "data", "up"})
        assert following.forget(notes / "a/car.md").removed == 1
        assert following.sync().notes == 0


def test_a_home_inside_the_folder_is_not_indexed(notes):
    with Brain(notes / "data") as brain:
        assert reasons(brain.add(notes), notes) == {"data": "Second Brain's own data"}
