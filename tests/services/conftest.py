from contextlib import closing

import pytest

from second_brain.config import Settings
from second_brain.services.postgres import Postgres


@pytest.fixture
def database(postgres):
    with closing(Postgres(Settings.load())) as opened:
        yield opened
