"""Days are the person's own, wherever UTC has got to."""

import os
import time
from datetime import date, datetime

import pytest

pytestmark = pytest.mark.skipif(not hasattr(time, "tzset"), reason="needs to change the time zone")
AUCKLAND, HAWAII = "NZDT-13", "HST10"


@pytest.fixture
def move_to():
    with pytest.MonkeyPatch.context() as patch:
        yield lambda zone: (patch.setenv("TZ", zone), time.tzset())
    time.tzset()


@pytest.mark.parametrize(
    ("zone", "now", "yesterday"),
    [
        (AUCKLAND, "2026-03-15T00:10", 14),
        (AUCKLAND, "2026-03-14T11:10Z", 14),
        (HAWAII, "2026-03-14T23:50", 13),
        (HAWAII, "2026-03-15T09:50Z", 13),
        (HAWAII, "2026-03-15T00:10+13:00", 14),
    ],
)
def test_yesterday_is_the_day_before_the_persons_own(keywords_only, brain, notes, write, move_to, zone, now, yesterday):
    move_to(zone)
    for day in (13, 14, 15):
        os.utime(write(f"{day}.md", "Weeded the beds."), (datetime(2026, 3, day, 23, 45).timestamp(),) * 2)
    brain.add(notes)
    reply = brain.chat("What did I write yesterday?", mode="fast", now=datetime.fromisoformat(now))
    assert [source.title for source in reply.sources] == [str(yesterday)]


@pytest.mark.parametrize(
    ("created", "day"), [("2026-03-15T09:50:00.000Z", 14), ("2026-03-15T00:00:00Z", 15), ("2026-03-15T00:10+13:00", 15)]
)
def test_a_note_stamped_in_utc_has_the_persons_own_day(keywords_only, brain, notes, write, move_to, created, day):
    move_to(HAWAII)
    write("beds.md", f"---\ncreated: {created}\n---\nWeeded the beds.")
    brain.add(notes)
    assert brain.chat("weeded", mode="fast").sources[0].date == date(2026, 3, day)
