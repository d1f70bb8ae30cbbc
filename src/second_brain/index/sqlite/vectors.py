"""Nearest vectors: a scan of the signs picks a shortlist, weighing them narrows it, and stored vectors rank it."""

import json
import sqlite3
import threading
from bisect import bisect_right
from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from second_brain.index.conditions import Condition
from second_brain.index.tables import get_meta
from second_brain.index.view import View
from second_brain.threads import in_background

# Signs are stored for this many passages a row, so an edit rewrites little and loading is quick.
SIGN_BLOCK = 256
# benchmarks/vector_recall.py holds these against an exact scan.
SHORTEST_SHORTLIST = 700
LONGEST_SHORTLIST = 3000
_SHORTLIST_SHARE = 0.025
FINALISTS = 250
_FINALIST_SHARE = 0.2
_WEIGHT_STEPS = 4096
_SCAN_STEP = 16_384
_SCANNED_ASIDE_FROM = 50_000
_FAR = 4096
Floats = NDArray[np.float32]
Distances = NDArray[np.uint16]
Ids = NDArray[np.int64]


def vector_bytes(vector: Floats) -> bytes:
    return vector.astype("<f2").tobytes()


def _matrix(blobs: Sequence[bytes]) -> NDArray[np.float16]:
    return np.frombuffer(b"".join(blobs), "<f2").reshape(len(blobs), -1)


def _signs(vectors: NDArray[np.floating]) -> NDArray[np.uint64]:
    bits = np.packbits(np.signbit(vectors), axis=1)
    return np.hstack([bits, np.zeros((len(bits), -bits.shape[1] % 8), np.uint8)]).view(np.uint64)


def _block_of_signs(db: sqlite3.Connection, block: int) -> tuple[bytes, bytes]:
    limits = (block * SIGN_BLOCK, (block + 1) * SIGN_BLOCK)
    rows = db.execute("SELECT * FROM vectors WHERE passage >= ? AND passage < ?", limits).fetchall()
    ids = bytes(row["passage"] % SIGN_BLOCK for row in rows)
    return ids, _signs(_matrix([row["vector"] for row in rows])).tobytes() if rows else b""


def write_signs(db: sqlite3.Connection, block: int) -> None:
    version = "(SELECT value FROM meta WHERE key = 'version')"
    db.execute(f"REPLACE INTO signs VALUES (?, {version}, ?, ?)", (block, *_block_of_signs(db, block)))


def vectors_are_consistent(db: sqlite3.Connection) -> bool:
    """Whether all have one size, each passage has one or waits for one, and the signs are theirs."""
    sizes, stored = db.execute("SELECT count(DISTINCT length(vector)), count(*) FROM vectors").fetchone()
    due = db.execute("SELECT (SELECT count(*) FROM passages) - (SELECT count(*) FROM unembedded)").fetchone()[0]
    blocks = db.execute("SELECT block, ids, bits FROM signs").fetchall()
    return sizes <= 1 and stored == due and all((ids, bits) == _block_of_signs(db, at) for at, ids, bits in blocks)


def read_vectors(db: sqlite3.Connection, ids: Sequence[int]) -> tuple[list[int], Floats]:
    """The ids that have a vector, and those vectors."""
    wanted = "SELECT passage, vector FROM json_each(?) CROSS JOIN vectors ON passage = value"
    rows = db.execute(wanted, (json.dumps(sorted(ids)),)).fetchall()
    matrix = _matrix([row[1] for row in rows]) if rows else np.zeros((0, 0))
    return [row[0] for row in rows], matrix.astype(np.float32)


