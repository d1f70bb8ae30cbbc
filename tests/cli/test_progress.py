from contextlib import closing
from types import SimpleNamespace

import pytest

from second_brain import IndexProgress
from second_brain.cli import progress


@pytest.fixture
def play(monkeypatch):
    """Report how many of 1,000 passages are done at each second of a made-up clock."""

    def play(done_at):
        with closing(progress.ProgressDisplay()) as display:
            for second, done in done_at.items():
                monkeypatch.setattr(progress, "time", SimpleNamespace(monotonic=lambda second=second: second))
                display(IndexProgress(stage="embedding", done=done, total=1000))

    return play


def test_quick_work_shows_nothing(play, capsys):
    play({0: 0, 0.2: 500, 0.3: 1000})
    assert capsys.readouterr() == ("", "")


def test_a_log_gets_the_time_remaining_now_and_then_from_the_pace_of_this_run(play, capsys):
    play({0: 200, 1: 250, 4: 400, 5: 450, 16: 1000})
    assert capsys.readouterr() == ("", "Embedding passages: 400 of 1,000, about 12 s remaining\n")


def test_a_terminal_gets_a_bar(play, capsys, monkeypatch):
    monkeypatch.setattr("sys.stderr.isatty", lambda: True)
    monkeypatch.setenv("TERM", "xterm")
    play({0: 0, 1: 250, 4: 1000})
    out, err = capsys.readouterr()
    assert out == ""
    assert all(part in err for part in ("Embedding passages", "250/1000", "remaining"))
