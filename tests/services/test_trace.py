from concurrent.futures import ThreadPoolExecutor

import pytest

from second_brain import InvalidInputError, RetrievalRequest, RetrievalTrace, TraceCollector


def trace(number):
    return RetrievalTrace(request=RetrievalRequest(query=str(number)))


def test_only_the_newest_traces_are_kept_oldest_first():
    collector = TraceCollector(max_traces=3)
    for number in range(5):
        collector.record(trace(number))
    assert [kept.request.query for kept in collector.get_traces()] == ["2", "3", "4"]


def test_the_default_bound_holds_while_threads_record_and_read():
    collector = TraceCollector()

    def record_and_count(number):
        collector.record(trace(number))
        return len(collector.get_traces())

    with ThreadPoolExecutor(8) as pool:
        assert max(pool.map(record_and_count, range(1200))) == 1000


def test_clearing_leaves_traces_already_handed_out_alone():
    collector = TraceCollector()
    collector.record(trace(1))
    handed_out = collector.get_traces()
    collector.clear()
    assert (len(handed_out), collector.get_traces()) == (1, [])


def test_a_bound_below_one_is_refused():
    with pytest.raises(InvalidInputError, match="max_traces"):
        TraceCollector(0)
