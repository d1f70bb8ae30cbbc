"""Fit the detector of ambiguous requests, and measure it on requests that it was not fitted to.

    python benchmarks/fit_vagueness.py vague-requests.jsonl [--write]

The file has one {"request": ..., "vague": true or false} a line. The model-labelled decisions in
benchmarks/sets/decisions.txt are always used. A quarter of each set is held out for the figures; `--write` then
fits on everything.
"""

import argparse
import json
import zlib
from collections import Counter
from collections.abc import Callable
from pathlib import Path

import numpy as np

from second_brain.council.vagueness import BIAS, WEIGHTS_FILE, Features, judge, stated_features, wording_features
from second_brain.evaluation.logistic import fit_logistic

DECISIONS = Path(__file__).parent / "sets" / "decisions.txt"
PARTS = 4
FEWEST_USES = 3
STATED_PULL = 0.3
WORDING_PULLS = (3, 10, 30, 100)

Examples = list[tuple[str, bool]]


def split(examples: Examples, part: int) -> tuple[Examples, Examples]:
    """The rest and one part. A request's own text decides its part, so a repeat never lands on both sides."""
    inside = [example for example in examples if zlib.crc32(example[0].lower().encode()) % PARTS == part]
    return [example for example in examples if example not in inside], inside


def fit(
    examples: Examples, describe: Callable[[str], Features], pull: float, *, only_clearer: bool = False
) -> Features:
    """Both classes count equally. With `only_clearer`, a feature that would argue for vagueness is dropped."""
    rows = [describe(text) for text, _ in examples]
    names = sorted(name for name, uses in Counter(name for row in rows for name in row).items() if uses >= FEWEST_USES)
    vague = np.array([label for _, label in examples], dtype=float)
    balance = np.where(vague, 0.5 / vague.mean(), 0.5 / (1 - vague.mean()))
    while True:
        inputs = np.array([[row.get(name, 0) for name in names] for row in rows], dtype=float)
        fitted = dict(zip(names, fit_logistic(inputs, vague, weights=balance, pull=pull), strict=True))
        names = [name for name in names if not only_clearer or name == BIAS or fitted[name] <= 0]
        if len(names) == len(fitted):
            return {name: round(float(weight), 3) for name, weight in fitted.items()}


def fit_both(tasks: Examples, decisions: Examples, pull: float) -> dict[str, Features]:
    return {
        "stated": fit(decisions, stated_features, STATED_PULL, only_clearer=True),
        "wording": fit(tasks, wording_features, pull),
    }


def measure(examples: Examples, weights: dict[str, Features]) -> tuple[float, str]:
    """Balanced accuracy, and a line that gives its standard error and each class's share."""
    vague, clear = (
        [judge(text, weights) == side for text, label in examples if label == side] for side in (True, False)
    )
    accuracy = float(np.mean(vague) + np.mean(clear)) / 2
    error = np.sqrt(np.var(vague) / len(vague) + np.var(clear) / len(clear)) / 2
    return accuracy, f"{accuracy:.3f} ± {error:.3f} (vague {sum(vague)}/{len(vague)}, clear {sum(clear)}/{len(clear)})"


def choose_pull(tasks: Examples, decisions: Examples) -> float:
    """By cross-validation within the parts that are not held out."""
    folds = [split(tasks, part) for part in range(1, PARTS)]
    scores = {
        pull: float(np.mean([measure(inside, fit_both(rest, decisions, pull))[0] for rest, inside in folds]))
        for pull in WORDING_PULLS
    }
    print("cross-validated, by pull:", ", ".join(f"{pull}: {score:.3f}" for pull, score in scores.items()))
    return max(scores, key=lambda pull: scores[pull])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("requests", type=Path)
    parser.add_argument("--write", action="store_true", help="replace the shipped weights")
    arguments = parser.parse_args()
    rows = map(json.loads, arguments.requests.read_text(encoding="utf-8").splitlines())
    tasks = [(row["request"], row["vague"]) for row in rows]
    lines = [line.split(": ", 1) for line in DECISIONS.read_text(encoding="utf-8").splitlines() if line[0] != "#"]
    decisions = [(text, label == "vague") for label, text in lines]

    (seen_tasks, held_tasks), (seen_decisions, held_decisions) = split(tasks, 0), split(decisions, 0)
    pull = choose_pull(seen_tasks, seen_decisions)
    weights = fit_both(seen_tasks, seen_decisions, pull)
    print("held-out requests: ", measure(held_tasks, weights)[1])
    print("held-out decisions:", measure(held_decisions, weights)[1])
    if arguments.write:
        WEIGHTS_FILE.write_text(json.dumps(fit_both(tasks, decisions, pull), indent=0) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
