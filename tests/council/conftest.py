from functools import partial

import pytest

from second_brain import Brain
from tests.council.hosting import Hosting
from tests.stand_ins.council_fixtures import billing_note, council, local_model, remote_model, seat_model  # noqa: F401


@pytest.fixture
def hosting(billing_note, notes):  # noqa: F811
    """Begins a council as its host, on the notes written so far."""
    with Brain(notes=notes) as brain:
        yield partial(Hosting, brain)
