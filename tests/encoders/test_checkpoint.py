"""Models set by folder, and the cache of converted ones."""

import json
import shutil

import numpy as np
import pytest

from second_brain import Brain, ModelUnavailableError, Settings
from second_brain.encoders.adapter import adapter_for
from second_brain.encoders.download import fetch_checkpoint
from second_brain.encoders.embedder import ENGLISH_EMBEDDER, Embedder
from second_brain.encoders.reader import Reader
from second_brain.encoders.reranker import ENGLISH_RERANKER, Reranker
from tests.encoders.scoring import scores

TEXTS = ["The LEASE ends on 31 March.", "Crème brûlée at the café, 東京 🐈", "unbelievably [SEP] hyphen-ated C++"]


@pytest.fixture
def cache(tmp_path):
    return tmp_path / "converted"


def copy_of(name, tmp_path, *, without):
    return str(shutil.copytree(fetch_checkpoint(name), tmp_path / "copy", ignore=shutil.ignore_patterns(without)))


@pytest.mark.parametrize("without", ["vocab.txt", "tokenizer.json"])
def test_a_folder_with_either_kind_of_vocabulary_embeds_like_its_hub_name(tmp_path, cache, without):
    from_folder = Embedder(copy_of(ENGLISH_EMBEDDER, tmp_path, without=without), cache)
    from_hub = Embedder(ENGLISH_EMBEDDER, Settings.load().model_cache)
    np.testing.assert_array_equal(from_folder.embed_passages(TEXTS), from_hub.embed_passages(TEXTS))


def test_a_reranker_with_only_a_word_list_frames_pairs_like_its_hub_name(tmp_path, cache):
    from_folder = Reranker(copy_of(ENGLISH_RERANKER, tmp_path, without="tokenizer.json"), cache)
    from_hub = Reranker(ENGLISH_RERANKER, Settings.load().model_cache)
    for text in TEXTS:
        assert from_folder.load().tokens(("When?", text)) == from_hub.load().tokens(("When?", text))


def test_the_shipped_adapter_lowers_a_near_miss_beside_the_published_model(cache):
    published = Reranker(str(fetch_checkpoint(ENGLISH_RERANKER)), cache)
    adapted = Reranker(ENGLISH_RERANKER, Settings.load().model_cache)
    pairs = [
        ("How do I rename a tmux window?", "To rename a tmux {}, press the prefix and a key.", "window", "session"),
        ("What is Ada's shoe size?", "{} takes a size 6 in shoes.", "Ada", "Sam"),
        ("When does the car insurance renew?", "The {} insurance renews on 4 May.", "car", "home"),
    ]

    def margin(reranker):
        scored = [
            scores(reranker, question, [text.format(thing) for thing in things]) for question, text, *things in pairs
        ]
        return sum(right - swapped for right, swapped in scored)

    assert margin(adapted) > margin(published) + 1
    assert adapter_for(ENGLISH_RERANKER).stat().st_size < 5_000_000


def test_the_embedder_setting_takes_a_folder(tiny_model, cache, write, monkeypatch):
    for name, value in {"EMBEDDER": tiny_model, "MODEL_CACHE": cache, "RERANKER": "none", "READER": "none"}.items():
        monkeypatch.setenv(f"SECOND_BRAIN_{name}", str(value))
    with Brain() as brain:
        report = brain.add(write("Flat.md", "The lease ends in March."))
        assert (report.embedded, report.notices) == (1, [])
        assert brain.chat("When does the lease end?").embedded_fraction == 1


@pytest.mark.parametrize(
    ("change", "cause"),
    [({"model_type": "gpt2"}, "a gpt2 model.*supported are bert"), ({"hidden_act": "silu"}, "with silu")],
)
def test_a_model_outside_the_bert_family_is_refused(tiny_model, cache, change, cause):
    config = tiny_model / "config.json"
    config.write_text(json.dumps(json.loads(config.read_text(encoding="utf-8")) | change), encoding="utf-8")
    with pytest.raises(ModelUnavailableError, match=cause):
        Embedder(str(tiny_model), cache).load()


@pytest.mark.parametrize("job", [Reranker, Reader])
def test_a_model_without_the_head_for_its_job_is_refused(tiny_model, cache, job):
    with pytest.raises(ModelUnavailableError, match="not trained for this job"):
        job(str(tiny_model), cache).load()


@pytest.mark.parametrize("file", ["config.json", "model.safetensors", "vocab.txt"])
def test_a_missing_file_is_named(tiny_model, cache, file):
    (tiny_model / file).unlink()
    with pytest.raises(ModelUnavailableError, match=f"it has no .*{file}"):
        Embedder(str(tiny_model), cache).load()


def test_a_missing_folder_is_named(tmp_path, cache):
    with pytest.raises(ModelUnavailableError, match="nowhere does not exist"):
        Embedder(str(tmp_path / "nowhere"), cache).load()


def test_a_model_is_converted_once_and_again_only_if_its_copy_is_cut_short(tiny_model, cache):
    Embedder(str(tiny_model), cache).fetch()
    [graph] = cache.glob("*/graph.onnx")
    written, whole = graph.stat().st_mtime_ns, graph.read_bytes()
    Embedder(str(tiny_model), cache).fetch()
    assert graph.stat().st_mtime_ns == written
    graph.write_bytes(whole[:100])
    assert Embedder(str(tiny_model), cache).embed_query("the lease").shape == (8,)
