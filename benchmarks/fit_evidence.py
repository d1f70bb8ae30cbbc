"""Fit which sentences of the notes go to a council, and check it with each vault left out.

    python benchmarks/fit_evidence.py [--write]

It learns from the model-labelled decisions in benchmarks/sets/councils. council_facts.py scores the whole product.
"""

import argparse
import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from council_facts import share_held
from workbench import RememberingEmbedder, load_notes, parts_for

from second_brain.council.evidence.desk import fill
from second_brain.council.evidence.packing import Pack
from second_brain.council.evidence.survey import Matter, survey_of
from second_brain.council.evidence.weighing import MOST_EMBEDDED, WEIGHTS_FILE, Fact, by_chance, facts_in, with_meanings
from second_brain.encoders.embedder import ENGLISH_EMBEDDER
from second_brain.evaluation.judging import holds
from second_brain.evaluation.logistic import fit_logistic
from second_brain.index.scope import Scope
from second_brain.recall.fitted import Weights

SETS = sorted(Path(__file__).with_name("sets").glob("councils/*.json"))
ROOM = 4000
# The vector's numbers are many, so they are scaled down, which pulls their weights harder towards zero.
VECTOR_SCALE = 0.7


@dataclass
class Case:
    vault: str
    wanted: list[dict[str, str]]
    facts: Sequence[Fact]

    def is_wanted(self, fact: Fact) -> bool:
        hit, text = fact.unit.hit, fact.unit.text
        return any(hit.note.endswith(each["note"]) and holds(text, [each["quote"]]) for each in self.wanted)

    def held(self, weights: Weights) -> float:
        fill(pack := Pack(ROOM), by_chance(self.facts, weights))
        return share_held(self.wanted, "\n".join(source.text for source in pack.sources()))


def fit(cases: Sequence[Case]) -> Weights:
    facts = [(fact, case.is_wanted(fact)) for case in cases for fact in case.facts]
    names = ["bias", *facts[0][0].features]
    inputs = [
        np.r_[1, list(f.features.values()), () if f.vector is None else VECTOR_SCALE * f.vector] for f, _ in facts
    ]
    fitted = fit_logistic(np.array(inputs), np.array([wanted for _, wanted in facts], float))
    on_vector = VECTOR_SCALE * fitted[len(names) :]
    return Weights(dict(zip(names, fitted.tolist(), strict=False)), on_vector if on_vector.size else None)


def checked_fit(title: str, cases: Sequence[Case]) -> Weights:
    held = {}
    for vault in sorted({case.vault for case in cases}):
        weights = fit([case for case in cases if case.vault != vault])
        held[vault] = np.mean([case.held(weights) for case in cases if case.vault == vault])
    print(f"{title}: {np.mean(list(held.values())):.3f};", *(f"{vault} {share:.2f}" for vault, share in held.items()))
    return fit(cases)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--write", action="store_true", help="replace the shipped weights")
    arguments, cases, surveys = parser.parse_args(), [], []
    for file in SETS:
        parts = parts_for(load_notes(file))
        for decision in json.loads(file.read_text(encoding="utf-8"))["decisions"]:
            surveys.append(survey_of(Matter(decision["request"]), parts.recall(Scope())._hits))
            cases.append(Case(file.stem, decision["facts"], facts_in(surveys[-1])))
    found, embedder = (
        checked_fit("by the searches", cases),
        RememberingEmbedder(ENGLISH_EMBEDDER, parts.settings.model_cache),
    )
    cases = [
        replace(case, facts=with_meanings(by_chance(case.facts, found)[:MOST_EMBEDDED], survey, embedder))
        for case, survey in zip(cases, surveys, strict=True)
    ]
    read = checked_fit("with each unit's meaning", cases)
    if arguments.write:
        data = {
            name: {"named": {k: round(v, 2) for k, v in w.named.items()}}
            for name, w in [("found", found), ("read", read)]
        }
        data["read"]["states"] = np.round(read.states, 2).tolist()
        WEIGHTS_FILE.write_text(json.dumps(data) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
