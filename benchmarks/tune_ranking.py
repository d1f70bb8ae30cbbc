"""Score sets with other values of the ranking weights, one change at a time.

python benchmarks/tune_ranking.py wiki.json dialog.json --try reranker=0.1 context=0.5
"""

import argparse
from dataclasses import replace
from pathlib import Path

from workbench import OWN_SETS, load_set, planner_for

from second_brain.evaluation.asking import ask
from second_brain.evaluation.figures import score_set
from second_brain.recall.settings import Ranking


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("sets", nargs="*", type=Path, default=OWN_SETS)
    parser.add_argument("--try", dest="changes", nargs="*", default=[], metavar="NAME=VALUE")
    parser.add_argument("--most", type=int, default=300, help="questions a set")
    arguments = parser.parse_args()
    for question_set in map(load_set, arguments.sets):
        planner = planner_for(question_set)
        for change in ["", *arguments.changes]:
            name, _, value = change.partition("=")
            weights = replace(Ranking(), **{name: type(getattr(Ranking, name))(value)}) if change else Ranking()
            planner.recall._assessor.ranker.weights = weights
            outcomes = [ask(planner, question, "conversation") for question in question_set.sample(arguments.most)]
            figures = score_set(question_set.name, outcomes).figures
            shown = {
                key: figures[key] for key in ("ndcg@10", "notes@5", "evidence", "shown", "decisions") if key in figures
            }
            print(f"{question_set.name:12} {change or 'as shipped':20} {shown}")


if __name__ == "__main__":
    main()
