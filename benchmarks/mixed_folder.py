"""Time the first answer on 5,000 notes, without and with 300 PDFs beside them.

python benchmarks/mixed_folder.py VAULT SAMPLE.pdf
"""

import shutil
import sys
import tempfile
from itertools import cycle, islice
from pathlib import Path

from measuring import BRAIN, QUESTIONS, home_at, run

vault, sample = map(Path, sys.argv[1:])
with tempfile.TemporaryDirectory() as name:
    (folder := Path(name) / "notes").mkdir()
    for number, note in enumerate(islice(cycle(sorted(vault.rglob("*.md"))), 5000)):
        shutil.copy(note, folder / f"{note.stem} {number}.md")
    for documents in (0, 300):
        for number in range(documents):
            shutil.copy(sample, folder / f"{number}.pdf")
        first = run(*BRAIN, "ask", "--notes", folder, QUESTIONS[0], env=home_at(Path(name) / f"home{documents}"))
        print(f"5,000 notes and {documents} PDFs: first answer in {first.seconds:.1f} s")
