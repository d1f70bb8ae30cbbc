"""A real chat model, small enough for tests, in the format that llama.cpp reads."""

import json
from pathlib import Path

import gguf
import ml_dtypes  # noqa: F401 - lets NumPy read the checkpoint's bfloat16
import numpy as np
from filelock import FileLock
from safetensors.numpy import load_file

from second_brain.encoders.download import fetch_checkpoint

NAME = "HuggingFaceTB/SmolLM2-135M-Instruct"


def cached_gguf(cache: Path) -> Path:
    file = cache / "SmolLM2-135M-Instruct.gguf"
    cache.mkdir(parents=True, exist_ok=True)
    with FileLock(file.with_suffix(".lock")):
        if not file.exists():
            _convert(fetch_checkpoint(NAME), file.with_suffix(".partial"))
            file.with_suffix(".partial").replace(file)
    return file


def _read(file: Path) -> dict:
    return json.loads(file.read_text(encoding="utf-8"))


def _convert(checkpoint: Path, file: Path) -> None:
    config = _read(checkpoint / "config.json")
    writer = gguf.GGUFWriter(file, "llama")
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])
    _add_tokenizer(writer, checkpoint, config)
    _add_weights(writer, checkpoint, config)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def _add_tokenizer(writer: gguf.GGUFWriter, checkpoint: Path, config: dict) -> None:
    tokenizer = _read(checkpoint / "tokenizer.json")
    vocabulary = tokenizer["model"]["vocab"]
    tokens = sorted(vocabulary, key=vocabulary.get)
    special = {token["content"] for token in tokenizer["added_tokens"]}
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types([gguf.TokenType.CONTROL if each in special else gguf.TokenType.NORMAL for each in tokens])
    writer.add_token_merges(
        [each if isinstance(each, str) else " ".join(each) for each in tokenizer["model"]["merges"]]
    )
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)
    writer.add_chat_template(_read(checkpoint / "tokenizer_config.json")["chat_template"])


def _add_weights(writer: gguf.GGUFWriter, checkpoint: Path, config: dict) -> None:
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    rotated = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    for name, stored in load_file(checkpoint / "model.safetensors").items():
        weights = stored.astype(np.float32)
        if heads := rotated.get(name.split(".")[-2]):
            # llama.cpp rotates neighbouring rows together, where the checkpoint pairs a head's two halves.
            weights = weights.reshape(heads, 2, -1, weights.shape[1]).swapaxes(1, 2).reshape(weights.shape)
        kind = gguf.GGMLQuantizationType.Q8_0 if weights.ndim == 2 else gguf.GGMLQuantizationType.F32
        writer.add_tensor(names.get_name(name, try_suffixes=[".weight"]), gguf.quantize(weights, kind), raw_dtype=kind)
