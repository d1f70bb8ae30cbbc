"""Facts kept in a Graphiti graph, searched and added to through its own library."""

import asyncio
import importlib
import threading
import uuid
from collections.abc import Awaitable, Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime, time
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self, TypeVar

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, model_validator

from second_brain.errors import SettingsError
from second_brain.index.embedders import EmbedderChoice
from second_brain.language.dates import spoken_date
from second_brain.providers.memories import (
    MOST_SCANNED,
    MemoryScorer,
    absolute,
    import_quietly,
    is_worded_as_asked,
    listing,
    needs_files,
    plain_failures,
    read_table,
)
from second_brain.providers.protocol import Hit, SearchQuery, SearchResult

if TYPE_CHECKING:
    from graphiti_core.driver.driver import GraphDriver
    from graphiti_core.edges import EntityEdge
    from graphiti_core.search.search_filters import SearchFilters

NAME = "graphiti"
_EMBEDDER_CLASSES = {"openai": "OpenAIEmbedder", "gemini": "GeminiEmbedder", "voyage": "VoyageAIEmbedder"}
_EARLIEST, _LATEST = date(1000, 1, 1), date(9000, 1, 1)
_Value = TypeVar("_Value")


class _EmbedderTable(BaseModel):
    model_config = ConfigDict(extra="forbid")

    provider: Literal["openai", "gemini", "voyage"]
    embedding_model: str | None = None
    embedding_dim: int | None = Field(None, ge=1)
    api_key: str | None = None
    base_url: str | None = None


class _Table(BaseModel):
    model_config = ConfigDict(extra="forbid")

    group_ids: list[Annotated[str, Field(pattern="^[A-Za-z0-9_-]*$")]] = Field(min_length=1)
    path: Annotated[str, AfterValidator(absolute)] | None = None
    uri: str | None = None
    user: str | None = None
    password: str | None = None
    database: str = "neo4j"
    embedder: _EmbedderTable | None = None

    @model_validator(mode="after")
    def _names_one_database(self) -> Self:
        if bool(self.path) == bool(self.uri):
            raise ValueError("set either uri, for Neo4j, or path, for Kuzu")
        return self


@dataclass(frozen=True)
class _Span:
    """The time that a question is about."""

    start: datetime
    end: datetime

    @classmethod
    def of(cls, query: SearchQuery) -> "_Span":
        now, period, filters = datetime.now(UTC), query.period, query.filters
        firsts, lasts = ([filters.since], [filters.until]) if filters else ([], [])
        if period and period.any_year:
            # "In March" is the last March or the next, so facts count from the last one on.
            year = now.year - (period.start.month > now.month)
            firsts.append(date(year, period.start.month, 1))
        elif period:
            firsts.append(max(period.start, _EARLIEST))
            lasts.append(None if period.end == date.max else period.end)
        first, last = max(filter(None, firsts), default=None), min(filter(None, lasts), default=None)
        if not (first or last):
            return cls(now, now)
        start = _moment(first or _EARLIEST, time.min)
        return cls(start, _moment(last, time.max) if last else max(now, start))

    def saw(self, edge: "EntityEdge") -> bool:
        """Whether the fact held at some moment of it."""
        began, ended = _aware(edge.valid_at), _ended(edge)
        return self.start <= self.end and (not began or began <= self.end) and (not ended or ended > self.start)

    def as_filters(self) -> "SearchFilters":
        from graphiti_core.search.search_filters import ComparisonOperator, DateFilter, SearchFilters

        def unset_or(operator: str, moment: datetime) -> list[list[DateFilter]]:
            unset = DateFilter(comparison_operator=ComparisonOperator.is_null)
            return [[unset], [DateFilter(date=moment, comparison_operator=ComparisonOperator(operator))]]

        return SearchFilters(valid_at=unset_or("<=", self.end), invalid_at=unset_or(">", self.start))


