"""Writes a checkpoint as an ONNX graph of ONNX Runtime's fused operators.

The graph takes one unpadded sequence, so no mask is needed and a score never depends on its batch.
Word vectors are looked up outside it, in a mapped file, which keeps a large vocabulary out of memory.
"""

from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper

from second_brain.encoders.checkpoint import Checkpoint

# Seven bits, because eight overflow the 16-bit sums of AVX2's integer multiply.
_WEIGHT_RANGE = 63
_FUSED = "com.microsoft"


def build_graph(checkpoint: Checkpoint, job: str, *, quantised: bool) -> onnx.ModelProto:
    """The graph for a job: `embed` gives token states, `read` span logits.

    `rerank` gives logits, and the token states that enter the last layer.
    """
    graph = _Builder(checkpoint, quantised)
    state = graph.embeddings()
    for layer in range(checkpoint.layers):
        # A classifier reads the first token alone, so the last layer need not compute the others.
        first_only = job == "rerank" and layer == checkpoint.layers - 1
        entering, state = state, graph.layer(state, f"layer.{layer}", first_only)
    if job == "rerank":
        pooled = graph.dense(state, "pooler.dense", exact=True)
        activation = {"distilbert": "Relu", "electra": "Gelu"}.get(checkpoint.family, "Tanh")
        pooled = graph.node(activation, pooled, domain=_FUSED if activation == "Gelu" else "")
        return graph.finish(graph.dense(pooled, "classifier", exact=True), entering)
    if job == "read":
        state = graph.dense(state, "qa_outputs", exact=True)
    return graph.finish(state)


class _Builder:
    def __init__(self, checkpoint: Checkpoint, quantised: bool) -> None:
        self.checkpoint = checkpoint
        self.quantised = quantised
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[onnx.TensorProto] = []
        self.attention_bias: list[str] = []

    def constant(self, values: NDArray[Any]) -> str:
        name = f"c{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(np.ascontiguousarray(values), name))
        return name

    def node(self, operator: str, *inputs: str, domain: str = "", **attributes: Any) -> str:
        name = f"n{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, inputs, [name], domain=domain, **attributes))
        return name

    def dense(self, state: str, name: str, *, exact: bool = False) -> str:
        weight, bias = self.checkpoint[f"{name}.weight"].T, self.constant(self.checkpoint[f"{name}.bias"])
        if exact or not self.quantised:
            return self.node("Add", self.node("MatMul", state, self.constant(weight)), bias)
        scale = np.maximum(np.abs(weight).max(axis=0), 1e-12) / _WEIGHT_RANGE
        rounded = self.constant(np.rint(weight / scale).astype(np.int8))
        return self.node("DynamicQuantizeMatMul", state, rounded, self.constant(scale), "", bias, domain=_FUSED)

    def add_and_normalise(self, state: str, skip: str, name: str) -> str:
        scale, shift = (self.constant(self.checkpoint[f"{name}.LayerNorm.{p}"]) for p in ("weight", "bias"))
        # SkipLayerNormalization would fuse the two, but its kernel is not vectorised and takes four times as long.
        added = self.node("Add", state, skip)
        return self.node("LayerNormalization", added, scale, shift, epsilon=self.checkpoint.epsilon)

    def embeddings(self) -> str:
        checkpoint = self.checkpoint
        table = checkpoint["embeddings.position_embeddings.weight"][checkpoint.first_position :]
        place = self.node("Gather", self.constant(table), "positions")
        if (name := "embeddings.token_type_embeddings.weight") in checkpoint:
            kinds = checkpoint[name][[0, -1]]
            place = self.node("Add", place, self.node("Gather", self.constant(kinds), "types"))
        if (name := "relative_attention_bias.weight") in checkpoint:
            self.attention_bias = ["", "", self.relative_bias(checkpoint[name], len(table))]
        state = self.add_and_normalise("words", place, "embeddings")
        return self.dense(state, "embeddings_project") if "embeddings_project.bias" in checkpoint else state

    def relative_bias(self, buckets: NDArray[np.float32], longest: int) -> str:
        """MPNet's bias by distance: exact up to 8 tokens, then in logarithmic steps up to 128."""
        offset = np.arange(-longest, longest + 1)
        far = 8 + (np.log(np.maximum(np.abs(offset), 8) / 8) / np.log(16) * 8).astype(int)
        bucket = np.where(np.abs(offset) < 8, np.abs(offset), np.minimum(far, 15)) + 16 * (offset > 0)
        rows = self.node("Unsqueeze", "positions", self.constant(np.array([2], dtype=np.int64)))
        shifted = self.node("Add", "positions", self.constant(np.array([longest], dtype=np.int64)))
        bias = self.node("Gather", self.constant(buckets[bucket]), self.node("Sub", shifted, rows))
        return self.node("Transpose", bias, perm=[0, 3, 1, 2])

    def layer(self, state: str, name: str, first_only: bool) -> str:
        key, value = (self.dense(state, f"{name}.attention.self.{part}") for part in ("key", "value"))
        if first_only and not self.attention_bias:
            state = self.node("Gather", state, self.constant(np.array([0], dtype=np.int64)), axis=1)
        inputs = [self.dense(state, f"{name}.attention.self.query"), key, value, *self.attention_bias]
        attended = self.node("MultiHeadAttention", *inputs, domain=_FUSED, num_heads=self.checkpoint.heads)
        attended = self.dense(attended, f"{name}.attention.output.dense")
        state = self.add_and_normalise(attended, state, f"{name}.attention.output")
        wide = self.node("Gelu", self.dense(state, f"{name}.intermediate.dense"), domain=_FUSED)
        return self.add_and_normalise(self.dense(wide, f"{name}.output.dense"), state, f"{name}.output")

    def finish(self, *names: str) -> onnx.ModelProto:
        width = len(self.checkpoint["embeddings.LayerNorm.bias"])
        inputs = [
            helper.make_tensor_value_info("words", TensorProto.FLOAT, [1, "tokens", width]),
            helper.make_tensor_value_info("positions", TensorProto.INT64, [1, "tokens"]),
            helper.make_tensor_value_info("types", TensorProto.INT64, [1, "tokens"]),
        ]
        outputs = [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in names]
        graph = helper.make_graph(self.nodes, "encoder", inputs, outputs, self.constants)
        versions = [helper.make_opsetid("", 17), helper.make_opsetid(_FUSED, 1)]
        return helper.make_model(graph, opset_imports=versions, ir_version=9)
