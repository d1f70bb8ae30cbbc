"""Does confidence hold as a collection grows? Asks the example household's questions among ever more other notes.

python benchmarks/carry_over.py scifact.json

Beyond the other set's own size its notes are repeated, which changes word statistics but adds no new rival.
"""

import shutil
import sys
from pathlib import Path

from workbench import OWN_SETS, WORK_FOLDER, load_set, planner_for

from second_brain.evaluation.asking import ask
from second_brain.evaluation.figures import score_set

household = load_set(OWN_SETS[0].with_name("household.json"))
others = load_set(Path(sys.argv[1]))
folder = WORK_FOLDER / "carry-over"
shutil.rmtree(folder, ignore_errors=True)
shutil.copytree(household.folder, folder)
for copies in (0, 1, 10):
    for copy in range(copies):
        if not (target := folder / f"other-{copy}").exists():
            others.write_notes(target)
    planner = planner_for(household.model_copy(update={"folder": folder}))
    figures = score_set("", [ask(planner, question, "conversation") for question in household.questions]).figures
    notes = sum(path.is_file() for path in folder.rglob("*"))
    print(notes, "notes:", {name: figures[name] for name in ("precision", "coverage", "auroc", "ece")}, flush=True)
