"""Paths added one by one, as by `brain add *.md`."""

import sys

import pytest

from second_brain import Brain

pytestmark = pytest.mark.usefixtures("keywords_only")


def calls_made_by(work):
    events = []
    sys.setprofile(lambda frame, event, _: event == "call" and events.append(1))
    try:
        work()
    finally:
        sys.setprofile(None)
    return len(events)


def test_five_times_the_paths_take_no_more_than_five_times_the_calls(write, tmp_path):
    def cost(count):
        files = [write(f"{count}/{number}.md", "We walked to the lake.") for number in range(count)]
        with Brain(tmp_path / f"home-{count}") as brain:
            return calls_made_by(lambda: (brain.add(*files), brain.sync(), brain.status()))

    cost(1)
    assert cost(50) < 6 * cost(10)


def test_a_search_passes_over_more_missing_paths_than_sqlite_takes_in_one_chain(brain, write):
    kept, *files = (write(f"{number}.md", "We walked to the lake.") for number in range(520))
    brain.add(kept, *files)
    for file in files:
        file.unlink()
    assert [source.path for source in brain.chat("lake", mode="fast").sources] == [str(kept)]
