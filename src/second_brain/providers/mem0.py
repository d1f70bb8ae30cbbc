"""Memories kept in mem0, searched and added to through its own library."""

import hashlib
import threading
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from datetime import date, datetime
from typing import Annotated, Any, Self
from urllib.parse import quote

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, model_validator

from second_brain.errors import SettingsError
from second_brain.index.embedders import EmbedderChoice
from second_brain.providers.memories import (
    MOST_SCANNED,
    MemoryScorer,
    absolute,
    import_quietly,
    is_within,
    listing,
    needs_files,
    plain_failures,
    read_table,
)
from second_brain.providers.protocol import Hit, SearchQuery, SearchResult

NAME = "mem0"
# mem0 builds a client for a chat model and for an embedder on opening, even when neither will be called.
_NEVER_CALLED = {"provider": "openai", "config": {"api_key": "unused"}}
_Record = dict[str, Any]


class _Part(BaseModel):
    model_config = ConfigDict(extra="forbid")

    provider: str
    config: dict[str, Any] = Field(default_factory=dict)

    @model_validator(mode="after")
    def _path_is_absolute(self) -> Self:
        if self.config.get("path"):
            self.config["path"] = absolute(str(self.config["path"]))
        return self


class _Table(BaseModel):
    """mem0's own configuration, and whose memories to search."""

    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)

    user_id: str | None = None
    agent_id: str | None = None
    run_id: str | None = None
    vector_store: _Part
    embedder: _Part | None = None
    reranker: _Part | None = None
    history_db_path: Annotated[str, AfterValidator(absolute)] | None = None

    @property
    def owner(self) -> dict[str, str]:
        return {key: value for key in ("user_id", "agent_id", "run_id") if (value := getattr(self, key))}

    @model_validator(mode="after")
    def _has_an_owner(self) -> Self:
        if not self.owner:
            raise ValueError("set user_id, agent_id or run_id, to say whose memories these are")
        return self


class _LocalEmbedder:
    """Our embedder, as mem0 calls one."""

    def __init__(self, scorer: MemoryScorer) -> None:
        self._scorer = scorer

    def embed(self, text: str, memory_action: str | None = None) -> list[float]:
        return self._scorer.stored_vector(NAME, text, is_query=memory_action == "search")

    def embed_batch(self, texts: list[str], memory_action: str = "add") -> list[list[float]]:
        return [self.embed(text, memory_action) for text in texts]


class Mem0Provider:
    """Nothing is checked or opened before the first call. A call that fails raises a `BrainError`."""

    name = NAME

    def __init__(self, table: Mapping[str, Any], embedders: EmbedderChoice) -> None:
        self._table = table
        self._scorer = MemoryScorer(embedders)
        self._memory: Any = None
        self._lock = threading.Lock()

    def search(self, query: SearchQuery) -> SearchResult:
        if needs_files(query.filters):
            return self._scorer.result(query, [])
        with self._opened() as (memory, owner):
            if query.text.strip():
                hits, ranked = _search(memory, owner, query)
            else:
                records = memory.get_all(filters=owner, top_k=MOST_SCANNED)["results"]
                hits, ranked = listing([_hit(record) for record in records], query), False
        result = self._scorer.result(query, hits)
        result.ranked = ranked
        return result

    def remember(self, text: str, title: str | None, *, generated: bool) -> str:
        """Store the text word for word, once, and return its uri."""
        digest = hashlib.md5(text.encode(), usedforsecurity=False).hexdigest()
        metadata = {"generated": generated} | ({"title": title} if title else {})
        with self._opened() as (memory, owner):
            known = memory.get_all(filters=owner | {"hash": digest})["results"]
            saved = [record for record in known if record["memory"] == text]
            saved = saved or memory.add(text, **owner, metadata=metadata, infer=False)["results"]
        return f"{NAME}:{quote(str(saved[0]['id']))}"

    def close(self) -> None:
        memory, self._memory = self._memory, None
        if memory is not None:
            memory.close()

    @contextmanager
    def _opened(self) -> Iterator[tuple[Any, dict[str, str]]]:
        table = read_table(_Table, NAME, self._table)
        with self._lock, plain_failures(NAME):
            is_new = self._memory is None
            memory = self._memory = self._memory or self._open(table)
            store = memory.vector_store
            if not getattr(store, "is_local", False):
                yield memory, table.owner
                return
            # Qdrant's files admit one program at a time, so they are held only for the length of a call.
            if not is_new:
                store.client = type(store.client)(path=memory.config.vector_store.config.path)
                memory._entity_store = None
            with closing(store.client):
                yield memory, table.owner

    def _open(self, table: _Table) -> Any:
        import_quietly("mem0", NAME)
        from mem0 import Memory
        from mem0.configs.base import MemoryConfig

        given = table.model_dump(exclude_none=True, exclude=set(table.owner))
        config = read_table(MemoryConfig, NAME, {"llm": _NEVER_CALLED, "embedder": _NEVER_CALLED} | given)
        local = None if table.embedder else _LocalEmbedder(self._scorer)
        if local and hasattr(config.vector_store.config, "embedding_model_dims"):
            config.vector_store.config.embedding_model_dims = len(local.embed(NAME))
        try:
            memory = Memory(config)
        except ImportError:
            raise SettingsError("A store, embedder or reranker under [mem0] needs a package that is missing.") from None
        memory.embedding_model = local or memory.embedding_model
        return memory


def _search(memory: Any, owner: dict[str, str], query: SearchQuery) -> tuple[list[Hit], bool]:
    """The hits, and whether mem0's reranker put them in order."""
    sifted = query.period or (query.filters and query.filters._limits_anything())

    def find(text: str, limit: int) -> list[_Record]:
        found = memory.search(text, filters=owner, top_k=MOST_SCANNED if sifted else limit, threshold=0)["results"]
        within = [record for record in found if is_within(_hit(record), query.filters)]
        period = query.period
        during = [r for r in within[limit:] if period and (day := _day(r)) and not period.days_after(day)]
        return within[:limit] + during[: limit // 2]

    records = find(query.text, query.limit)
    if query.context:
        records += find(f"{query.context} {query.text}", query.limit // 2 or 1)
    records = list({record["id"]: record for record in records}.values())
    reranked = _reranked(memory, query.text, records)
    return [_hit(record) for record in reranked or records], bool(reranked)


def _reranked(memory: Any, text: str, records: list[_Record]) -> list[_Record]:
    """Empty unless it worked. Asked apart from the search, so that it is paid for once, and after the filters."""
    if not (memory.reranker and records):
        return []
    try:
        reranked: list[_Record] = memory.reranker.rerank(text, records, len(records))
    except Exception:
        return []
    # When their service fails, mem0's rerankers give every memory the same score.
    return reranked if len(reranked) == 1 or len({r.get("rerank_score") for r in reranked}) > 1 else []


def _hit(record: _Record) -> Hit:
    metadata = record.get("metadata") or {}
    return Hit(
        id=str(record["id"]),
        provider=NAME,
        text=record["memory"],
        title=str(metadata.get("title") or "mem0"),
        date=_day(record),
        generated=metadata.get("generated") is True or record.get("role") == "assistant",
    )


def _day(record: _Record) -> date | None:
    try:
        return datetime.fromisoformat(record.get("updated_at") or record.get("created_at") or "").astimezone().date()
    except ValueError:
        return None
