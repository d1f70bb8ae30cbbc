"""Fit which reading of a question over many notes is right, and check it on sets that are left out.

    python benchmarks/fit_queries.py [tables.json] [--write]

It learns from the model-labelled households in benchmarks/sets/tables, and from some of the other sets there, whose
questions are mostly not for the parser. Give only sets whose licence allows fitting.
"""

import argparse
import json
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np
from parses import Parsed, parses_of
from workbench import OWN_SETS, load_set

from second_brain.evaluation.figures import calibration_error, reliability
from second_brain.querying.parsing.parser import WEIGHTS_FILE

HOUSEHOLDS = sorted((OWN_SETS[0].parent / "tables").glob("*.json"))
PROSE = {"family": 220, "office": 220, "workshop": 220, "sysadmin": 120, "zettel": 100, "household": 170}
# A given set's first questions, in its fixed sample, are left for scoring it.
SCORED = 300
# A feature has to occur in so many questions, and one that names a word in so many sets.
LEAST_QUESTIONS, LEAST_SETS = 4, 3
PULL, PULL_ON_WORDS = 0.8, 1.5
STEPS = 70
FOLDS = 3
THRESHOLD = 0.6


def names_a_word(feature: str) -> bool:
    return " word " in feature or " opens " in feature


class Problem:
    """Every candidate of every question, as one sparse matrix."""

    def __init__(self, parses: list[Parsed]) -> None:
        questions, sets = Counter[str](), defaultdict[str, set[str]](set)
        for parsed in parses:
            questions.update(parsed.names)
            for name in parsed.names:
                sets[name].add(parsed.set_name)
        common = (name for name, count in questions.items() if count >= LEAST_QUESTIONS)
        self.names = sorted(name for name in common if len(sets[name]) >= LEAST_SETS or not names_a_word(name))
        places = {name: at for at, name in enumerate(self.names)}
        self.blocks = []
        for parsed in parses:
            kept = [at for at, name in enumerate(parsed.names) if name in places]
            columns = np.array([places[parsed.names[at]] for at in kept])
            self.blocks.append((columns, parsed.values[:, kept].astype(np.float32), parsed.right))
        self.pull = np.array([PULL_ON_WORDS if names_a_word(name) else PULL for name in self.names])

    def chances(self, at: int, weights: np.ndarray) -> np.ndarray:
        """The last is that of no candidate being right."""
        columns, values, _ = self.blocks[at]
        scores = np.append(values @ weights[columns].astype(np.float32), 0)
        raised = np.exp(scores - scores.max())
        return raised / raised.sum()

    def loss(self, weights: np.ndarray, among: list[int]) -> tuple[float, np.ndarray]:
        """Only answers are labelled, so any candidate that gives the right one counts."""
        loss, slope = 0.5 * float(self.pull @ weights**2), self.pull * weights
        for at in among:
            columns, values, right = self.blocks[at]
            chances = self.chances(at, weights)
            wanted = chances * np.append(right, not right.any()) + 1e-30
            loss -= np.log(wanted.sum())
            slope[columns] += (chances - wanted / wanted.sum())[:-1].astype(np.float32) @ values
        return loss, slope

    def fit(self, among: list[int]) -> np.ndarray:
        """By L-BFGS."""
        weights, history = np.zeros(len(self.names)), list[tuple[np.ndarray, np.ndarray]]()
        loss, slope = self.loss(weights, among)
        for _ in range(STEPS):
            step, shares = slope.copy(), []
            for moved, change in reversed(history):
                shares.append(moved @ step / (moved @ change))
                step -= shares[-1] * change
            step *= history[-1][0] @ history[-1][1] / (history[-1][1] @ history[-1][1]) if history else 1 / len(among)
            for (moved, change), share in zip(history, reversed(shares), strict=True):
                step += moved * (share - change @ step / (moved @ change))
            while (tried := self.loss(weights - step, among))[0] > loss and np.abs(step).max() > 1e-6:
                step /= 3
            if -step @ (tried[1] - slope) > 0:
                history = [*history[-19:], (-step, tried[1] - slope)]
            weights, (loss, slope) = weights - step, tried
        return weights


def outcome(parsed: Parsed, chances: np.ndarray) -> tuple[float, int]:
    """The likeliest answer's chance, and the likeliest of the candidates that give it."""
    together = np.bincount(parsed.same, chances[:-1])
    best = int(together.argmax())
    return float(together[best]), int(np.argmax(chances[:-1] * (parsed.same == best)))


def report(parses: list[Parsed], outcomes: list[tuple[float, int]]) -> None:
    print("left out      questions  possible  precision  coverage  ece")
    groups = defaultdict(list)
    for parsed, (chance, best) in zip(parses, outcomes, strict=True):
        case = chance, bool(parsed.shown[best]), parsed.question.expect == "answer", parsed.shown.any()
        of_a_household = parsed.set_name in {file.stem for file in HOUSEHOLDS}
        for name in ("households", f"  {parsed.question.kind}") if of_a_household else (parsed.set_name,):
            groups[name].append(case)
    for name, cases in sorted(groups.items(), key=lambda group: group[0].startswith(" ")):
        chance, right, answerable, possible = map(np.array, zip(*cases, strict=True))
        went, could = chance >= THRESHOLD, max(answerable.sum(), 1)
        off = calibration_error(reliability(chance.tolist(), right.tolist()))
        figures = possible.sum() / could, (right & went).sum() / max(went.sum(), 1), (right & went).sum() / could, off
        print(f"{name:14}{len(cases):9}", *(f"{figure:9.2f}" for figure in figures))


def gather(files: list[Path]) -> list[Parsed]:
    parses = [parsed for own in map(load_set, HOUSEHOLDS) for parsed in parses_of(own, own.questions)]
    for question_set in (load_set(file) for file in OWN_SETS if file.stem in PROSE):
        parses += parses_of(question_set, question_set.sample(PROSE[question_set.name]))
    for question_set in map(load_set, files):
        parses += parses_of(question_set, question_set.sample(None)[SCORED:])
    return parses


def left_out(problem: Problem, parses: list[Parsed], given: set[str]) -> list[tuple[float, int]]:
    """Whole sets are left out in turn; of a given set, whole notes."""
    keys = [p.question.evidence[0].note if p.set_name in given else p.set_name for p in parses]
    order = {key: at for at, key in enumerate(dict.fromkeys(keys))}
    folds = [order[key] % FOLDS for key in keys]
    fitted = [problem.fit([at for at, own in enumerate(folds) if own != fold]) for fold in range(FOLDS)]
    return [outcome(parsed, problem.chances(at, fitted[folds[at]])) for at, parsed in enumerate(parses)]


def write(problem: Problem) -> None:
    weights = zip(problem.names, problem.fit(list(range(len(problem.blocks)))).tolist(), strict=True)
    kept = {name: round(weight, 2) for name, weight in weights if abs(weight) >= 0.02}
    WEIGHTS_FILE.write_text(json.dumps(kept, indent=0, ensure_ascii=False) + "\n", encoding="utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("sets", nargs="*", type=Path)
    parser.add_argument("--write", action="store_true", help="replace the shipped weights")
    arguments = parser.parse_args()
    parses = gather(arguments.sets)
    problem = Problem(parses)
    report(parses, left_out(problem, parses, {file.stem for file in arguments.sets}))
    if arguments.write:
        write(problem)


if __name__ == "__main__":
    main()
