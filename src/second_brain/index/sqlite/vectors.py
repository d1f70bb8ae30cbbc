"""Nearest vectors: a scan of one bit a dimension picks a shortlist, and the stored vectors rank it."""

import json
import sqlite3
import threading
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from second_brain.index.conditions import Condition
from second_brain.index.tables import get_meta
from second_brain.index.view import View

# Signs are stored for this many passages a row, so an edit rewrites little and loading is quick.
SIGN_BLOCK = 256
# benchmarks/vector_recall.py holds these against an exact scan.
SHORTEST_SHORTLIST = 700
LONGEST_SHORTLIST = 3000
_SHORTLIST_SHARE = 0.025
_SCAN_STEP = 32_768
_FAR = 4096
Floats = NDArray[np.float32]


def vector_bytes(vector: Floats) -> bytes:
    return vector.astype("<f2").tobytes()


def _matrix(blobs: Sequence[bytes]) -> NDArray[np.float16]:
    return np.frombuffer(b"".join(blobs), "<f2").reshape(len(blobs), -1)


def _signs(vectors: NDArray[np.floating]) -> NDArray[np.uint64]:
    bits = np.packbits(np.signbit(vectors), axis=1)
    return np.pad(bits, ((0, 0), (0, -bits.shape[1] % 8))).view(np.uint64)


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

    def nearest(self, db: sqlite3.Connection, view: View, query: Floats, condition: Condition, limit: int) -> list[int]:
        distances = self._distances(db, query)
        distances[view.hidden[view.hidden < len(distances)]] = _FAR
        share = int(view.totals.passages * _SHORTLIST_SHARE)
        size = max(2 * limit, min(max(share, SHORTEST_SHORTLIST), LONGEST_SHORTLIST))
        shortlist = _smallest(distances, size)
        if condition != view.visible:
            # Most conditions exclude little, and then testing the shortlist is enough.
            allowed = _allowed(db, condition, shortlist)
            if len(allowed) < 0.75 * len(shortlist):
                ids = np.array([i for i in _allowed(db, condition, None) if i < len(distances)], np.int64)
                allowed = ids[_smallest(distances[ids], size)].tolist()
            shortlist = allowed
        found, vectors = read_vectors(db, shortlist)
        return [found[at] for at in np.argsort(-(vectors @ query), kind="stable")[:limit]] if found else []

    def _distances(self, db: sqlite3.Connection, query: Floats) -> NDArray[np.uint16]:
        signs = _signs(query[None])[0]
        with self._lock:
            self._catch_up(db, len(signs))
            bits, distances = self._bits, np.where(self._present, np.uint16(0), np.uint16(_FAR))
        # In steps that stay in the processor's cache.
        for start in range(0, len(distances), _SCAN_STEP):
            part = distances[start : start + _SCAN_STEP]
            for word, sign in zip(bits, signs, strict=True):
                part += np.bitwise_count(word[start : start + len(part)] ^ sign)
        return distances

    def _catch_up(self, db: sqlite3.Connection, words: int) -> None:
        stamp = (get_meta(db, "identity"), get_meta(db, "embedder"))
        if stamp != self._stamp:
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
            self._bits[:, places] = np.frombuffer(bits, np.uint64).reshape(len(places), words).T
            self._version = max(self._version, version)


def _smallest(distances: NDArray[np.uint16], count: int) -> list[int]:
    """Places of the smallest distances. Ties all count, so the order of indexing does not matter."""
    limit = int(np.partition(distances, count)[count]) if len(distances) > count else _FAR
    places = np.flatnonzero(distances <= min(limit, _FAR - 1))
    return list(places[np.argsort(distances[places], kind="stable")[: 3 * count]].tolist())


def _allowed(db: sqlite3.Connection, condition: Condition, among: list[int] | None) -> list[int]:
    tables, values = "passages p JOIN notes n ON n.id = p.note", condition.values
    if among is not None:
        tables = "json_each(?) CROSS JOIN passages p ON p.id = value CROSS JOIN notes n ON n.id = p.note"
        values = (json.dumps(among), *values)
    return [row[0] for row in db.execute(f"SELECT p.id FROM {tables} WHERE {condition.sql}", values)]
