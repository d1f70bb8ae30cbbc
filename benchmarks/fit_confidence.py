"""Fit the confidence model, and check that it carries over by leaving each kind of set out.

    python benchmarks/fit_confidence.py wiki.json dialog.json lang-de.json lang-zh.json garden/ til/ [--write]

The model-labelled sets in benchmarks/sets are always used. Give only sets whose licence allows fitting.
"""

import argparse
import json
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from workbench import OWN_SETS, kind_of, load_set, planner_for

from second_brain.contracts import ReasonCode
from second_brain.evaluation.asking import ask
from second_brain.evaluation.figures import area_under_curve, calibration_error, reliability
from second_brain.evaluation.logistic import fit_logistic
from second_brain.recall.confidence.model import WEIGHTS_FILE, ConfidenceModel, Estimate, Profile, sigmoid
from second_brain.recall.confidence.signals import MEANINGS, Signals

PULL = 0.5
# No kind of set counts for more questions than this.
MOST_WEIGHT = 500
RUNS = [("conversation", "auto"), ("fast", "auto"), ("fast", "none")]
# A signal that can only be bad news may not be fitted as good news, nor the other way round.
BAD_NEWS = """unknown_words name_missing number_missing negation_missing value_missing other_speaker other_subject
    new_words_missing unnamed outside_period loose_pronoun unnamed_topic reader_other_speaker reader_objects""".split()
GOOD_NEWS = """relevance similarity lead passage_words sentence_words all_words phrases keyword speaker_words
    speaker_fit speaker_relevance speaker_lead in_period reader_found reader title_words definition""".split()


@dataclass
class Example:
    kind: str
    signals: Signals
    right: bool


class Recorder(ConfidenceModel):
    def __init__(self) -> None:
        super().__init__()
        self.seen: dict[Profile, Signals] = {}

    def estimate(self, profile: Profile, signals: Signals, setup: str) -> Estimate:
        self.seen.setdefault(profile, signals)
        return super().estimate(profile, signals, setup)


def collect(files: list[Path], most: int, runs: list[tuple[str, str]]) -> dict[Profile, list[Example]]:
    examples: dict[Profile, list[Example]] = {}
    for question_set in map(load_set, files):
        for mode, embedder in runs:
            planner, recorder = planner_for(question_set, embedder=embedder), Recorder()
            planner.recall._assessor._confidence = recorder
            planner.recall._assessor.settled = (0, 1)
            for question in question_set.sample(most):
                recorder.seen.clear()
                outcome = ask(planner, question, mode)
                # Rivals have their own discount, which must not be learned a second time.
                if outcome.reply.reason_code == ReasonCode.RIVAL_NOTES:
                    continue
                for profile, signals in recorder.seen.items():
                    if profile != "foreign" or mode == "fast":
                        example = Example(kind_of(question_set.name), signals, outcome.right)
                        examples.setdefault(profile, []).append(example)
    # The few sets in other languages have no first-person notes, follow-ups or near misses.
    examples["foreign"] = examples.get("foreign", []) + [e for e in examples.get("fast", []) if e.kind == "diary"]
    return examples


def fit(examples: list[Example]) -> dict[str, float]:
    sizes = Counter(example.kind for example in examples)
    weights = np.array([min(1, MOST_WEIGHT / sizes[example.kind]) for example in examples])
    right = np.array([example.right for example in examples], float)
    names = [name for name in MEANINGS if any(example.signals.get(name) for example in examples)]
    while True:
        inputs = np.array([[1, *(example.signals.get(name, 0) for name in names)] for example in examples])
        fitted = dict(zip(["bias", *names], fit_logistic(inputs, right, weights=weights, pull=PULL), strict=True))
        backwards = [n for n in names if (n in BAD_NEWS and fitted[n] > 0) or (n in GOOD_NEWS and fitted[n] < 0)]
        if not backwards:
            return {name: round(float(weight), 3) for name, weight in fitted.items()}
        names.remove(max(backwards, key=lambda name: abs(fitted[name])))


def quality(weights: dict[str, float], examples: list[Example]) -> str:
    guesses = [sigmoid(weights["bias"] + sum(weights.get(n, 0) * v for n, v in e.signals.items())) for e in examples]
    right = [example.right for example in examples]
    return f"{area_under_curve(guesses, right):.2f} / {calibration_error(reliability(guesses, right)):.2f}"


def report(examples: dict[Profile, list[Example]]) -> dict[Profile, dict[str, float]]:
    profiles = {}
    print("profile    kind       questions  fitted auroc / ece  left out auroc / ece")
    for profile, rows in examples.items():
        profiles[profile] = fit(rows)
        for kind in dict.fromkeys(example.kind for example in rows):
            own, others = [e for e in rows if e.kind == kind], [e for e in rows if e.kind != kind]
            left_out = quality(fit(others), own) if others else "-"
            print(f"{profile:10} {kind:10} {len(own):9}  {quality(profiles[profile], own):19} {left_out}")
    return profiles


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("sets", nargs="*", type=Path)
    parser.add_argument("--most", type=int, default=600, help="questions a set")
    parser.add_argument("--write", action="store_true", help="replace the shipped weights")
    arguments = parser.parse_args()
    files = [*OWN_SETS, *arguments.sets]
    profiles = report(collect(files, arguments.most, RUNS))
    if arguments.write:
        content = {"fitted_on": [file.stem for file in files], "profiles": profiles}
        WEIGHTS_FILE.write_text(json.dumps(content, indent=1) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
