"""Fits which unit holds the answer: a softmax over each question's units, and none of them."""

from dataclasses import dataclass

import numpy as np
from shortlists import Example

from second_brain.evaluation.judging import holds, needed
from second_brain.recall.fitted import Weights
from second_brain.recall.reading.picker import Candidate, candidates_in

PULL_ON_FEATURES = 1.0
PULL_ON_STATES = 150.0
_STEPS = 25
_CURVATURE_TAKEN_AT = (0, 3)


@dataclass
class Choice:
    example: Example
    candidates: list[Candidate]
    needs: list[np.ndarray]
    """For each thing that a right reply holds, the units that have it."""

    @classmethod
    def of(cls, example: Example) -> "Choice":
        candidates, question = candidates_in(example.shortlist.ranked, example.shortlist.match), example.question
        cited = np.array([c.unit.hit.note.endswith(tuple(e.note for e in question.evidence)) for c in candidates])
        needs = [
            np.array([ok and holds(c.unit.text, spellings) for ok, c in zip(cited, candidates, strict=True)])
            for spellings in needed(question)
        ]
        return cls(
            example, candidates, [need for need in needs or [cited] if need.any() and question.expect == "answer"]
        )

    @property
    def outcomes(self) -> list[np.ndarray]:
        """`needs`, with a last place for "none of them"."""
        return [np.r_[need, False] for need in self.needs] or [np.r_[np.zeros(len(self.candidates), bool), True]]

    @property
    def inputs(self) -> np.ndarray:
        units = [np.r_[1, list(c.features.values()), () if c.state is None else c.state] for c in self.candidates]
        return np.array([*units, np.zeros_like(units[0])], np.float32)


def fit_pickers(choices: list[Choice], groups: list[str]) -> dict[str | None, Weights]:
    """A picker with each group left out, and under None the one that is fitted on all."""
    groups = np.array([group for group, choice in zip(groups, choices, strict=True) for _ in choice.outcomes])
    rows = [(choice, need) for choice in choices for need in choice.outcomes]
    names = ["bias", *choices[0].candidates[0].features]
    inputs = np.concatenate([choice.inputs for choice, _ in rows])
    wanted, sizes = np.concatenate([need for _, need in rows]), [len(need) for _, need in rows]
    starts, worth = np.cumsum([0, *sizes[:-1]]), np.array([1 / len(choice.outcomes) for choice, _ in rows], np.float32)
    pull = np.r_[[PULL_ON_FEATURES] * len(names), [PULL_ON_STATES] * (inputs.shape[1] - len(names))]

    def shares(values: np.ndarray) -> np.ndarray:
        return values / np.repeat(np.add.reduceat(values, starts) + 1e-30, sizes)

    def descend(counted: np.ndarray, inverse: np.ndarray | None) -> tuple[Weights, np.ndarray]:
        """Newton's method. The groups differ little, so they borrow the whole fit's curvature."""
        weights, each, borrowed = np.zeros(inputs.shape[1], np.float32), np.repeat(counted, sizes), inverse is not None
        for step in range(_STEPS):
            scores = inputs @ weights
            chances = shares(np.exp(scores - np.repeat(np.maximum.reduceat(scores, starts), sizes)))
            if not borrowed and step in _CURVATURE_TAKEN_AT:
                centred = inputs - np.repeat(np.add.reduceat(inputs * chances[:, None], starts), sizes, axis=0)
                centred *= np.sqrt(chances * each)[:, None]
                inverse = np.linalg.inv(centred.T @ centred + np.diag(pull))
            slope = (each * (chances - shares(chances * wanted))) @ inputs + pull * weights
            weights -= (0.5 if step < 4 else 0.8) * (inverse @ slope)
        named = dict(zip(names, weights.tolist(), strict=False))
        return Weights(named, weights[len(names) :] if len(weights) > len(names) else None), inverse

    whole, inverse = descend(worth, None)
    return {None: whole} | {group: descend(worth * (groups != group), inverse)[0] for group in set(groups.tolist())}
