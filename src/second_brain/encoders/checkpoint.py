"""Reads a BERT-family checkpoint and gives its tensors under BERT's own names."""

import json
import re
from pathlib import Path
from typing import Any, cast

import ml_dtypes  # noqa: F401 - teaches numpy the bfloat16 that some checkpoints hold
import numpy as np
from numpy.typing import NDArray
from safetensors import safe_open
from safetensors.numpy import load_file
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, processors

from second_brain.errors import ModelUnavailableError

# These count positions from just past the padding id.
_OFFSET_POSITIONS = ("roberta", "xlm-roberta", "camembert", "mpnet")
FAMILY = ("bert", "distilbert", "electra", *_OFFSET_POSITIONS)
_NEEDED_FILES = (["config.json"], ["model.safetensors"], ["tokenizer.json", "vocab.txt"])
_TO_BERT_NAMES = {
    r"^(bert|distilbert|electra|roberta|mpnet)\.": "",
    r"^(encoder|transformer)\.": "",
    r"attention\.(q_lin|attn\.q)\.": "attention.self.query.",
    r"attention\.(k_lin|attn\.k)\.": "attention.self.key.",
    r"attention\.(v_lin|attn\.v)\.": "attention.self.value.",
    r"attention\.(out_lin|attn\.o)\.": "attention.output.dense.",
    r"sa_layer_norm|attention\.LayerNorm": "attention.output.LayerNorm",
    r"ffn\.lin1": "intermediate.dense",
    r"ffn\.lin2": "output.dense",
    r"output_layer_norm": "output.LayerNorm",
    r"^(classifier\.dense|pre_classifier)": "pooler.dense",
    r"^classifier\.out_proj": "classifier",
    r"\.gamma$": ".weight",
    r"\.beta$": ".bias",
}


class Checkpoint:
    """A model folder as its publisher saved it, with the changes of an `adapter`."""

    def __init__(self, folder: Path, adapter: Path | None = None) -> None:
        self.folder = folder
        self._adapter = load_file(adapter) if adapter else {}
        for choices in _NEEDED_FILES:
            if not any((folder / name).is_file() for name in choices):
                raise ModelUnavailableError(f"it has no {' or '.join(choices)}")
        config = self.read_json("config.json")
        self.family: str = config.get("model_type", "bert")
        activation = config.get("hidden_act", config.get("activation", "gelu"))
        positions = config.get("position_embedding_type", "absolute")
        if self.family not in FAMILY or activation != "gelu" or positions != "absolute":
            raise ModelUnavailableError(
                f"it is a {self.family} model with {activation} and {positions} positions; "
                f"supported are {', '.join(FAMILY)} with gelu and absolute positions"
            )
        self.layers: int = config.get("num_hidden_layers") or config["n_layers"]
        self.heads: int = config.get("num_attention_heads") or config["n_heads"]
        self.epsilon: float = config.get("layer_norm_eps", 1e-12)
        self.first_position = config.get("pad_token_id", 1) + 1 if self.family in _OFFSET_POSITIONS else 0
        self._file = cast(Any, safe_open(folder / "model.safetensors", "np"))
        self._names = {_bert_name(name): name for name in self._file.keys()}  # noqa: SIM118 - not a dict

    def __contains__(self, name: str) -> bool:
        return name in self._names

    def __getitem__(self, name: str) -> NDArray[np.float32]:
        if name not in self:
            raise ModelUnavailableError(f"it has no {name} tensor, so it was not trained for this job")
        tensor = np.asarray(self._file.get_tensor(self._names[name]), dtype=np.float32)
        if (up := self._adapter.get(f"{name}.up")) is not None:
            return tensor + up.astype(np.float32) @ self._adapter[f"{name}.down"].astype(np.float32)
        return tensor

    def read_json(self, name: str) -> dict[str, Any]:
        file = self.folder / name
        return dict(json.loads(file.read_text(encoding="utf-8"))) if file.exists() else {}

    def tokenizer(self) -> Tokenizer:
        if (file := self.folder / "tokenizer.json").exists():
            return Tokenizer.from_file(file)
        words = (self.folder / "vocab.txt").read_text(encoding="utf-8").split("\n")
        vocabulary = {word: number for number, word in enumerate(words) if word}
        tokenizer = Tokenizer(models.WordPiece(vocabulary))
        lowercase = self.read_json("tokenizer_config.json").get("do_lower_case", True)
        tokenizer.normalizer = normalizers.BertNormalizer(lowercase=lowercase)
        tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
        opening, separator = ({"ids": [vocabulary[mark]]} for mark in ("[CLS]", "[SEP]"))
        single: list[dict[str, Any]] = [opening, {"seq": "A"}, separator]
        second: list[dict[str, Any]] = [{"seq": "B", "type_id": 1}, {**separator, "type_id": 1}]
        tokenizer.post_processor = processors.TemplateProcessing(single, single + second)
        return tokenizer


def _bert_name(name: str) -> str:
    for pattern, replacement in _TO_BERT_NAMES.items():
        name = re.sub(pattern, replacement, name)
    return name
