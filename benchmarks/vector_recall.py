"""Hold the quantised vector search against an exact scan, on real vectors.

python benchmarks/vector_recall.py scifact.json til/ garden/
"""

import sys
from pathlib import Path

import numpy as np
from workbench import load_set, parts_for

from second_brain.index.conditions import EVERYTHING
from second_brain.index.scope import Scope
from second_brain.index.sqlite.vectors import VectorSearch, read_vectors
from second_brain.index.view import View

NEAREST = 20

for question_set in (load_set(Path(name)) for name in sys.argv[1:]):
    parts, search, shares = parts_for(question_set), VectorSearch(), []
    with parts.index.read() as db:
        ids, vectors = read_vectors(db, [row[0] for row in db.execute("SELECT passage FROM vectors")])
        for question in question_set.sample(300):
            query = parts.embedders.for_language("english").embed_query(question.query)
            exact = {ids[at] for at in np.argsort(-(vectors @ query))[:NEAREST]}
            found = search.start(db, View.read(db, Scope()), query.copy, EVERYTHING, NEAREST)()
            shares.append(len(exact.intersection(found)) / NEAREST)
    print(f"{question_set.name}: {len(ids):,} vectors, recall@{NEAREST} {np.mean(shares):.3f}")
