# /// script
# dependencies = ["huggingface-hub", "numpy", "safetensors", "torch"]
# ///
"""Train the English reranker's adapter: low-rank changes that make its states tell which unit answers, if any.

    uv run benchmarks/train_adapter.py lessons.jsonl ADAPTER.safetensors

It runs in an environment of its own, on what adapter_lessons.py wrote. The adapter replaces the file in
src/second_brain/encoders/adapters. Afterwards run fit_answers.py.
"""

import json
import random
import sys
from itertools import accumulate, chain, pairwise
from pathlib import Path
from statistics import fmean
from typing import Any

import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file, save_file
from torch import Tensor
from torch.nn import functional

MODEL = "cross-encoder/ms-marco-MiniLM-L6-v2"
LAYERS, HEADS, WIDTH, OPENING, SEPARATOR = 6, 12, 384, 101, 102
QUERY, KEY, VALUE = (f"attention.self.{part}" for part in ("query", "key", "value"))
ADAPTED = (QUERY, KEY, VALUE, "attention.output.dense", "intermediate.dense", "output.dense")
FIRST_ADAPTED_LAYER, RANK = 1, 16
BATCH, RATE, WARM_UP = 8, 8e-4, 30
# The share of answerable lessons that are given again with the answer cut out.
REMOVED = 0.12
# Ranking and its cascade are tuned to the model's own logits, so some pairs of each batch are held near them.
HELD, HOLD = 3, 0.005
HAS_BFLOAT16 = torch.cpu._is_avx512_bf16_supported()
Lesson = dict[str, Any]
Parts = list[list[int]]


class Reranker:
    def __init__(self) -> None:
        tensors = load_file(hf_hub_download(MODEL, "model.safetensors"))
        self.weights = {n.removeprefix("bert.").removeprefix("encoder."): t.float() for n, t in tensors.items()}
        self.adapter: dict[str, Tensor] = {}
        for name in (f"layer.{at}.{part}.weight" for at in range(FIRST_ADAPTED_LAYER, LAYERS) for part in ADAPTED):
            rows, columns = self.weights[name].shape
            self.adapter[f"{name}.down"] = (torch.randn(RANK, columns) / columns**0.5).requires_grad_()
            self.adapter[f"{name}.up"] = torch.zeros(rows, RANK, requires_grad=True)

    @torch.autocast("cpu", enabled=HAS_BFLOAT16)
    def judge(self, pairs: list[tuple[Parts, Parts]], *, adapted: bool = True) -> tuple[Tensor, list[Tensor]]:
        """The logits, and the mean state of each part of each passage before the last layer. Nothing is padded."""

        def dense(state: Tensor, name: str) -> Tensor:
            plain = functional.linear(state, self.weights[f"{name}.weight"], self.weights[f"{name}.bias"])
            if not adapted or (down := self.adapter.get(f"{name}.weight.down")) is None:
                return plain
            return torch.addmm(plain, state @ down.T, self.adapter[f"{name}.weight.up"].T)

        def normal(state: Tensor, name: str) -> Tensor:
            scale, shift = (self.weights[f"{name}.LayerNorm.{part}"] for part in ("weight", "bias"))
            return functional.layer_norm(state, (WIDTH,), scale, shift, 1e-12)

        halves = [([OPENING, *chain(*asked), SEPARATOR], [*chain(*told), SEPARATOR]) for asked, told in pairs]
        lengths = [len(first) + len(second) for first, second in halves]
        places = {
            "word": [token for first, second in halves for token in first + second],
            "token_type": [kind for first, second in halves for kind in [0] * len(first) + [1] * len(second)],
            "position": [at for length in lengths for at in range(length)],
        }
        state = sum(self.weights[f"embeddings.{kind}_embeddings.weight"][at] for kind, at in places.items())
        state = entering = normal(state, "embeddings")
        for layer in (f"layer.{at}" for at in range(LAYERS)):
            keys, values = (dense(state, f"{layer}.{part}").split(lengths) for part in (KEY, VALUE))
            if is_last := layer == f"layer.{LAYERS - 1}":
                entering, state = state, state[[0, *accumulate(lengths[:-1])]]
            queries = dense(state, f"{layer}.{QUERY}").split(1 if is_last else lengths)
            attended = torch.cat(list(map(attention, queries, keys, values)))
            state = normal(state + dense(attended, f"{layer}.attention.output.dense"), f"{layer}.attention.output")
            wide = functional.gelu(dense(state, f"{layer}.intermediate.dense"))
            state = normal(state + dense(wide, f"{layer}.output.dense"), f"{layer}.output")
        logits = dense(torch.tanh(dense(state, "pooler.dense")), "classifier")[:, 0]
        own = zip(entering.split(lengths), halves, pairs, strict=True)
        return logits.float(), [means(states[len(first) :], told).float() for states, (first, _), (_, told) in own]


