"""One run of `brain eval`."""

import tempfile
from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path

from second_brain.contracts import Evaluation
from second_brain.errors import InvalidInputError
from second_brain.evaluation.asking import ask
from second_brain.evaluation.figures import Answered, score_set
from second_brain.evaluation.question_set import read_question_set
from second_brain.evaluation.recalibration import recalibrate
from second_brain.indexing.paths import existing_path
from second_brain.orchestration.planner import Planner

Trial = Callable[[Path | None], AbstractContextManager[Planner]]
"""Gives a Planner over a folder, or with None over the person's notes, that leaves no history."""


def evaluate(files: list[Path], trial: Trial, calibration: Path, mode: str, most: int | None, fit: bool) -> Evaluation:
    if most is not None and most < 1:
        raise InvalidInputError(f"most must be at least 1 (got {most})")
    scores = []
    everything: list[Answered] = []
    for question_set in [read_question_set(file) for file in files]:
        with tempfile.TemporaryDirectory() as scratch:
            folder = existing_path(question_set.folder) if question_set.folder else None
            if question_set.notes:
                question_set.write_notes(folder := Path(scratch).resolve() / "notes")
            with trial(folder) as planner:
                outcomes = [ask(planner, question, mode, question_set.now) for question in question_set.sample(most)]
        scores.append(score_set(question_set.name, outcomes))
        everything += outcomes
    if fit:
        recalibrate(everything, calibration)
    return Evaluation(sets=scores, calibration=str(calibration) if fit else None)
