"""Pooling, Dense layers and prompts, against sums worked out from the network's own states."""

import numpy as np
import pytest

from second_brain import Brain, ModelUnavailableError
from second_brain.encoders.embedder import Embedder

TEXT = "lease ends in march"


@pytest.fixture
def embedder(tiny_model, tmp_path):
    return lambda: Embedder(str(tiny_model), tmp_path / "converted")


def states(model, text):
    return model.load().run(*model.load().tokens(text))[0]


def assert_along(vector, direction):
    np.testing.assert_allclose(vector, direction / np.linalg.norm(direction), atol=1e-6)


def test_each_pooling_is_honoured_in_the_old_spelling_and_the_new(embedder, add_modules):
    tokens = states(embedder(), TEXT)
    for pooling, expected in [
        ({"pooling_mode_cls_token": True, "pooling_mode_mean_tokens": False}, tokens[0]),
        ({"pooling_mode": "cls"}, tokens[0]),
        ({"pooling_mode_max_tokens": True}, tokens.max(axis=0)),
        ({"pooling_mode": ["mean"]}, tokens.mean(axis=0)),
    ]:
        add_modules(pooling)
        assert_along(embedder().embed_query(TEXT), expected)


def test_a_dense_layer_follows_the_pooling(embedder, add_modules):
    layer, model = add_modules(dense=True), embedder()
    expected = np.tanh(layer["linear.weight"] @ states(model, TEXT).mean(axis=0) + layer["linear.bias"])
    assert_along(model.embed_passages([TEXT])[0], expected)


def test_questions_and_passages_get_their_own_prompts(embedder, add_modules):
    add_modules(prompts={"query": "the ", "document": "in "})
    model = embedder()
    assert_along(model.embed_query(TEXT), states(model, f"the {TEXT}").mean(axis=0))
    assert_along(model.embed_passages([TEXT])[0], states(model, f"in {TEXT}").mean(axis=0))
    add_modules({"pooling_mode": "mean", "include_prompt": False}, prompts={"query": "the "})
    assert_along(embedder().embed_query(TEXT), states(model, f"the {TEXT}")[2:].mean(axis=0))


def test_what_cannot_be_honoured_is_refused_by_name(embedder, add_modules, tiny_model):
    def refusal():
        with pytest.raises(ModelUnavailableError, match="tiny cannot be used") as raised:
            embedder().load()
        return str(raised.value)

    add_modules({"pooling_mode_lasttoken": True})
    assert "pools by lasttoken" in refusal()
    add_modules({"pooling_mode_cls_token": True, "pooling_mode_mean_tokens": True})
    assert "pools by cls and mean" in refusal()
    add_modules(also=["LSTM"])
    assert "a LSTM module" in refusal()
    add_modules(dense=True)
    (tiny_model / "2_Dense" / "model.safetensors").unlink()
    assert "no readable 2_Dense/model.safetensors" in refusal()


def test_notes_are_embedded_again_only_if_the_head_changes_their_vectors(
    add_modules, tiny_model, write, tmp_path, monkeypatch
):
    monkeypatch.setenv("SECOND_BRAIN_EMBEDDER", str(tiny_model))
    monkeypatch.setenv("SECOND_BRAIN_MODEL_CACHE", str(tmp_path / "converted"))
    monkeypatch.setenv("SECOND_BRAIN_RERANKER", "none")
    note = write("Flat.md", TEXT)

    def stamp():
        with Brain() as brain:
            brain.add(note)
            assert brain.search("lease").context_packet.candidates
            return brain.status().embedder

    plain = stamp()
    add_modules(prompts={"query": "the "})
    assert stamp() == plain
    add_modules(dense=True)
    assert stamp() == f"{plain}+head"