class VectorSearch:
    """Holds the signs in memory, and reads again only the blocks that changed."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._stamp: tuple[str | None, str | None] | None = None
        self._version = -1
        self._bits: NDArray[np.uint64] = np.zeros((0, 0), np.uint64)
        self._present: NDArray[np.bool_] = np.zeros(0, bool)

    def start(
        self, db: sqlite3.Connection, view: View, vector: Callable[[], Floats], condition: Condition, limit: int
    ) -> Callable[[], list[int]]:
        """A long scan runs on another thread, which never touches `db`. What it gives finishes the search."""
        with self._lock:
            self._catch_up(db)
            bits, present = self._bits, self._present.copy()
        present[view.hidden[view.hidden < len(present)]] = False
        share = int(view.totals.passages * _SHORTLIST_SHARE)
        size = max(2 * limit, min(max(share, SHORTEST_SHORTLIST), LONGEST_SHORTLIST))

        def scan() -> tuple[Distances, Ids]:
            distances = _distances(bits, present, vector())
            return distances, _smallest(distances, size)

        scanned = in_background(scan).result if len(present) > _SCANNED_ASIDE_FROM else scan

        def finish() -> list[int]:
            (distances, shortlist), query = scanned(), vector()
            if condition != view.visible:
                # Most conditions exclude little, and then testing the shortlist is enough.
                allowed = _allowed(db, condition, shortlist)
                if len(allowed) < 0.75 * len(shortlist):
                    ids = _allowed(db, condition, None)
                    ids = ids[ids < len(distances)]
                    allowed = ids[_smallest(distances[ids], size)]
                shortlist = allowed
            finalists = _best_by_signs(bits, shortlist, query, max(4 * limit, int(size * _FINALIST_SHARE), FINALISTS))
            found, vectors = read_vectors(db, finalists.tolist())
            return [found[at] for at in np.argsort(-(vectors @ query), kind="stable")[:limit]] if found else []

        return finish

    def _catch_up(self, db: sqlite3.Connection) -> None:
        stamp = (get_meta(db, "identity"), get_meta(db, "embedder"))
        if stamp != self._stamp:
            words = _signs(_matrix(db.execute("SELECT vector FROM vectors LIMIT 1").fetchone())).shape[1]
            self._stamp, self._version = stamp, -1
            self._bits, self._present = np.zeros((words, 0), np.uint64), np.zeros(0, bool)
        blocks = db.execute("SELECT coalesce(max(block) + 1, 0) FROM signs").fetchone()[0]
        if (lacking := blocks * SIGN_BLOCK - len(self._present)) > 0:
            self._present = np.pad(self._present, (0, lacking))
        if (lacking := len(self._present) - self._bits.shape[1]) > 0:
            self._bits = np.pad(self._bits, ((0, 0), (0, lacking + len(self._present) // 8)))
        for block, version, ids, bits in db.execute("SELECT * FROM signs WHERE version > ?", (self._version,)):
            first = block * SIGN_BLOCK
            places = np.frombuffer(ids, np.uint8).astype(np.int64) + first
            self._present[first : first + SIGN_BLOCK] = False
            self._present[places] = True
            self._bits[:, places] = np.frombuffer(bits, np.uint64).reshape(len(places), len(self._bits)).T
            self._version = max(self._version, version)


def _distances(bits: NDArray[np.uint64], present: NDArray[np.bool_], query: Floats) -> Distances:
    """How many of each passage's signs differ, in the query's larger dimensions: the other half is mostly noise."""
    is_large = np.abs(query) >= np.sort(np.abs(query))[len(query) // 2]
    signs, larger = _signs(np.stack([query, np.where(is_large, -1, 1)]))[:, :, None]
    distances = np.where(present, np.uint16(0), np.uint16(_FAR))
    # In steps that stay in the processor's cache.
    for start in range(0, len(distances), _SCAN_STEP):
        part = distances[start : start + _SCAN_STEP]
        differing = bits[:, start : start + len(part)] ^ signs
        differing &= larger
        part += np.bitwise_count(differing).sum(axis=0, dtype=np.uint16)
    return distances


def _smallest(distances: Distances, count: int) -> Ids:
    """Places of the smallest distances. Ties all count, so the order of indexing does not matter."""
    # With so few distinct values, counting a dozen times is much quicker than partitioning once.
    limit = bisect_right(range(_FAR - 1), count, key=lambda limit: int(np.count_nonzero(distances <= limit)))
    places = np.flatnonzero(distances <= limit)
    return places[np.argsort(distances[places], kind="stable")[: 3 * count]]


def _best_by_signs(bits: NDArray[np.uint64], ids: Ids, query: Floats, count: int) -> Ids:
    """Each sign now weighs what the query has in its dimension. Here too, ties all count."""
    if len(ids) <= count:
        return ids
    negative = np.unpackbits(np.ascontiguousarray(bits[:, ids].T).view(np.uint8), axis=1, count=len(query))
    # Whole numbers add up to the same in any order.
    against = np.einsum("ij,j->i", negative, np.round(query * _WEIGHT_STEPS))
    return ids[np.flatnonzero(against <= np.partition(against, count)[count])]


def _allowed(db: sqlite3.Connection, condition: Condition, among: Ids | None) -> Ids:
    tables, values = "passages p JOIN notes n ON n.id = p.note", condition.values
    if among is not None:
        tables = "json_each(?) CROSS JOIN passages p ON p.id = value CROSS JOIN notes n ON n.id = p.note"
        values = (json.dumps(among.tolist()), *values)
    rows = db.execute(f"SELECT p.id FROM {tables} WHERE {condition.sql}", values)
    return np.array([row[0] for row in rows], np.int64)
