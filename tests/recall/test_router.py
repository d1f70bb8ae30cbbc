"""The router, over real indexes that are given other names and made to fail."""

import logging
import threading
from contextlib import ExitStack, closing
from dataclasses import replace

import pytest

from second_brain import (
    Brain,
    ConversationStore,
    InvalidInputError,
    Planner,
    RecallOrchestrator,
    Settings,
    TraceCollector,
    health,
)
from second_brain.deps import Parts
from second_brain.index.scope import Scope
from second_brain.providers.deadline import TimedStore
from second_brain.providers.service import MemoryService

LEASE, LEASE_NOTE = "When does the lease end?", "The lease ends on 31 March 2027."
BOILER, BOILER_NOTE = "When was the boiler serviced?", "The boiler was serviced on 4 May 2026."
UNKNOWN = "What is the capital of Mongolia?"


class Store:
    def __init__(self, name, provider):
        self.name, self.provider, self.calls = name, provider, 0
        self.before = lambda: None
        self.after = lambda result: result

    def search(self, query):
        self.calls += 1
        self.before()
        result = self.provider.search(query)
        result.hits = [replace(hit, provider=self.name) for hit in result.hits]
        return self.after(result)


def fail():
    raise ConnectionError("no route to postgresql://me:hunter2@db.invalid/brain")


@pytest.fixture
def store(keywords_only, tmp_path):
    with ExitStack() as stack:

        def store(name, *texts):
            (folder := tmp_path / name).mkdir()
            for number, text in enumerate(texts):
                (folder / f"Note {number}.md").write_text(text, encoding="utf-8")
            parts = stack.enter_context(closing(Parts(Settings.load(), folder)))
            parts.indexer.sync()
            return Store(name, parts.memory_service(Scope()).provider("local"))

        yield store


@pytest.fixture
def first(store):
    return store("first", LEASE_NOTE)


@pytest.fixture
def second(store):
    return store("second", BOILER_NOTE, "the lease ends on 31 March 2027", "The lease is in the blue folder.")


def planner_over(*providers, **options):
    return Planner(RecallOrchestrator(MemoryService(providers), None, **options), ConversationStore(), TraceCollector())


def test_conversation_moves_on_only_while_it_has_no_answer(first, second):
    planner = planner_over(first, second)
    assert (planner.chat(LEASE).sources[0].provider, second.calls) == ("first", 0)
    reply = planner.chat(BOILER)
    assert (reply.action_taken, reply.sources[0].provider) == ("proceed", "second")
    assert planner.chat(UNKNOWN).response_text.startswith("Your notes don't have this.")


def test_fast_asks_the_first_healthy_one_and_says_which_it_left_out(first, second):
    planner = planner_over(first, second)
    reply = planner.chat(BOILER, mode="fast")
    assert (reply.action_taken, second.calls) == ("fallback", 0)
    assert "Not asked: second." in reply.response_text
    assert "Your notes don't" not in reply.response_text
    assert "Nothing mentions" not in reply.response_text
    first.before = fail
    reply = planner.chat(BOILER, mode="fast")
    assert (reply.action_taken, reply.unreachable) == ("proceed", ["first"])


def test_accurate_asks_all_at_once_and_merges_duplicates(first, second):
    first.before = second.before = threading.Barrier(2, timeout=30).wait
    reply = planner_over(first, second).chat(LEASE, mode="accurate")
    assert reply.unreachable == []
    assert [(source.provider, source.text) for source in reply.sources] == [
        ("first", LEASE_NOTE),
        ("second", "The lease is in the blue folder."),
    ]


def test_an_unreachable_source_is_named_and_its_address_is_not(first, second, caplog):
    caplog.set_level(logging.DEBUG, "second_brain")
    second.before = fail
    planner = planner_over(first, second)
    reply = planner.chat(BOILER)
    assert "second could not be reached" in reply.response_text
    assert "Your notes don't" not in reply.response_text
    everything = reply.model_dump_json() + caplog.text + planner.trace_collector.get_traces()[0].error
    assert not any(word in everything for word in ("hunter2", "db.invalid", "Traceback"))


def test_an_empty_store_does_not_speak_for_one_that_is_down(first, store):
    first.before = fail
    assert planner_over(first, store("empty")).chat(LEASE).reason_code == "providers_down"


def test_a_provider_that_keeps_failing_is_rested_and_tried_again(first, second, monkeypatch):
    monkeypatch.setattr(health, "monotonic", lambda: 0)
    second.before = fail
    planner = planner_over(first, second)

    def state():
        return planner.chat(BOILER).retrieval_metadata["routing"]["states"]["second"]

    assert [state() for _ in range(5)] == ["degraded"] * 2 + ["unavailable"] * 3
    assert second.calls == 3
    second.before = lambda: None
    monkeypatch.setattr(health, "monotonic", lambda: health.REST_SECONDS)
    assert state() == "available"


def test_the_only_provider_is_never_rested(first):
    planner = planner_over(first)
    first.before = fail
    assert {planner.chat(LEASE).reason_code for _ in range(4)} == {"providers_down"}
    first.before = lambda: None
    assert planner.chat(LEASE).action_taken == "proceed"


def test_a_store_that_hangs_is_left_at_its_deadline(first, second):
    released = threading.Event()
    second.before = lambda: (released.wait(60), fail())
    planner = planner_over(first, TimedStore("second", lambda: second, 0.05))
    reply = planner.chat(BOILER)
    released.set()
    assert reply.unreachable == ["second"]
    assert "TimeoutError" in planner.trace_collector.get_traces()[0].error


def test_an_override_asks_that_provider_alone_unless_it_is_off(first, second):
    assert planner_over(first, second).chat(LEASE, provider_override="second").sources[0].provider == "second"
    assert first.calls == 0
    with pytest.raises(InvalidInputError, match="second is off"):
        planner_over(first, second, feature_flags={"second_enabled": False}).chat(LEASE, provider_override="second")


def test_a_provider_that_ranks_for_itself_keeps_its_order_and_is_not_reranked(examples):
    local = Store("ranker", examples._planner.recall.memory_service.provider("local"))
    order = [c.id for c in examples.search(LEASE, top_k=8).context_packet.candidates]
    order[3:] = reversed(order[3:])
    local.after = lambda r: replace(r, ranked=True, hits=[hit for i in order for hit in r.hits if hit.id == i])
    recall = RecallOrchestrator(MemoryService([local]), examples._parts.rerank_service)
    reply = Planner(recall, ConversationStore()).chat(LEASE, top_k=8, threshold=0.3)
    assert (reply.branch_code, reply.reason_code) == ("RERANK_BYPASSED", "provider_ranked")
    assert [source.id for source in reply.sources] == order


def test_a_store_is_off_until_enabled_and_for_a_caller_kept_to_some_folders(keywords_only, notes, monkeypatch, cli):
    result = cli("search", "lease", "--provider", "mem0")
    assert (result.returncode != 0, "mem0 is off" in result.stderr) == (True, True)
    monkeypatch.setenv("SECOND_BRAIN_PROVIDERS", "mem0")
    with Brain(include=[notes]) as brain, pytest.raises(InvalidInputError, match="only some folders"):
        brain.search(LEASE, provider_override="mem0")
