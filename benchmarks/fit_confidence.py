"""Fits the chance that a reply's words are right, and keeps only the signals that help on sets left out."""

from dataclasses import dataclass

import numpy as np

from second_brain.encoders.network import Floats
from second_brain.evaluation.figures import area_under_curve, calibration_error, reliability
from second_brain.evaluation.logistic import fit_logistic
from second_brain.recall.confidence.signals import Signals
from second_brain.recall.fitted import Weights

THRESHOLD = 0.6
# The states are many, so they are scaled down, which pulls their weights harder towards zero.
STATE_SCALE = 0.08
PULL = 0.3
# Half of wiki's questions were written to trick a model. At full worth they make every other kind too unsure.
# dialog is small, and the only set whose conversations people held.
WORTH = {"wiki": 0.3, "dialog": 4}
# A signal that is set in fewer of the cases is kept if it points the right way: no one kind has enough to judge it.
RARE = 0.01
# Only the first tells which words were picked. The second is for searches of one word, of which the sets have few.
ALWAYS_KEPT = ("shown", "short")
# A signal that can only be bad news may not be fitted as good news, nor the other way round.
GOOD_NEWS = "shown answered relevance similarity lead passage_words all_words on_subject reader"
BAD_NEWS = """unknown_words name_missing number_missing negation_missing value_missing swapped one_missing
    other_subject other_speaker said_by_another outside_period rivals off_subject"""
DIRECTIONS = dict.fromkeys(GOOD_NEWS.split(), 1) | dict.fromkeys(BAD_NEWS.split(), -1)


@dataclass
class Case:
    kind: str
    signals: Signals
    state: Floats | None
    floor: float
    """The confidence under which it is denied."""
    answerable: bool
    right: bool


def fit_confidence(title: str, cases: list[Case]) -> Weights:
    kinds, right = np.array([case.kind for case in cases]), np.array([case.right for case in cases], float)
    states = np.array([() if case.state is None else case.state for case in cases], float)
    worth, centre = np.array([WORTH.get(case.kind, 1.0) for case in cases]), states.mean(axis=0)
    scale = STATE_SCALE * PULL**0.5 / (states - centre).std() if states.size else 1
    scaled = (states - centre) * scale
    columns = {name: np.array([case.signals[name] for case in cases]) for name in cases[0].signals}
    names = [name for name, column in columns.items() if column.any()]

    kept = {*ALWAYS_KEPT, *(name for name in names if np.mean(columns[name] != 0) < RARE)}

    def inputs(names: list[str], rest: np.ndarray) -> np.ndarray:
        return np.column_stack([np.ones(len(cases)), *(columns[name] for name in names), rest])

    def fit(inputs: np.ndarray, among: np.ndarray | slice = slice(None)) -> np.ndarray:
        return fit_logistic(inputs[among], right[among], weights=worth[among], pull=PULL)

    def left_out(inputs: np.ndarray, first: int = 0) -> np.ndarray:
        """Each case's log-odds by a model that never saw its kind, from the columns from `first` on."""
        log_odds = np.zeros(len(cases))
        for own in (kinds == kind for kind in set(kinds)):
            log_odds[own] = inputs[own, first:] @ fit(inputs, ~own)[first:]
        return log_odds

    # As one number, the states make it quick to try each signal's absence.
    of_states = left_out(inputs(names, scaled), first=1 + len(names))

    def loss(names: list[str]) -> float:
        return float(worth @ np.logaddexp(0, left_out(inputs(names, of_states)) * (1 - 2 * right)))

    while True:
        signs = np.sign(fit(inputs(names, of_states))[1:])
        if backwards := [name for name, sign in zip(names, signs, strict=False) if sign * DIRECTIONS.get(name, 0) < 0]:
            names.remove(backwards[0])
            continue
        without = {name: loss([other for other in names if other != name]) for name in names if name not in kept}
        if without[weakest := min(without, key=without.get)] > loss(names):
            break
        names.remove(weakest)
    _report(f"{title}: {', '.join(names)}", cases, 1 / (1 + np.exp(-left_out(inputs(names, scaled)))))
    fitted = fit(inputs(names, scaled))
    named, on_states = dict(zip(["bias", *names], fitted.tolist(), strict=False)), fitted[1 + len(names) :] * scale
    return Weights(named | {"states": -float(on_states @ centre)}, on_states) if states.size else Weights(named)


def _report(title: str, cases: list[Case], chances: np.ndarray) -> None:
    kinds, right, answerable = (np.array([getattr(c, name) for c in cases]) for name in ("kind", "right", "answerable"))
    floors = np.array([case.floor for case in cases])
    print(f"{title}\n  left out   questions  shown  decisions  precision  coverage  auroc  ece  denied")
    for kind in sorted(set(kinds)):
        own = kinds == kind
        chance, ok, could = chances[own], right[own], answerable[own]
        went = chance >= THRESHOLD
        figures = [
            ok[could].mean(),
            np.where(went, ok, ~could).mean(),
            (ok & went).sum() / max(went.sum(), 1),
            (ok & went)[could].mean(),
            area_under_curve(chance.tolist(), ok.tolist()),
            calibration_error(reliability(chance.tolist(), ok.tolist())),
            (chance < floors[own])[could].mean(),
        ]
        print(f"  {kind:10} {own.sum():9}", *(f"{figure:8.2f}" for figure in figures), flush=True)
