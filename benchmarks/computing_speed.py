"""Time a total over 100,000 rows, and the open tasks of 10,000 notes, beside ordinary questions on the same index.

    python benchmarks/computing_speed.py VAULT

The added notes get random vectors, since embedding them would take most of the time and changes no figure.
"""

import random
import shutil
import statistics
import sys
import tempfile
import time
from collections.abc import Iterable
from datetime import date, timedelta
from pathlib import Path
from unittest.mock import patch

import numpy as np
from measuring import QUESTIONS

from second_brain import Brain
from second_brain.encoders.embedder import Embedder

ROWS, NOTES = 100_000, 10_000
CATEGORIES = "groceries petrol pets clothes travel books childcare furniture".split()
TOTALS = [f"How much did I spend on {name} in {2018 + at}?" for at, name in enumerate(CATEGORIES)]
TASKS = [
    "What is overdue?",
    "what is due this week",
    "how many tasks are open",
    "what is due next week",
    "Which tasks are overdue?",
]


def add_large_notes(folder: Path) -> None:
    dice = random.Random(0)
    days = [date.today() + timedelta(away) for away in range(-3300, 60)]
    rows = (
        f"{dice.choice(days)},Shop {dice.randrange(500)},{dice.choice(CATEGORIES)},{dice.uniform(1, 200):.2f}\n"
        for _ in range(ROWS)
    )
    (folder / "projects").mkdir(parents=True)
    (folder / "spending.csv").write_text("date,payee,category,amount\n" + "".join(sorted(rows)), encoding="utf-8")
    for number in range(NOTES):
        task = f"- [{dice.choice(' xx')}] Order part {number} 📅 {dice.choice(days[-200:])}"
        (folder / "projects" / f"Job {number}.md").write_text(f"# Job {number}\n\n{task}\n", encoding="utf-8")


def random_vectors(_: Embedder, texts: list[str]) -> np.ndarray:
    vectors = np.random.default_rng(len(texts[0])).normal(size=(len(texts), 384)).astype(np.float32)
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def milliseconds(brain: Brain, questions: Iterable[str], *, computed: bool) -> list[float]:
    times = []
    for question in questions:
        started = time.perf_counter()
        reply = brain.chat(question)
        times.append(1000 * (time.perf_counter() - started))
        if computed and not reply.computation:
            sys.exit(f"{question!r} was not computed: {reply.response_text}")
    return times


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch, Brain(Path(scratch, "home")) as brain:
        brain.add(shutil.copytree(sys.argv[1], Path(scratch, "vault")))
        add_large_notes(Path(scratch, "large"))
        with patch.object(Embedder, "embed_passages", random_vectors):
            brain.add(Path(scratch, "large"))
        brain.watch()
        brain.chat("load every model", mode="accurate")
        ordinary = statistics.median(milliseconds(brain, QUESTIONS[:40], computed=False))
        print(f"ordinary question: {ordinary:.0f} ms")
        for name, questions in (("total", TOTALS), ("tasks", TASKS)):
            first, *warm = milliseconds(brain, questions, computed=True)
            median = statistics.median(warm)
            print(f"{name}: {median:.0f} ms, {median / ordinary:.1f} times that; the first took {first:.0f} ms")


if __name__ == "__main__":
    main()