def attention(*inputs: Tensor) -> Tensor:
    by_head = (tensor.view(1, -1, HEADS, WIDTH // HEADS).transpose(1, 2) for tensor in inputs)
    return functional.scaled_dot_product_attention(*by_head).transpose(1, 2).reshape(-1, WIDTH)


def means(states: Tensor, parts: Parts) -> Tensor:
    shares = torch.zeros(len(parts), len(states))
    for at, (start, end) in enumerate(pairwise(accumulate(map(len, parts), initial=0))):
        shares[at, start:end] = 1 / max(end - start, 1)
    return shares @ states


class Picker:
    """A softmax over a lesson's units and "none of them". It is thrown away: fit_answers.py fits the real one."""

    def __init__(self, features: int) -> None:
        self.named = torch.tensor([-2.0, 1.5, *[0.0] * features], requires_grad=True)
        self.states = (torch.randn(WIDTH) * 0.02).requires_grad_()

    def loss(self, lesson: Lesson, logits: Tensor, states: list[Tensor]) -> Tensor:
        scores, answers = [], []
        for passage, logit, parts in zip(lesson["passages"], logits, states, strict=True):
            units = passage["units"]
            by_name = torch.tensor([unit["features"] for unit in units]) @ self.named[2:]
            by_state = parts[[unit["part"] for unit in units]] @ self.states
            scores.append(self.named[0] + self.named[1] * logit / 5 + by_name + by_state)
            answers += [unit["answers"] for unit in units]
        chances = torch.cat([*scores, torch.zeros(1)]).log_softmax(0)
        return -chances[torch.tensor([*answers, not any(answers)])].logsumexp(0)


def without_answer(lesson: Lesson) -> Lesson | None:
    for passage in lesson["passages"]:
        cut = {unit["part"] for unit in passage["units"] if unit["answers"]}
        if cut and (left := [unit for unit in passage["units"] if unit["part"] not in cut]):
            parts = [[] if at in cut else part for at, part in enumerate(passage["parts"])]
            return lesson | {"passages": [{"parts": parts, "units": left}]}
    return None


def train(lessons: list[Lesson]) -> Reranker:
    """One pass, so the loss that is printed is always on lessons not yet seen."""
    model, picker = Reranker(), Picker(len(lessons[0]["passages"][0]["units"][0]["features"]))
    rates = [(model.adapter.values(), RATE), ([picker.states], 3e-3), ([picker.named], 2e-2)]
    optimiser = torch.optim.Adam([{"params": list(some), "lr": rate} for some, rate in rates], betas=(0.9, 0.98))
    steps, losses = len(lessons) // BATCH, []
    schedule = torch.optim.lr_scheduler.LambdaLR(optimiser, lambda step: min((step + 1) / WARM_UP, 1 - step / steps))
    for step in range(steps):
        batch = lessons[step * BATCH : (step + 1) * BATCH]
        pairs = [(lesson["question"], passage["parts"]) for lesson in batch for passage in lesson["passages"]]
        logits, states = model.judge(pairs)
        spans = pairwise(accumulate((len(lesson["passages"]) for lesson in batch), initial=0))
        loss = sum(picker.loss(one, logits[a:b], states[a:b]) for one, (a, b) in zip(batch, spans, strict=True)) / BATCH
        own, _ = model.judge(pairs[:HELD], adapted=False)
        optimiser.zero_grad()
        (loss + HOLD * functional.mse_loss(logits[:HELD], own)).backward()
        torch.nn.utils.clip_grad_norm_(list(model.adapter.values()), 1)
        optimiser.step()
        schedule.step()
        losses.append(loss.item())
        if len(losses) % 100 == 0:
            print(f"step {len(losses)} of {steps}: loss {fmean(losses[-100:]):.3f}", flush=True)
    return model


def main() -> None:
    source, target = map(Path, sys.argv[1:])
    random.seed(0)
    torch.manual_seed(0)
    torch.set_flush_denormal(True)
    lessons = [json.loads(line) for line in source.read_text(encoding="utf-8").splitlines()]
    lessons += [cut for lesson in lessons if random.random() < REMOVED and (cut := without_answer(lesson))]
    random.shuffle(lessons)
    save_file({name: tensor.detach().half() for name, tensor in train(lessons).adapter.items()}, target)


if __name__ == "__main__":
    main()
