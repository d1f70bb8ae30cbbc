"""What mem0 and Graphiti share. They find memories; the signals that recall weighs are worked out here."""

import importlib
import logging
import os
import re
import warnings
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from datetime import date
from functools import cache, lru_cache
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from second_brain.contracts import RetrievalFilters
from second_brain.encoders.embedder import Embeds
from second_brain.encoders.network import Floats
from second_brain.errors import BrainError, MissingExtraError, ModelUnavailableError, SettingsError, StorageError
from second_brain.index.embedders import EmbedderChoice
from second_brain.index.view import Totals
from second_brain.index.weights import TermWeights
from second_brain.language.detection import detect_language
from second_brain.language.literal import phrase_pattern
from second_brain.language.terms import ENGLISH, terms
from second_brain.providers.protocol import Hit, SearchQuery, SearchResult

# Neither library sorts by date, so a listing or a date filter looks through this many memories.
MOST_SCANNED = 2000
_Table = TypeVar("_Table", bound=BaseModel)


def read_table(model: type[_Table], name: str, table: Mapping[str, Any]) -> _Table:
    """Raises SettingsError, which never quotes a value: it may be a password."""
    try:
        return model.model_validate(table)
    except ValidationError as error:
        problems = "; ".join(
            ": ".join(filter(None, [".".join(map(str, p["loc"])), p["msg"].removeprefix("Value error, ")]))
            for p in error.errors()
        )
        raise SettingsError(f"Wrong setting under [{name}] in config.toml: {problems}") from None


def absolute(path: str) -> str:
    if not os.path.isabs(path := os.path.expanduser(path)):
        raise ValueError("the path must be absolute, or start with ~")
    return path


def import_quietly(module: str, extra: str) -> None:
    """Import a library with its telemetry off, and without its log, which quotes addresses and queries."""
    os.environ.update(MEM0_TELEMETRY="False", GRAPHITI_TELEMETRY_ENABLED="false")
    # Graphiti would load any .env file above its own folder into this process's settings.
    os.environ.setdefault("PYTHON_DOTENV_DISABLED", "1")
    log = logging.getLogger(module)
    log.propagate, log.handlers = False, log.handlers or [logging.NullHandler()]
    try:
        with warnings.catch_warnings(action="ignore"):
            importlib.import_module(module)
    except ImportError as error:
        raise MissingExtraError(extra) from error


@contextmanager
def plain_failures(name: str) -> Iterator[None]:
    """A library's own message may hold an address or a key, so only its kind is passed on."""
    try:
        yield
    except BrainError:
        raise
    except Exception as error:
        said = str(error).lower()
        if "already accessed" in said or "set lock" in said:
            cause = "another program has its files open"
        elif any(sign in said for sign in ("dimension", "not aligned", "broadcast", "incorrect list entry")):
            cause = f"it was filled by another embedder. Name that one under [{name}.embedder] in config.toml"
        else:
            cause = f"it failed with {type(error).__name__}. Check [{name}] in config.toml"
        raise StorageError(f"The {name} store cannot be used: {cause}.") from None


def needs_files(filters: RetrievalFilters | None) -> bool:
    """A memory has no folder, file type, tags or properties, so it passes no such filter."""
    return bool(filters and (filters.tags or filters.folder or filters.file_type or filters.where))


def is_worded_as_asked(hit: Hit, filters: RetrievalFilters | None) -> bool:
    if filters is None:
        return True
    if filters.exact and not re.search(phrase_pattern(filters.exact), hit.text):
        return False
    return not any(re.search(phrase_pattern(phrase), f"{hit.title}. {hit.text}") for phrase in filters.without)


def is_within(hit: Hit, filters: RetrievalFilters | None) -> bool:
    if not is_worded_as_asked(hit, filters):
        return False
    if not filters or not (filters.since or filters.until):
        return True
    return hit.date is not None and (filters.since or date.min) <= hit.date <= (filters.until or date.max)


def listing(hits: list[Hit], query: SearchQuery) -> list[Hit]:
    within = [hit for hit in hits if is_within(hit, query.filters)]
    return sorted(within, key=lambda hit: (hit.date or date.min, hit.id), reverse=True)[: query.limit]


class MemoryScorer:
    """Gives memories the terms, keyword score and similarity that a note's passages have."""

    def __init__(self, embedders: EmbedderChoice) -> None:
        self._embedder_for = cache(embedders.for_language)
        self._vector_of = lru_cache(maxsize=4096)(_passage_vector)

    def stored_vector(self, name: str, text: str, *, is_query: bool) -> list[float]:
        """For a store with no embedder of its own. The model cannot follow the language: old vectors would not fit."""
        embedder = self._embedder_for(ENGLISH)
        if embedder is None:
            raise SettingsError(f"{name} needs an embedder: switch `embedder` on, or set [{name}.embedder].")
        return [float(x) for x in (embedder.embed_query(text) if is_query else self._vector_of(embedder, text))]

    def result(self, query: SearchQuery, hits: list[Hit]) -> SearchResult:
        """The hits keep their order. The store's size is unknown, so it is never called empty."""
        language = detect_language(" ".join(hit.text for hit in hits))
        hits = [_with_terms(hit, language) for hit in hits]
        result = SearchResult(hits, query.text, passages=max(len(hits), 1), language=language)
        if not query.text:
            return result
        keywords = _weights_among(hits, language)
        result.terms = keywords.terms(query.text)
        asked = {term.forms for term in result.terms}
        context = [term for term in keywords.terms(query.context, or_small_words=False) if term.forms not in asked]
        for hit in hits:
            hit.keyword = keywords.score(result.terms, hit.terms)
            hit.context_keyword = keywords.score(context, hit.terms)
        try:
            self._compare_meanings(query, result)
        except ModelUnavailableError as error:
            result.notices.append(f"Memories were weighed by keyword alone, because {error}.")
        return result

    def _compare_meanings(self, query: SearchQuery, result: SearchResult) -> None:
        if (embedder := self._embedder_for(result.language)) is None:
            return
        asked = embedder.embed_query(query.text)
        context = embedder.embed_query(query.context) if query.context and not embedder.remote else None
        for hit in result.hits:
            vector = self._vector_of(embedder, hit.text)
            hit.similarity = float(vector @ asked)
            hit.context_similarity = 0.0 if context is None else float(vector @ context)
        result.embedder = embedder.name


def _passage_vector(embedder: Embeds, text: str) -> Floats:
    vector: Floats = embedder.embed_passages([text])[0]
    return vector


def _with_terms(hit: Hit, usual_language: str) -> Hit:
    language = detect_language(hit.text, default=usual_language)
    return replace(hit, language=language, terms=terms(f"{hit.title} {hit.context} {hit.text}", language))


def _weights_among(hits: list[Hit], language: str) -> TermWeights:
    """The notes' keyword score, with words counted among the memories found and not in an index."""
    languages = tuple({language, *(hit.language for hit in hits)})
    counts = Counter(term for hit in hits for term in set(hit.terms))
    return TermWeights(Totals(len(hits), sum(len(hit.terms) for hit in hits), languages, language), counts.__getitem__)
