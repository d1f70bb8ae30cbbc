"""Turns a checkpoint into the files that `network` loads.

It runs as a process of its own, so the memory that conversion needs is given back.
"""

import json
import sys
from pathlib import Path

import numpy as np
import onnx

from second_brain.encoders.checkpoint import Checkpoint
from second_brain.encoders.graph import build_graph


def convert(source: Path, target: Path, job: str, *, quantised: bool, adapter: Path | None = None) -> None:
    """Write graph, word vectors, tokenizer and, last of all, the description that marks them whole."""
    checkpoint = Checkpoint(source, adapter)
    graph = build_graph(checkpoint, job, quantised=quantised)
    target.mkdir(parents=True, exist_ok=True)
    (target / "weights").unlink(missing_ok=True)  # onnx appends to a leftover file
    onnx.save(graph, target / "graph.onnx", save_as_external_data=True, location="weights")
    words = checkpoint["embeddings.word_embeddings.weight"]
    np.save(target / "words.npy", words.astype(np.float16) if quantised else words)
    checkpoint.tokenizer().save(target / "tokenizer.json")
    longest = len(checkpoint["embeddings.position_embeddings.weight"]) - checkpoint.first_position
    description = {
        "max_tokens": min(longest, checkpoint.read_json("sentence_bert_config.json").get("max_seq_length", 512)),
        "first_token_pooling": checkpoint.read_json("1_Pooling/config.json").get("pooling_mode_cls_token"),
        "sizes": {file.name: file.stat().st_size for file in target.iterdir() if file.name != "model.json"},
    }
    (target / "model.json").write_text(json.dumps(description), encoding="utf-8")


if __name__ == "__main__":
    try:
        source, target, job, precision, adapter = sys.argv[1:]
        convert(
            Path(source), Path(target), job, quantised=precision == "int8", adapter=Path(adapter) if adapter else None
        )
    except Exception as error:
        sys.exit(str(error) or type(error).__name__)
