import json

import numpy as np
import pytest
from safetensors.numpy import save_file

WORDS = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "the", "lease", "ends", "in", "march"]
WIDTH = 8


@pytest.fixture
def tiny_model(tmp_path):
    """The folder of a one-layer BERT with random weights and no head, which converts in a moment."""
    shapes = {f"embeddings.{kind}_embeddings": (64, WIDTH) for kind in ("word", "position", "token_type")}
    shapes["embeddings.LayerNorm"] = (WIDTH,)
    for part in ("self.query", "self.key", "self.value", "output.dense"):
        shapes[f"encoder.layer.0.attention.{part}"] = (WIDTH, WIDTH)
    for part in ("intermediate", "output"):
        shapes[f"encoder.layer.0.{part}.dense"] = (WIDTH, WIDTH)
    for part in ("attention.output", "output"):
        shapes[f"encoder.layer.0.{part}.LayerNorm"] = (WIDTH,)
    random = np.random.default_rng(0)
    tensors = {f"{name}.weight": random.random(shape, np.float32) for name, shape in shapes.items()}
    tensors |= {f"{name}.bias": np.zeros(WIDTH, np.float32) for name in shapes}
    folder = tmp_path / "tiny"
    folder.mkdir()
    save_file(tensors, folder / "model.safetensors")
    config = {"model_type": "bert", "num_hidden_layers": 1, "num_attention_heads": 2}
    (folder / "config.json").write_text(json.dumps(config), encoding="utf-8")
    (folder / "vocab.txt").write_text("\n".join(WORDS) + "\n", encoding="utf-8")
    return folder


@pytest.fixture
def add_modules(tiny_model):
    """Give the tiny model the files of a sentence-transformers one. With `dense`, that layer's tensors come back."""

    def write(name, content):
        (tiny_model / name).parent.mkdir(exist_ok=True)
        (tiny_model / name).write_text(json.dumps(content), encoding="utf-8")

    def add(pooling=None, *, dense=False, prompts=None, also=()):
        kinds = ["Transformer", "Pooling", *["Dense"] * dense, *also, "Normalize"]
        modules = [
            {"path": f"{n}_{k}" * bool(n), "type": f"sentence_transformers.models.{k}"} for n, k in enumerate(kinds)
        ]
        write("modules.json", modules)
        write("1_Pooling/config.json", pooling or {"pooling_mode_mean_tokens": True, "pooling_mode_cls_token": False})
        write("config_sentence_transformers.json", {"prompts": prompts or {"query": "", "document": ""}})
        random = np.random.default_rng(1)
        tensors = {"linear.weight": random.random((4, WIDTH), np.float32), "linear.bias": random.random(4, np.float32)}
        if dense:
            write("2_Dense/config.json", {"activation_function": "torch.nn.modules.activation.Tanh"})
            save_file(tensors, tiny_model / "2_Dense" / "model.safetensors")
        return tensors

    return add
