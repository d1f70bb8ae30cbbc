"""Fit how likely a turn is to lean on the conversation, and check it with each set left out.

    python benchmarks/fit_leaning.py [--write]

It learns from the model-labelled JSON sets in benchmarks/sets. Fit the answers again afterwards.
"""

import json
import sys
from collections import Counter

import numpy as np
from workbench import OWN_SETS, load_set

from second_brain.evaluation.figures import area_under_curve
from second_brain.evaluation.logistic import fit_logistic
from second_brain.orchestration.leaning import WEIGHTS_FILE, features_of

LEAST_SEEN = 12
PULL = 1.0


def main() -> None:
    questions = [(file.stem, question) for file in OWN_SETS for question in load_set(file).questions]
    sets = np.array([name for name, _ in questions])
    leans = np.array([bool(q.history) and q.kind != "new-subject" for _, q in questions])
    rows = [{"bias": 1.0} | features_of(question.query) for _, question in questions]
    names = sorted(name for name, seen in Counter(name for row in rows for name in row).items() if seen >= LEAST_SEEN)
    inputs = np.array([[row.get(name, 0.0) for name in names] for row in rows])
    left_out = np.zeros(len(rows))
    for own in (sets == name for name in set(sets)):
        left_out[own] = inputs[own] @ fit_logistic(inputs[~own], leans[~own].astype(float), pull=PULL)
    print(f"{leans.sum()} of {len(leans)} lean; auroc {area_under_curve(left_out.tolist(), leans.tolist()):.3f}")
    weights = dict(zip(names, fit_logistic(inputs, leans.astype(float), pull=PULL).tolist(), strict=True))
    # Within a conversation, about every other turn leans on it.
    weights["bias"] -= np.log(leans.mean() / (1 - leans.mean()))
    if "--write" in sys.argv:
        rounded = {name: round(weight, 2) for name, weight in weights.items()}
        WEIGHTS_FILE.write_text(json.dumps(rounded, indent=0) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
