"""Embeds passages that wait in Postgres. It needs no files, so any machine can do it."""

from typing import TYPE_CHECKING

from second_brain.errors import ModelUnavailableError
from second_brain.index.embedders import EmbedderChoice
from second_brain.index.postgres.space import Space
from second_brain.index.postgres.vectors import build_graph, put_vectors
from second_brain.index.prepared import embedding_texts
from second_brain.index.tables import get_meta
from second_brain.index.view import Totals

if TYPE_CHECKING:
    from second_brain.storage.postgres.database import Postgres

_WAITING = "unembedded JOIN passages p ON p.id = passage JOIN notes n ON n.id = p.note"


def waiting_batches(postgres: "Postgres", size: int, embedders: EmbedderChoice | None = None) -> list[list[int]]:
    """The passages that lack a vector, oldest first. An id is never used again for another text.

    With `embedders`, only those that may be given to the chosen one.
    """
    with Space(postgres).read() as db:
        if get_meta(db, "embedder") is None:
            return []
        rows = db.execute(f"SELECT passage, n.private FROM {_WAITING} ORDER BY passage").fetchall()
        embedder = embedders.for_language(Totals.read(db).language) if embedders else None
    withheld = embedder and any(private for _, private in rows) and embedder.remote
    ids = [passage for passage, private in rows if not (private and withheld)]
    return [ids[start : start + size] for start in range(0, len(ids), size)]


def embed_batch(postgres: "Postgres", embedders: EmbedderChoice, ids: list[int]) -> int:
    """Embed those of the passages that still wait, and give how many were stored. Safe to repeat.

    Raises:
        ModelUnavailableError: this machine lacks the space's embedder, or is set to another.
    """
    space = Space(postgres)
    with space.read() as db:
        identity, language = get_meta(db, "embedder"), Totals.read(db).language
        rows = db.execute(
            f"""SELECT p.id, p.heading, p.context, p.text, coalesce(p.entry, n.own_title) AS own_title, n.private
            FROM {_WAITING} WHERE passage = ANY(?)""",
            (ids,),
        ).fetchall()
    if not rows:
        return 0
    embedder = embedders.for_language(language)
    # Only once it has the model's files does a machine know the whole identity.
    if embedder and (identity or "").startswith(embedder.weights):
        embedder.load()
    if embedder is None or embedder.identity != identity:
        raise ModelUnavailableError(f"this space is embedded with {identity}, and the embedder setting is another")
    if embedder.remote and not (rows := [row for row in rows if not row["private"]]):
        return 0
    texts = embedding_texts(rows)
    vectors = dict(zip((row["id"] for row in rows), embedder.embed_passages(texts), strict=True))
    with space.write() as db:
        stored = put_vectors(db, identity, vectors)
    build_graph(space)
    return stored
