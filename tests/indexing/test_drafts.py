"""A process that is killed while it writes a file leaves a draft, which the next one takes away."""

import os
import subprocess
import sys

import pytest

from second_brain import Brain
from second_brain.storage.drafts import draft_in

pytestmark = pytest.mark.usefixtures("keywords_only")
DYING = """
import os, pathlib, types
from second_brain import Brain
from second_brain.evaluation.recalibration import recalibrate
brain = Brain()
os.link = os.replace = pathlib.Path.replace = lambda *arguments: os._exit(9)
"""
FIT = """
from types import SimpleNamespace as Some
reply = Some(retrieval_metadata={"routing": {"log_odds": 0.0, "setup": "any"}})
outcomes = [Some(reply=reply, question=Some(expect="answer"), right=right) for right in (True, False) * 5]
recalibrate(outcomes, brain.settings.home / "calibration.json")
"""


def drafts(home):
    return list(home.rglob("*.tmp"))


@pytest.mark.parametrize("writing", ["brain.remember('The car is blue.')", FIT], ids=["note", "calibration"])
def test_the_draft_of_a_killed_process_is_gone_once_the_home_is_opened(home, writing):
    assert subprocess.run([sys.executable, "-c", DYING + writing], timeout=300).returncode == 9
    assert drafts(home)
    Brain().close()
    assert drafts(home) == []


@pytest.mark.parametrize("opened", ["home", "another"])
def test_a_draft_in_use_and_the_persons_own_temporary_files_stay(brain, home, notes, write, monkeypatch, opened):
    monkeypatch.setenv("SECOND_BRAIN_INBOX", str(notes))
    os.utime(own := write(".abcdefgh.tmp", "An editor's."), (0, 0))
    with draft_in(notes, home) as draft:
        draft.touch()
        Brain(home.with_name(opened)).close()
        assert set(drafts(notes)) == {own, draft}


def test_an_old_draft_of_a_home_that_is_gone_is_taken_away(brain, home, notes, monkeypatch):
    monkeypatch.setenv("SECOND_BRAIN_INBOX", str(notes))
    with draft_in(notes, home) as draft:
        draft.touch()
        os.utime(draft, (0, 0))
        Brain(home.with_name("moved")).close()
        assert drafts(notes) == []
