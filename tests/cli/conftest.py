import io
from typing import NamedTuple

import pytest

from second_brain.cli import app
from tests.stand_ins.council_fixtures import billing_note, local_model, remote_model  # noqa: F401


class Outcome(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture
def run(capsys, monkeypatch, tmp_path):
    """Run a command line in this process, which is far quicker than `cli`."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments, input=""):
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(input.encode()), encoding="utf-8"))
        return Outcome(app.run([str(argument) for argument in arguments]), *capsys.readouterr())

    return run


@pytest.fixture
def flat(write):
    return write(
        "Flat.md", "# Flat\n\n## Lease\n\nThe lease ends on 31 March 2027.\n\n## Deposit\n\nThe deposit was £1,650.\n"
    )
