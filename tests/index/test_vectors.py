from contextlib import closing

import numpy as np
import pytest

from second_brain.index.conditions import EVERYTHING, Condition
from second_brain.index.scope import Scope
from second_brain.index.sqlite import vectors
from second_brain.index.sqlite.index_file import IndexFile
from second_brain.index.view import View

COUNT, SIZE, NEAREST = 4000, 300, 10


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    """An index of vectors that lie around 100 subjects, and those vectors."""
    dice = np.random.default_rng(0)
    matrix = dice.normal(size=(100, SIZE))[dice.integers(100, size=COUNT)] + dice.normal(size=(COUNT, SIZE))
    matrix = (matrix / np.linalg.norm(matrix, axis=1, keepdims=True)).astype(np.float16).astype(np.float32)
    with closing(IndexFile(tmp_path_factory.mktemp("index"))) as index:
        with index.write() as db:
            db.execute("INSERT INTO notes (id) VALUES (1)")
            db.executemany("INSERT INTO passages (id, note) VALUES (?, 1)", zip(range(COUNT)))
            db.executemany("INSERT INTO vectors VALUES (?, ?)", enumerate(map(vectors.vector_bytes, matrix)))
            for block in range(COUNT // vectors.SIGN_BLOCK + 1):
                vectors.write_signs(db, block)
        yield index, matrix


@pytest.mark.parametrize("aside_from", [0, COUNT * 2])
@pytest.mark.parametrize("every", [1, 3])
def test_the_nearest_are_those_of_an_exact_scan_though_few_vectors_are_read(stored, aside_from, every, monkeypatch):
    (index, matrix), read, read_vectors = stored, [], vectors.read_vectors
    monkeypatch.setattr(vectors, "_SCANNED_ASIDE_FROM", aside_from)
    monkeypatch.setattr(vectors, "_SCAN_STEP", 1500)
    monkeypatch.setattr(vectors, "read_vectors", lambda db, ids: read.append(len(ids)) or read_vectors(db, ids))
    condition = EVERYTHING if every == 1 else Condition(f"p.id % {every} = 0")
    with index.read() as db:
        for query in matrix[:5]:
            found = vectors.VectorSearch().start(db, View.read(db, Scope()), query.copy, condition, NEAREST)()
            assert set(found) == set(every * np.argsort(-(matrix[::every] @ query))[:NEAREST])
    assert max(read) < vectors.SHORTEST_SHORTLIST / 2
