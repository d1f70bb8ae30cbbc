import json

import pytest

from second_brain import Brain, SettingsError
from second_brain.encoders.voyage import MOST_PASSAGES, VoyageRerankService
from second_brain.health import FAILURES_BEFORE_REST
from tests.stand_ins.serving import serving
from tests.stand_ins.voyage_server import KEY, VoyageServer

LEASE = "When does the lease end?"


@pytest.fixture
def voyage(home, monkeypatch):
    with serving(VoyageServer()) as server:
        monkeypatch.setenv("VOYAGE_BASE_URL", server.url)
        monkeypatch.setenv("VOYAGE_API_KEY", KEY)
        monkeypatch.setenv("SECOND_BRAIN_RERANKER", "voyage:rerank-2.5")
        yield server


@pytest.fixture
def brain(voyage, notes, write):
    write("Flat.md", "The lease ends on 31 March 2027.")
    write("Landlord.md", "At the end of the lease the landlord returns the deposit.")
    with Brain() as opened:
        opened.add(notes)
        yield opened


def test_voyage_sets_the_order_in_one_request_and_the_confidence_is_not_called_calibrated(brain, voyage):
    reply = brain.chat(LEASE)
    assert (reply.branch_code, reply.sources[0].title, reply.calibrated) == ("SUCCESS", "Flat", False)
    assert [request["model"] for request in voyage.requests] == ["rerank-2.5"]
    voyage.favourite = "deposit"
    assert brain.search("lease end").context_packet.candidates[0].origin.title == "Landlord"


def test_fast_mode_sends_nothing(brain, voyage):
    assert brain.chat(LEASE, mode="fast").action_taken == "proceed"
    assert voyage.requests == []


def test_a_private_note_is_never_sent(brain, voyage, write):
    write("Safe.md", "---\nprivate: true\n---\nThe code of the safe with the lease is 7741.")
    brain.sync()
    reply = brain.chat("What is the code of the safe?")
    assert "7741" in reply.answer
    assert "private note" in reply.response_text
    assert "7741" not in json.dumps(voyage.requests)


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        ((429, {"detail": "secret"}), "rate limit"),
        ((500, {"detail": "secret"}), "no usable reply"),
        ((200, {"data": [], "usage": {"total_tokens": 0}}), "no usable reply"),
    ],
)
def test_the_local_reranker_stands_in_and_a_failing_voyage_is_rested(brain, voyage, answer, cause):
    voyage.reply = answer
    replies = [brain.chat(LEASE) for _ in range(FAILURES_BEFORE_REST + 1)]
    assert {(reply.branch_code, reply.calibrated) for reply in replies} == {("SUCCESS", True)}
    assert cause in replies[0].response_text
    assert not any(word in replies[0].model_dump_json() for word in ("secret", "127.0.0.1", KEY))
    assert len(voyage.requests) == FAILURES_BEFORE_REST


@pytest.mark.parametrize(("key", "cause"), [("", "VOYAGE_API_KEY is not set"), ("wrong", "refused VOYAGE_API_KEY")])
def test_a_missing_or_wrong_key_is_named(brain, monkeypatch, key, cause):
    monkeypatch.setenv("VOYAGE_API_KEY", key)
    assert cause in brain.chat(LEASE).response_text


def test_the_longest_input_stays_within_the_limits(voyage):
    service = VoyageRerankService("rerank-1", None, None, timeout=60)
    assert len(service.score("語" * 4000, ["語" * 9000] * MOST_PASSAGES)) == MOST_PASSAGES


def test_a_setting_without_a_model_is_refused(monkeypatch):
    monkeypatch.setenv("SECOND_BRAIN_RERANKER", "voyage:")
    with pytest.raises(SettingsError, match="names no Voyage model"):
        Brain()
