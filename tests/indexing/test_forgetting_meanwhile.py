"""`forget` falls between the scan and the writes of another indexer."""

from contextlib import closing

import pytest

from second_brain import Brain
from second_brain.deps import Parts
from second_brain.index.postgres import publisher
from tests.indexing.test_remember_and_forget import files_holding

pytestmark = pytest.mark.usefixtures("keywords_only")


@pytest.fixture(autouse=True)
def vault(write):
    write("car.md", "The car is blue.")
    write("diary/may.md", "I met a zqxwalrus.")
    write("diary/zqxwalrus.png", "")


def forgetting(brain, path):
    """A progress callback that forgets once the files are listed, and none is read."""
    return lambda progress: progress.done or brain.forget(path)


@pytest.mark.parametrize("target", [".", "diary"])
def test_what_is_forgotten_while_it_is_added_stays_out(brain, home, notes, target):
    with Brain(progress=forgetting(brain, notes / target)) as adding:
        report = adding.add(notes)
    assert report.notes == report.added == (target != ".")
    assert report.notices == [f"{notes} was forgotten while it was being added."] * (target == ".")
    assert files_holding(home, b"xwalrus") == []


def test_what_is_forgotten_while_it_is_added_is_not_published(postgres, brain, notes):
    with Brain(progress=forgetting(brain, notes / "diary")) as adding:
        assert adding.add(notes).notes == 1


def test_what_is_forgotten_while_it_is_published_stays_out(postgres, brain, notes, monkeypatch):
    monkeypatch.setattr(publisher, "build_graph", lambda space: brain.forget(notes))
    with Brain() as adding:
        adding.add(notes)
    assert (brain.status().notes, brain.status().folders) == (0, [])


@pytest.mark.parametrize("target", [".", "diary"])
def test_the_finisher_of_one_folder_does_not_bring_it_back_but_asking_for_it_does(brain, home, notes, target):
    with Brain(notes=notes) as alone:
        alone.sync()
    brain.forget(notes / target)
    with closing(Parts(brain.settings, notes)) as finisher:
        finisher.indexer.sync()
    assert files_holding(home, b"xwalrus") == []
    with Brain(notes=notes) as alone:
        assert alone.sync().notes == 2