class GraphitiProvider:
    """The graph is open only during a call, since Kuzu admits one program at a time. Failures are `BrainError`s."""

    name = NAME

    def __init__(self, table: Mapping[str, Any], embedders: EmbedderChoice) -> None:
        self._table = table
        self._scorer = MemoryScorer(embedders)
        self._lock = threading.Lock()

    def search(self, query: SearchQuery) -> SearchResult:
        if needs_files(query.filters):
            return self._scorer.result(query, [])
        find = self._find if query.text.strip() else _list
        hits = self._run(lambda driver, table: find(driver, table, query))
        hits = [hit for hit in hits if is_worded_as_asked(hit, query.filters)]
        if query.period and not query.period.any_year:
            # These facts held then, though they do not say so, and recall looks for the question's words.
            hits = [replace(hit, context=f"{query.period.spoken()}:") for hit in hits]
        return self._scorer.result(query, hits)

    def remember(self, text: str, title: str | None, *, generated: bool) -> str:
        """Store the text word for word, once, as a fact of the first group, and return its uri."""
        return self._run(lambda driver, table: self._save(driver, table, text, title, generated))

    def close(self) -> None:
        """Nothing stays open between calls."""

    def _run(self, work: "Callable[[GraphDriver, _Table], Awaitable[_Value]]") -> _Value:
        table = read_table(_Table, NAME, self._table)

        async def work_and_close(driver: Any) -> _Value:
            try:
                if table.uri:
                    # A query would go on retrying for half a minute.
                    await driver.client.verify_connectivity()
                return await work(driver, table)
            finally:
                await driver.close()
                if table.path:
                    driver.client.close()
                    driver.db.close()

        # A thread of its own, because the caller's may already be running an event loop.
        with self._lock, plain_failures(NAME), ThreadPoolExecutor(1) as thread:
            return thread.submit(lambda: asyncio.run(work_and_close(_connect(table)))).result()

    async def _embed(self, table: _Table, text: str, *, is_query: bool = False) -> list[float]:
        if table.embedder is None:
            return self._scorer.stored_vector(NAME, text, is_query=is_query)
        provider, options = table.embedder.provider, table.embedder.model_dump(exclude={"provider"}, exclude_none=True)
        try:
            module = importlib.import_module(f"graphiti_core.embedder.{provider}")
        except ImportError:
            raise SettingsError(f"The package for Graphiti's {provider} embedder is not installed.") from None
        name = _EMBEDDER_CLASSES[provider]
        embedder = getattr(module, name)(getattr(module, f"{name}Config")(**options))
        try:
            return list(await embedder.create(input_data=[text.replace("\n", " ")]))
        finally:
            if provider == "openai":
                await embedder.client.close()

    async def _find(self, driver: "GraphDriver", table: _Table, query: SearchQuery) -> list[Hit]:
        from graphiti_core.search.search_utils import edge_fulltext_search, edge_similarity_search

        span, groups = _Span.of(query), table.group_ids
        filters, edges = span.as_filters(), []
        for text in [query.text, *([f"{query.context} {query.text}"] if query.context else [])]:
            vector = await self._embed(table, text, is_query=True)
            edges += await edge_similarity_search(driver, vector, None, None, filters, groups, query.limit, -1)
        # Graphiti builds no full-text index in Kuzu, and its full-text query cannot name the unnamed group.
        if table.uri:
            edges += await edge_fulltext_search(
                driver, query.text, filters, groups if all(groups) else None, query.limit
            )
        held = {edge.uuid: edge for edge in edges if edge.group_id in groups and span.saw(edge)}
        return [_hit(edge, span.start if query.period else None) for edge in held.values()]

    async def _save(self, driver: "GraphDriver", table: _Table, text: str, title: str | None, generated: bool) -> str:
        """Graphiti's own ways in ask a chat model for entities, so the nodes and the edge are saved directly."""
        from graphiti_core.edges import EntityEdge
        from graphiti_core.nodes import EntityNode

        group, now = table.group_ids[0], datetime.now(UTC)

        def identity(kind: str, words: str) -> str:
            return str(uuid.uuid5(uuid.NAMESPACE_URL, f"second-brain:{group}:{kind}:{words}"))

        fact_vector = await self._embed(table, text)
        # A graph filled by another embedder fails this search, before a vector that does not fit can spoil it.
        await self._find(driver, table, SearchQuery(text[:200], 1))
        ends = {identity("source", ""): "Second Brain", identity("subject", text): title or text[:80]}
        for key, name in ends.items():
            vector = await self._embed(table, name)
            await EntityNode(uuid=key, name=name, group_id=group, name_embedding=vector).save(driver)
        source, subject = ends
        edge = EntityEdge(
            uuid=identity("fact", text),
            group_id=group,
            source_node_uuid=source,
            target_node_uuid=subject,
            name="REMEMBERS",
            fact=text,
            fact_embedding=fact_vector,
            created_at=now,
            valid_at=now,
            attributes={"title": title or "", "generated": generated},
        )
        await edge.save(driver)
        return f"{NAME}:{edge.uuid}"


def _connect(table: _Table) -> "GraphDriver":
    import_quietly("graphiti_core", NAME)
    if table.path:
        import_quietly("kuzu", NAME)
        from graphiti_core.driver.kuzu_driver import KuzuDriver

        return KuzuDriver(table.path)
    import_quietly("neo4j", NAME)
    from graphiti_core.driver.neo4j_driver import Neo4jDriver

    # Made outside an event loop, it leaves the graph's indexes as they are.
    return Neo4jDriver(table.uri or "", table.user, table.password, table.database)


async def _list(driver: "GraphDriver", table: _Table, query: SearchQuery) -> list[Hit]:
    from graphiti_core.edges import EntityEdge
    from graphiti_core.errors import GroupsEdgesNotFoundError

    try:
        edges = await EntityEdge.get_by_group_ids(driver, table.group_ids, MOST_SCANNED)
    except GroupsEdgesNotFoundError:
        return []
    span = _Span.of(query)
    return listing([_hit(edge, None) for edge in edges if span.saw(edge)], query)


def _hit(edge: "EntityEdge", asked_from: datetime | None) -> Hit:
    began, ended = _aware(edge.valid_at), _ended(edge)
    first = began or _aware(edge.created_at)
    return Hit(
        id=edge.uuid,
        provider=NAME,
        text=edge.fact,
        title=str(edge.attributes.get("title") or "Graphiti"),
        heading=f"until {spoken_date(ended.astimezone().date())}" if ended else "",
        date=first.astimezone().date() if first else None,
        # A fact that began earlier and still held must not be taken for a note from another time.
        dated=began is not None and (asked_from is None or began >= asked_from),
        generated=edge.attributes.get("generated") is True,
    )


def _ended(edge: "EntityEdge") -> datetime | None:
    """When it stopped being true or, failing that, when the graph withdrew it."""
    return _aware(edge.invalid_at or edge.expired_at)


def _aware(moment: datetime | None) -> datetime | None:
    """Kuzu returns UTC without saying so."""
    return moment.replace(tzinfo=UTC) if moment and not moment.tzinfo else moment


def _moment(day: date, at: time) -> datetime:
    return datetime.combine(min(max(day, _EARLIEST), _LATEST), at).astimezone(UTC)
