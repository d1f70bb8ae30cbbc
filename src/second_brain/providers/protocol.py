"""What recall asks of a provider, and what it gets."""

import datetime
import json
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Protocol

from second_brain.contracts import RetrievalFilters
from second_brain.index.weights import Term
from second_brain.language.markup import BLOCK_REFERENCE, for_models, org_as_markdown, plain_text
from second_brain.language.periods import Period
from second_brain.language.terms import ENGLISH
from second_brain.language.terms import terms as text_terms
from second_brain.notes.model import Piece, Place


@dataclass(frozen=True)
class SearchQuery:
    """With no `text`, it asks for the start of each note within the filters, newest first."""

    text: str
    limit: int
    context: str = ""
    filters: RetrievalFilters | None = None
    period: Period | None = None
    """Passages from this time should be among the hits, whatever else is."""


@dataclass
class Hit:
    """A passage, with the raw signals that recall fuses."""

    id: str
    provider: str
    text: str
    title: str = ""
    path: str | None = None
    heading: str = ""
    place: Place | None = None
    position: int = 0
    note_passages: int = 1
    kind: str = "prose"
    context: str = ""
    date: datetime.date | None = None
    dated: bool = False
    generated: bool = False
    language: str = ENGLISH
    aliases: tuple[str, ...] = ()
    speakers: tuple[str, ...] = ()
    terms: list[str] = field(default_factory=list)
    keyword: float = 0.0
    """BM25, where 1 is each query word once in a passage of average length."""
    similarity: float | None = None
    context_keyword: float = 0.0
    context_similarity: float = 0.0
    public: bool = False
    """Its note is known not to be marked private, so a remote reranker may read it."""
    repeated: int = 0
    """How many characters at the start also end the passage before."""
    layout: str | None = None
    """Its pieces as JSON. A memory has none."""
    section: Callable[[], list["Hit"]] | None = None
    """Fetches the passages around it that stand under the same heading, itself among them."""
    days: int = 1
    """How many days it covers from its date on."""
    references: dict[str, str] = field(default_factory=dict)
    """The words of each block that it refers to and that the caller may see, by the block's id."""

    def as_markdown(self, part: str) -> str:
        """Some of its text, with Org's marks as Markdown's and the words of the blocks that it refers to."""
        if self.references:
            part = BLOCK_REFERENCE.sub(lambda found: self.references.get(found[2], found[0]), part)
        return org_as_markdown(part) if (self.path or "").lower().endswith(".org") else part

    @property
    def note(self) -> str:
        return self.path or self.id

    @cached_property
    def label(self) -> str:
        aliases = f" ({', '.join(self.aliases[:3])})" if self.aliases else ""
        return f"{self.title}{aliases}" + (f", {self.heading}" if self.heading else "")

    @cached_property
    def label_terms(self) -> list[str]:
        return text_terms(f"{self.label} {self.context}", self.language)

    @property
    def pieces(self) -> list[Piece]:
        return [Piece(*piece) for piece in json.loads(self.layout or "[]")] or [Piece(0, len(self.text))]

    @cached_property
    def model_text(self) -> str:
        return f"{self.label}. {self.context} {for_models(plain_text(self.as_markdown(self.text)))}"


@dataclass
class SearchResult:
    hits: list[Hit]
    text: str = ""
    """The query as it was searched, with its spelling mended."""
    terms: list[Term] = field(default_factory=list)
    passages: int = 0
    language: str = ENGLISH
    embedder: str | None = None
    embedded_fraction: float = 1.0
    dated_span: tuple[datetime.date, datetime.date] | None = None
    notices: list[str] = field(default_factory=list)
    ranked: bool = False
    """The provider reranked for itself, so its order stands."""


class MemoryProvider(Protocol):
    name: str

    def search(self, query: SearchQuery) -> SearchResult: ...


class MemoryStore(MemoryProvider, Protocol):
    """A provider that is kept elsewhere, and can be written to."""

    def remember(self, text: str, title: str | None, *, generated: bool) -> str: ...

    def close(self) -> None: ...
