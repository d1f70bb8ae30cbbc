"""Notes that a machine with another kind of path published."""

from contextlib import closing
from pathlib import PureWindowsPath

import pytest

from second_brain import Brain, Settings
from second_brain.deps import Parts
from second_brain.errors import NotFoundError
from second_brain.index.conditions import folders_meant, under
from second_brain.index.scope import Scope
from second_brain.recall.citation import place_of
from tests.tasks.running.steps import plan, ran, step

DRIVE, SHARE = r"C:\Users\Zoë\My notes", r"\\nas\Zoë\My notes"


@pytest.fixture
def root(request, postgres, keywords_only, write, notes, tmp_path, monkeypatch):
    """The folder of a Windows machine, whose notes are in the space."""
    root = getattr(request, "param", DRIVE)
    monkeypatch.setenv("SECOND_BRAIN_RERANKER", "none")
    monkeypatch.setenv("SECOND_BRAIN_READER", "none")
    write("work/Plan.md", "The budget is alpha. See [[Monday]].")
    write("Diary/Monday.md", "The budget is beta.")
    write("Diary/Plan.md", "Nobody knows of this.")
    write("Diary/broken.docx", b"not a document")
    with Brain(tmp_path / "windows") as windows:
        windows.add(notes)
    with closing(Parts(Settings.load(tmp_path / "windows"))) as parts, parts.shared.indexer.space.write() as db:
        for table in ("notes", "roots", "skipped"):
            db.execute(f"UPDATE {table} SET path = replace(replace(path, ?, ?), '/', ?)", (str(notes), root, "\\"))
    return root


def found(brain, **options):
    return {c.content[14:19] for c in brain.search("budget", "fast", **options).context_packet.candidates}


@pytest.mark.parametrize(
    ("root", "uri"),
    [(DRIVE, "file:///C:/Users/Zo%C3%AB/My%20notes"), (SHARE, "file://nas/Zo%C3%AB/My%20notes")],
    indirect=["root"],
)
def test_a_windows_note_is_cited_read_and_counted(root, uri, tmp_path, monkeypatch):
    (tmp_path / ".obsidian").mkdir()
    monkeypatch.chdir(tmp_path)
    with Brain() as brain:
        source = brain.chat("Is the budget alpha?").sources[0]
        assert (source.path, source.uri) == (rf"{root}\work\Plan.md", f"{uri}/work/Plan.md")
        assert place_of(source) == "work/Plan.md:1"
        for name in (source.path, "work/Plan", r"My notes\work\Plan.md"):
            assert brain.read_note(name).links == [rf"{root}\Diary\Monday.md"]
        assert [(folder.path, folder.notes) for folder in brain.status().folders] == [(root, 3)]
        for folder in ("work", "My notes/work/", rf"{root}\work"):
            assert found(brain, filters={"folder": folder}) == {"alpha"}


def test_a_windows_folder_that_is_out_of_scope_stays_hidden(root):
    spellings = ["Diary", "diary", "My notes/Diary", rf"{root}\Diary", f"{PureWindowsPath(root).as_posix()}/DIARY/"]
    for scope in [{"include": ["work"]}, *({"exclude": [name]} for name in spellings)]:
        with Brain(**scope) as brain:
            assert found(brain) == {"alpha"}
            assert (brain.status().notes, brain.status().skipped, brain.read_note("Plan").links) == (1, [], [])
            for name in ("Monday", rf"{root}\Diary\Plan.md"):
                with pytest.raises(NotFoundError):
                    brain.read_note(name)
    with pytest.raises(NotFoundError):
        Brain(exclude=[rf"{root}\Dairy"])


def test_one_name_hides_the_folders_of_both_systems(root, notes):
    with Brain() as brain:
        assert brain.add(notes).notes == 6
    with Brain(exclude=["Diary"]) as brain:
        assert brain.status().notes == 2


def test_a_run_keeps_a_windows_folder_hidden_whoever_resumes_it(root):
    with Brain(exclude=["Diary"]) as confined:
        report = ran(confined, plan(step("s", "research", query="Is the budget alpha or beta?")))
    assert [source["path"] for source in report.steps["s"].output["sources"]] == [rf"{root}\work\Plan.md"]


def test_a_windows_folder_can_be_forgotten_from_here(root):
    with Brain() as brain:
        assert brain.forget(rf"{root}\Diary").removed == 2
        assert found(brain) == {"alpha"}


def test_a_posix_path_keeps_its_meaning_when_windows_holds_it():
    notes, diary = PureWindowsPath("/home/zoe/notes"), PureWindowsPath("/home/zoe/notes/diary")
    assert under([diary]).values == ("/home/zoe/notes/diary", "/home/zoe/notes/diary/", "/home/zoe/notes/diary0")
    assert under([diary]).values[0] in under(folders_meant("diary", [notes])).values
    assert not Scope(exclude=(diary,)).allows(diary / "Monday.md")
    assert Scope(exclude=(diary,)).allows(notes / "Diary" / "Monday.md")
