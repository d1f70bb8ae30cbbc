"""Grow one home from a real vault to 10,000, 100,000 and 1,000,000 passages, measuring at each size.

    python benchmarks/growth.py til/ [--sizes 10000 100000]

What is added is synthetic: real files of the vault's sentences, shuffled, with vectors that are noisy mixtures of
real ones. Reading them is timed; embedding them is not, as it takes the same time for every passage.
A copy of the home at its first size takes turns with each later one, so that both meet the same machine.
"""

import argparse
import random
import shutil
import statistics
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

import numpy as np
from measuring import BRAIN, HERE, QUESTIONS, home_at, median_seconds, warm
from workbench import load_set, parts_for

from second_brain import Settings
from second_brain.deps import Parts
from second_brain.index.sqlite.vectors import read_vectors, vector_bytes
from second_brain.index.sqlite.writer import writing
from second_brain.index.tables import get_meta
from second_brain.language.sentences import sentence_spans

SECTIONS = 20
ROUNDS = 3


def material_of(vault: Path) -> tuple[Path, np.ndarray, list[str]]:
    """The folder of a real vault's index, its vectors and its sentences."""
    with closing(parts_for(load_set(vault))) as seed, seed.index.read() as db:
        _, real = read_vectors(db, [row[0] for row in db.execute("SELECT passage FROM vectors")])
        texts = [
            " ".join(row[0].split()) for row in db.execute("SELECT text FROM passages WHERE text NOT LIKE '%```%'")
        ]
    sentences = [text[a:b] for text in texts for a, b in sentence_spans(text) if 40 < b - a < 160 and text[a].isalpha()]
    return seed.index.folder, real, sentences


def write_notes(folder: Path, passages: int, sentences: list[str]) -> None:
    for number in range(passages // SECTIONS):
        (file := folder / str(number // 500) / f"{number}.md").parent.mkdir(parents=True, exist_ok=True)
        sections = (f"## Part {part}\n\n{' '.join(random.sample(sentences, 4))}" for part in range(SECTIONS))
        file.write_text("\n\n".join(sections), encoding="utf-8")


def invent_vectors(parts: Parts, real: np.ndarray) -> None:
    generator = np.random.default_rng(0)
    while True:
        with writing(parts.index) as writer, parts.index.read() as db:
            # In the indexer's order. In any other, each batch would rewrite the signs of the whole index.
            waiting = "SELECT id, digest FROM unembedded CROSS JOIN passages ON id = passage ORDER BY rank, passage"
            rows = db.execute(f"{waiting} LIMIT 20000").fetchall()
            if not rows:
                return
            mixed = real[generator.integers(len(real), size=(3, len(rows)))].sum(axis=0)
            mixed += generator.normal(0, 0.04, mixed.shape)
            mixed /= np.linalg.norm(mixed, axis=1, keepdims=True)
            vectors = [(*row, vector_bytes(vector)) for row, vector in zip(rows, mixed, strict=True)]
            writer.put_vectors(get_meta(db, "embedder"), vectors)


def edit_milliseconds(parts: Parts, note: Path) -> float:
    """What the watcher does for one saved note, embedding included."""
    note.write_text(f"Edited at {time.time()}. " + " ".join(QUESTIONS[:6]), encoding="utf-8")
    started = time.perf_counter()
    assert parts.indexer.catch_up([note]).embedded == 1
    return 1000 * (time.perf_counter() - started)


def warm_at(home: Path) -> tuple[float, float, float]:
    return warm(sys.executable, HERE / "warm_questions.py", "conversation", env=home_at(home))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("vault", type=lambda name: Path(name).resolve())
    parser.add_argument("--sizes", type=int, nargs="+", default=[10_000, 100_000, 1_000_000])
    parser.add_argument("--keep", type=Path, help="build in this folder and leave it, for profiling")
    arguments = parser.parse_args()
    random.seed(0)
    seed_index, real, sentences = material_of(arguments.vault)
    with tempfile.TemporaryDirectory() as name:
        scratch = arguments.keep or Path(name).resolve()
        shutil.copytree(seed_index, scratch / "home/index")
        home, first, size = scratch / "home", scratch / "first", len(real)
        parts = Parts(Settings.load(home))
        parts.registry.add(arguments.vault)
        print("passages  read µs/passage  warm median ms  p95 ms  server MB  edit ms  cold ask s  times the first size")
        for wanted in arguments.sizes:
            write_notes(more := scratch / str(wanted), wanted - size, sentences)
            parts.registry.add(more)
            started = time.perf_counter()
            parts.indexer.catch_up()
            reading, size = 1e6 * (time.perf_counter() - started) / (wanted - size), wanted
            invent_vectors(parts, real)
            edit = statistics.median(edit_milliseconds(parts, more / "edited.md") for _ in range(9))
            cold = median_seconds([[*BRAIN, "ask", question] for question in QUESTIONS[:3]], home_at(home))
            if not first.exists():
                parts.close()  # Reading an open database's file would drop this process's locks on it.
                shutil.copytree(home, first)
                parts = Parts(Settings.load(home))
            rounds = [(warm_at(home), warm_at(first)[0]) for _ in range(ROUNDS)]
            median, p95, megabytes = sorted(figures for figures, _ in rounds)[ROUNDS // 2]
            ratios = ", ".join(f"{figures[0] / beside:.2f}" for figures, beside in rounds)
            figures = f"{reading:15.0f} {median:15.0f} {p95:7.0f} {megabytes:10.0f} {edit:8.0f} {cold:11.1f}"
            print(f"{size:9,} {figures}  {ratios}", flush=True)


if __name__ == "__main__":
    main()
