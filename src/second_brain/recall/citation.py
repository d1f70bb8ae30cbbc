"""A hit as callers see it."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from urllib.parse import quote

from second_brain.contracts import ContextCandidate, Location, Origin, Source
from second_brain.contracts.context_packet import option_label
from second_brain.index.paths import as_published, is_foreign
from second_brain.notes.formats import is_export
from second_brain.providers.protocol import Hit


def origin_of(hit: Hit) -> Origin:
    return Origin(
        uri=_uri(hit),
        path=hit.path,
        title=hit.title,
        heading=hit.heading,
        location=Location.model_validate({hit.place.unit: hit.place.number}) if hit.place else None,
        date=hit.date,
        generated=hit.generated,
    )


def candidate_of(hit: Hit, relevance: float) -> ContextCandidate:
    return ContextCandidate(
        id=hit.id, content=hit.text, source=hit.provider, confidence=round(relevance, 4), origin=origin_of(hit)
    )


def sources_of(candidates: Sequence[ContextCandidate]) -> list[Source]:
    return [
        Source(id=c.id, provider=c.source, text=c.content, score=c.confidence, **dict(c.origin or Origin()))
        for c in candidates
    ]


def place_of(origin: Origin) -> str:
    """Such as `home/Flat.md:14  Lease › Term`."""
    file = "/".join(as_published(origin.path).parts[-2:]) if origin.path else origin.title
    if location := origin.location:
        file += f":{location.line}" if location.line else f", {location}"
    entry = origin.title * bool(origin.path and is_export(as_published(origin.path).name))
    return "  ".join(filter(None, [file, entry, origin.heading, "(written by a model)" if origin.generated else ""]))


def option_labels(title: str, heading: str, path: str | None) -> list[str]:
    """How a note may be offered as an option: alone, then under ever more of its path, to tell it from a namesake."""
    label, parts = option_label(title, heading), as_published(path or "").parts[1:]
    return [label, *(f"{label} ({'/'.join(parts[at:])})" for at in range(len(parts) - 2, -1, -1))]


@lru_cache(maxsize=1024)
def _is_in_a_vault(folder: Path) -> bool:
    return any((above / ".obsidian").is_dir() for above in (folder, *folder.parents))


def _uri(hit: Hit) -> str:
    if hit.path is None:
        return f"{hit.provider}:{quote(hit.id)}"
    page = f"#page={hit.place.number}" if hit.place and hit.place.unit == "page" else ""
    if is_foreign(hit.path):
        # Whether it lies in a vault only its own machine can tell. A network share names its host.
        address = quote(as_published(hit.path).as_posix(), safe="/:")
        return f"file:{address if address.startswith('//') else '///' + address.lstrip('/')}{page}"
    path = Path(hit.path)
    if path.suffix.lower() in (".md", ".canvas") and _is_in_a_vault(path.parent):
        return f"obsidian://open?path={quote(hit.path, safe='')}"
    return path.as_uri() + page
