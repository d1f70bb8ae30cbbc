"""An extractive reader: the exact words of a passage that answer a question, or a sign that none do."""

import re
from dataclasses import dataclass

import numpy as np

from second_brain.encoders.network import LazyModel

# Trained with unanswerable questions (SQuAD 2.0), so its score for "no answer" means something.
ENGLISH_READER = "deepset/tinyroberta-squad2"
_LONGEST_SPAN_TOKENS = 40
_LONGEST_QUESTION_CHARACTERS = 400
_PIECE = re.compile(r"\s*(?:'(?:s|t|re|ve|m|ll|d)\b|\w+|[^\w\s]+)")


@dataclass(frozen=True)
class Span:
    start: int
    end: int
    margin: float
    """The span's logit less that of "no answer"."""


class Reader(LazyModel):
    job = "read"

    def threads_per_call(self) -> int:
        return min(self.threads, 4)

    def read(self, question: str, text: str) -> Span | None:
        network = self.load()
        frame, frame_types = network.tokens((question[-_LONGEST_QUESTION_CHARACTERS:], "a"))
        ids, first = frame[:-2], len(frame) - 2
        # The tokenizer gives no offsets, so each word is encoded alone and remembers its place.
        places: list[tuple[int, int]] = []
        for piece in _PIECE.finditer(text):
            word = piece[0].lstrip()
            tokens, _ = network.tokens(word if word == piece[0] else f" {word}", framed=False)
            if len(ids) + len(tokens) >= network.max_tokens:
                break
            ids += tokens
            places += [(piece.end() - len(word), piece.end())] * len(tokens)
        if not places:
            return None
        [logits] = network.run([*ids, frame[-1]], frame_types[:first] + frame_types[-1:] * (len(places) + 1))
        spans = logits[first:-1, 0, None] + logits[None, first:-1, 1]
        length = np.arange(len(places))[None] - np.arange(len(places))[:, None]
        spans[(length < 0) | (length >= _LONGEST_SPAN_TOKENS)] = -np.inf
        start, end = divmod(int(spans.argmax()), len(places))
        return Span(places[start][0], places[end][1], float(spans[start, end] - logits[0].sum()))
