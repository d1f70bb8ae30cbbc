from contextlib import closing

import pytest

from second_brain.config import Settings
from second_brain.services.postgres import Postgres
from second_brain.services.state import open_state


@pytest.fixture
def database(postgres):
    with closing(Postgres(Settings.load())) as opened:
        yield opened


@pytest.fixture
def state(home):
    with closing(open_state(home)) as opened:
        yield opened
