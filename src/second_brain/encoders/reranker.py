"""A cross-encoder: how well a passage answers a question, and what it made of each part of both."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from dataclasses import dataclass
from itertools import accumulate, chain, pairwise

import numpy as np

from second_brain.encoders.network import Floats, LazyModel
from second_brain.threads import raise_if_stopped

ENGLISH_RERANKER = "cross-encoder/ms-marco-MiniLM-L6-v2"
MULTILINGUAL_RERANKER = "cross-encoder/mmarco-mMiniLMv2-L12-H384-v1"
_LONGEST_QUESTION_TOKENS = 128
Texts = tuple[str, ...]


@dataclass(frozen=True)
class Verdict:
    """Beside the logit, the mean state of the tokens of each part, before the model's last layer."""

    logit: float
    whole: Floats
    question: Floats
    passage: Floats


class Reranker(LazyModel):
    job = "rerank"

    def judge(self, question: Texts, passages: Sequence[Texts]) -> list[Verdict]:
        self.load()
        # Longest first, so that the threads finish together.
        distinct = sorted(set(passages), key=lambda parts: sum(map(len, parts)), reverse=True)
        context = copy_context()
        with ThreadPoolExecutor(self.threads) as pool:
            judged = pool.map(lambda passage: context.copy().run(self._judge, question, passage), distinct)
            verdicts = dict(zip(distinct, judged, strict=True))
        return [verdicts[passage] for passage in passages]

    def _judge(self, question: Texts, passage: Texts) -> Verdict:
        raise_if_stopped()
        network = self.load()
        frame, frame_types = network.tokens(("a", "a"))
        opening, between, closing = frame[:1], frame[2:-2], frame[-1:]
        asked = self.tokens(question, _LONGEST_QUESTION_TOKENS)
        told = self.tokens(passage, network.max_tokens - len(frame) - sum(map(len, asked)))
        first, second = [*opening, *chain(*asked), *between], [*chain(*told), *closing]
        logits, states = network.run(first + second, frame_types[:1] * len(first) + frame_types[-1:] * len(second))
        logit = float(logits[0][0] if len(logits[0]) == 1 else logits[0][-1] - logits[0][0])
        return Verdict(logit, states[0], _means(states[1:], asked), _means(states[len(first) :], told))

    def tokens(self, parts: Texts, room: int) -> list[list[int]]:
        """The tokenizer gives no offsets, so each part is encoded alone."""
        network, encoded = self.load(), []
        for part in parts:
            encoded.append(network.tokens(f" {part}", framed=False)[0][:room])
            room -= len(encoded[-1])
        return encoded


def _means(states: Floats, parts: list[list[int]]) -> Floats:
    """Zeros for a part that did not fit."""
    spans = pairwise(accumulate(map(len, parts), initial=0))
    means = [states[start:end].sum(axis=0) / max(end - start, 1) for start, end in spans]
    return np.array(means, np.float32).reshape(len(parts), states.shape[1])
