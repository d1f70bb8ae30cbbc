import pytest

from second_brain import (
    BranchCodes,
    InvalidInputError,
    RecallOrchestrator,
    RetrievalRequest,
    TraceCollector,
    create_planner,
)
from second_brain.providers.service import MemoryService

LEASE = "When does the lease end?"


@pytest.fixture
def recall(examples_home, monkeypatch):
    monkeypatch.setenv("SECOND_BRAIN_HOME", str(examples_home))
    return create_planner(trace_collector=TraceCollector()).recall


@pytest.mark.parametrize(
    ("request_fields", "branch", "action"),
    [
        ({"query": LEASE}, BranchCodes.SUCCESS, "proceed"),
        ({"query": LEASE, "mode": "fast"}, BranchCodes.RERANK_BYPASSED, "proceed"),
        ({"query": LEASE, "threshold": 1}, BranchCodes.LOW_CONFIDENCE, "clarify"),
        ({"query": "What is the capital of Mongolia?"}, BranchCodes.EMPTY_SET, "fallback"),
        ({"query": LEASE, "filters": {"folder": "recipes"}}, BranchCodes.CHANNEL_MISMATCH, "escalate"),
    ],
)
def test_each_branch_has_its_action_and_leaves_a_trace(recall, request_fields, branch, action):
    response = recall.run(RetrievalRequest(**request_fields))
    assert (response.next_action.branch_code, response.next_action.action) == (branch, action)
    assert response.context_packet.summary.branch == branch
    (trace,) = recall.trace_collector.get_traces()
    assert (trace.branch, trace.action, trace.provider, trace.error) == (branch, action, "local", None)


def test_fast_skips_the_reranker_and_accurate_spends_more(recall):
    for mode in ("fast", "conversation", "accurate"):
        assert recall.run(RetrievalRequest(query=LEASE, mode=mode)).context_packet.rerank_applied == (mode != "fast")
    fast, usual, accurate = (
        {stage.name: stage.candidates_after for stage in trace.stages} for trace in recall.trace_collector.get_traces()
    )
    assert "rerank" not in fast
    assert accurate["rerank"] > usual["rerank"]
    assert "read" in accurate


def test_confidence_does_not_depend_on_top_k(recall):
    one, many = (recall.run(RetrievalRequest(query=LEASE, top_k=k)).context_packet for k in (1, 20))
    assert (len(one.candidates), len(many.candidates)) == (1, 20)
    assert one.summary.top_confidence == many.summary.top_confidence
    scores = [candidate.confidence for candidate in many.candidates]
    assert scores == sorted(scores, reverse=True)


def test_a_failing_provider_invents_nothing_and_its_cause_stays_in_the_trace():
    class Failing:
        name = "flaky"

        def search(self, query):
            raise ConnectionError("secret detail")

    traces = TraceCollector()
    response = RecallOrchestrator(MemoryService([Failing()]), None, trace_collector=traces).run(
        RetrievalRequest(query=LEASE)
    )
    assert (response.context_packet.candidates, response.next_action.reason_code) == ([], "providers_down")
    assert response.context_packet.unreachable == ["flaky"]
    assert "secret detail" not in response.model_dump_json()
    assert "secret detail" in traces.get_traces()[0].error


def test_an_unknown_provider_is_refused_with_the_choices(recall):
    with pytest.raises(InvalidInputError, match="local"):
        recall.run(RetrievalRequest(query=LEASE, provider_override="nowhere"))


def test_a_question_is_found_by_meaning_without_a_shared_word(examples):
    best = examples.search("canine lameness").context_packet.candidates[:3]
    assert "Rex" in [candidate.origin.title for candidate in best]
