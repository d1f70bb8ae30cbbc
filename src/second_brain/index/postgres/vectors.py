"""A space's vectors: half precision, all of one embedder, under an HNSW index."""

import struct
from collections.abc import Mapping

import numpy as np

from second_brain.encoders.network import Floats
from second_brain.index.conditions import EVERYTHING, Condition
from second_brain.index.postgres.space import Space, SpaceTables
from second_brain.index.tables import get_meta
from second_brain.index.view import View

_NARROWEST_SEARCH = 200
_WIDEST_SEARCH = 1000
# Hidden notes shape the graph, and so what it overlooks. A limited caller does without it while that is quick.
_MOST_SEARCHED_EXACTLY = 50_000
# The graph is built many times faster while it fits in memory. This holds about 300,000 vectors.
_BUILD_MEMORY = "512MB"


def from_halfvec(sent: bytes) -> Floats:
    """pgvector's binary format is the size, two spare bytes, and big-endian halves."""
    return np.frombuffer(sent, ">f2", offset=4).astype(np.float32)


def _halfvec(vector: Floats) -> bytes:
    return struct.pack(">HH", len(vector), 0) + vector.astype(">f2").tobytes()


def nearest(db: SpaceTables, view: View, vector: Floats, condition: Condition, limit: int) -> list[int]:
    # Without an iterative scan, HNSW gives too few rows under a filter.
    db.execute(
        "SELECT set_config('hnsw.iterative_scan', 'relaxed_order', true), set_config('hnsw.ef_search', ?, true)",
        (str(min(max(2 * limit, _NARROWEST_SEARCH), _WIDEST_SEARCH)),),
    )
    joins = "JOIN passages p ON p.id = passage JOIN notes n ON n.id = p.note" if condition != EVERYTHING else ""

    def by(distance: str) -> list[int]:
        query = f"SELECT passage FROM vectors {joins} WHERE {condition.sql} ORDER BY {distance} LIMIT ?"
        return [passage for (passage,) in db.execute(query, (*condition.values, str(vector.tolist()), limit))]

    exact = view.visible != EVERYTHING and view.totals.passages <= _MOST_SEARCHED_EXACTLY
    found = [] if exact else by("vector <#> ?::halfvec")
    # Even an iterative scan gives up in the end. Adding zero makes the search exact.
    return found if len(found) == limit else by("(vector <#> ?::halfvec) + 0, passage")


def read_vectors(db: SpaceTables, ids: list[int]) -> dict[int, Floats]:
    rows = db.execute("SELECT passage, halfvec_send(vector) FROM vectors WHERE passage = ANY(?)", (ids,))
    return {passage: from_halfvec(sent) for passage, sent in rows}


def put_vectors(db: SpaceTables, embedder: str | None, vectors: Mapping[int, Floats]) -> int:
    """Store those that are still waited for, unless the space has another embedder."""
    if not vectors or get_meta(db, "embedder") != embedder:
        return 0
    if get_meta(db, "dimensions") != (size := str(len(next(iter(vectors.values()))))):
        db.execute(f"ALTER TABLE vectors ALTER vector TYPE halfvec({size})")
        db.set_meta("dimensions", size)
    due = db.execute("DELETE FROM unembedded WHERE passage = ANY(?) RETURNING passage", (list(vectors),)).fetchall()
    db.copy("vectors", ((passage, _halfvec(vectors[passage])) for (passage,) in due), binary=["int8", "bytea"])
    return len(due)


def use_embedder(db: SpaceTables, embedder: str) -> None:
    """Vectors of two models mean nothing to each other, so all the old ones go."""
    db.execute("INSERT INTO unembedded SELECT passage FROM vectors")
    db.execute("TRUNCATE vectors")
    db.execute("DROP INDEX IF EXISTS vectors_by_meaning")
    db.execute("UPDATE machines SET stamp = ''")
    db.set_meta("embedder", embedder)


def build_graph(space: Space) -> None:
    """Made after the first vectors are in, since building at once is far quicker than adding one by one."""
    lacking = "SELECT to_regclass('vectors_by_meaning') IS NULL AND EXISTS (SELECT FROM vectors)"
    with space.read() as db:
        if not db.execute(lacking).fetchone()[0]:
            return
    with space.write() as db:
        # A parallel build takes that memory from /dev/shm, of which containers have little.
        db.execute(f"SET LOCAL maintenance_work_mem = '{_BUILD_MEMORY}'")
        db.execute("SET LOCAL max_parallel_maintenance_workers = 0")
        db.execute("CREATE INDEX IF NOT EXISTS vectors_by_meaning ON vectors USING hnsw (vector halfvec_ip_ops)")
        db.execute("ANALYZE vectors")
