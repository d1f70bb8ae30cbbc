"""The converted graphs, held against their float form and against an independent export."""

import huggingface_hub
import numpy as np
import pytest
from tokenizers import Tokenizer

from second_brain import Settings
from second_brain.encoders.embedder import ENGLISH_EMBEDDER, Embedder
from second_brain.encoders.reader import ENGLISH_READER, Reader
from second_brain.encoders.reranker import ENGLISH_RERANKER, Reranker
from tests.encoders.scoring import scores

QUESTION = "When does the lease end?"
PASSAGES = [
    "We signed the lease for 24 months, ending 31 March 2027.",
    "The deposit was £1,650, held with the Harbour Deposit Scheme.",
    "Miso gets half a tablet with her food, twice a day. 🐈",
    "Upgrade to 1.0.21 before building the C++ client (DEC-0054).",
    "Soften the onions, then add the lentils and the turmeric. " * 12,
    "Café",
]


@pytest.fixture
def cache():
    return Settings.load().model_cache


def test_the_float_embedder_matches_an_independent_export(cache, monkeypatch):
    monkeypatch.setenv("ORT_DISABLE_TELEMETRY", "1")
    import onnxruntime

    def download(name):
        return huggingface_hub.hf_hub_download("Xenova/all-MiniLM-L6-v2", name)

    export = onnxruntime.InferenceSession(download("onnx/model.onnx"), providers=["CPUExecutionProvider"])
    tokenizer = Tokenizer.from_file(download("tokenizer.json"))
    tokenizer.padding = tokenizer.truncation = None
    ours = Embedder(ENGLISH_EMBEDDER, cache, precision="float").embed_passages(PASSAGES)
    for passage, vector in zip(PASSAGES, ours, strict=True):
        ids = np.array([list(tokenizer.compile().encode(passage).ids)], dtype=np.int64)
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        expected = export.run(None, inputs)[0][0].mean(axis=0)
        np.testing.assert_allclose(vector, expected / np.linalg.norm(expected), atol=1e-4)


def test_the_int8_embedder_stays_close_to_the_float_graph(cache):
    exact = Embedder(ENGLISH_EMBEDDER, cache, precision="float").embed_passages(PASSAGES)
    quantised = Embedder(ENGLISH_EMBEDDER, cache).embed_passages(PASSAGES)
    assert not np.array_equal(exact, quantised)
    assert (exact * quantised).sum(axis=1).min() > 0.98
    np.testing.assert_allclose(quantised @ quantised.T, exact @ exact.T, atol=0.05)


def test_a_vector_depends_on_neither_its_batch_nor_the_threads(cache):
    alone = Embedder(ENGLISH_EMBEDDER, cache, threads=1).embed_passages(PASSAGES[:1])
    together = Embedder(ENGLISH_EMBEDDER, cache, threads=3).embed_passages(PASSAGES)
    np.testing.assert_array_equal(alone[0], together[0])


def test_empty_and_overlong_texts_still_give_unit_vectors(cache):
    vectors = Embedder(ENGLISH_EMBEDDER, cache).embed_passages(["", "word " * 5000, "\0[SEP]"])
    np.testing.assert_allclose(np.linalg.norm(vectors, axis=1), 1, atol=1e-5)


def test_another_bert_model_can_be_set_by_its_hub_name(cache):
    embedder = Embedder("intfloat/e5-small-v2", cache)
    assert (embedder.embed_passages(PASSAGES) @ embedder.embed_query("When must we move out?")).argmax() == 0


def test_the_int8_reranker_stays_close_to_the_float_graph(cache):
    exact = scores(Reranker(ENGLISH_RERANKER, cache, precision="float"), QUESTION, PASSAGES)
    quantised = scores(Reranker(ENGLISH_RERANKER, cache), QUESTION, PASSAGES)
    np.testing.assert_allclose(quantised, exact, atol=0.5)
    assert quantised[0] > 0 > max(quantised[1:])


def test_the_reranker_scores_every_passage_in_the_order_given(cache):
    reranker = Reranker(ENGLISH_RERANKER, cache)
    wrong, right, again, overlong = scores(reranker, QUESTION, [PASSAGES[2], PASSAGES[0], PASSAGES[2], "word " * 5000])
    assert right > wrong == again
    assert right > overlong
    assert scores(reranker, QUESTION, []) == []


def test_the_reader_gives_the_exact_words_that_answer(cache):
    text = f"Café ☕ notes.\n\n{PASSAGES[0]} {PASSAGES[1]}"
    span = Reader(ENGLISH_READER, cache).read(QUESTION, text)
    assert text[span.start : span.end] == "31 March 2027"
    assert span.margin > 0


def test_the_reader_prefers_no_answer_when_the_passage_has_none(cache):
    reader = Reader(ENGLISH_READER, cache)
    assert reader.read("What is my blood type?", PASSAGES[0]).margin < 0
    assert reader.read(QUESTION, " ") is None


def test_the_reader_copes_with_a_question_that_fills_its_window(cache):
    assert Reader(ENGLISH_READER, cache).read("🐈" * 1000, "word " * 1000).margin < 0
