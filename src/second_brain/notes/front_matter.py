"""The properties at the top of a Markdown note: YAML front matter, or Logseq's `key:: value` lines."""

import re
from dataclasses import dataclass, field

_FENCED = re.compile(r"\s*(---|\+\+\+)[ \t]*\n((?:.*\n)*?)(?:\1|\.\.\.)[ \t]*(?:\n|\Z)")
_LOGSEQ = re.compile(r"\A\s*(?:(?:- |  )?[\w-]+:: .*(?:\n|\Z))+")
_NOTION = re.compile(r"# .*\n\n((?:\w[\w ]{0,40}: .*(?:\n|\Z))+)")
_PAIR = re.compile(r"""^(?:- (?=[\w-]+::))?[ \t]*+["']?([\w][\w .-]{0,40}?)["']?[ \t]*+(?:::?|=)[ \t]*(.*)$""")
_LONGEST_YAML = 50_000
_MOST_BLOCKS = 5
KNOWN_KEYS = frozenset(
    "title date created tags tag aliases alias private generated publish draft layout cssclasses cssclass id "
    "uid slug permalink modified updated collapsed public template type icon".split()
)


@dataclass
class FrontMatter:
    properties: dict[str, object] = field(default_factory=dict)
    spans: list[tuple[int, int]] = field(default_factory=list)
    """Where each run of lines of properties starts and ends."""
    body: int = 0
    warning: str = ""


def read_front_matter(text: str) -> FrontMatter:
    """A template or a plugin may stack one block on another. Their lists add up, and else the first value stands."""
    if match := _LOGSEQ.match(text):
        return FrontMatter(_line_by_line(match[0]), [match.span()], match.end())
    front = _fenced(text, 0)
    while 0 < len(front.spans) < _MOST_BLOCKS and (more := _fenced(text, front.body)).spans:
        for key, value in more.properties.items():
            first = front.properties.get(key)
            adds_up = first and key in ("tags", "tag", "aliases", "alias")
            front.properties[key] = [*_listed(first), *_listed(value)] if adds_up else first or value
        front = FrontMatter(front.properties, front.spans + more.spans, more.body, front.warning or more.warning)
    return front


def _listed(value: object) -> list[object]:
    return value if isinstance(value, list) else [item.strip() for item in str(value).split(",")]


def _fenced(text: str, start: int) -> FrontMatter:
    if not (match := _FENCED.match(text, start)):
        return FrontMatter()
    source, warning = match[2], ""
    lines = [line for line in source.splitlines() if line.strip() and not re.match(r"\s|- |#", line)]
    loose = _line_by_line(source)
    pairs = sum(bool(_PAIR.match(line)) for line in lines)
    # A note may simply open with a horizontal rule and have another further down.
    if source.strip() and (start or not loose.keys() & KNOWN_KEYS) and (not pairs or pairs < len(lines)):
        return FrontMatter()
    properties = _yaml(source) if match[1] == "---" and source.strip() else loose
    if start and (properties is None or re.search(r"(?m)^\s*$\n|^#", source)):
        return FrontMatter()
    if properties is None:
        properties, warning = loose, "front matter is not valid YAML; it was read line by line"
    return FrontMatter(properties, [match.span(2)], match.end(), warning)


def notion_properties(text: str) -> dict[str, object]:
    """Notion writes a page's properties as `Key: value` lines under its title."""
    return _line_by_line(match[1]) if (match := _NOTION.match(text)) else {}


def is_true(value: object) -> bool:
    return value is True or (isinstance(value, str) and bool(re.match(r"\s*(true|yes|on|t|y|1)\b", value.lower())))


def _yaml(source: str) -> dict[str, object] | None:
    import yaml

    if len(source) > _LONGEST_YAML or source.count("[") + source.count("{") + source.count("- -") > 500:
        return None
    try:
        # The base loader keeps every value as text, so `title: 2024-05-01` and `tags: [no]` survive.
        loaded = yaml.load(source, getattr(yaml, "CBaseLoader", yaml.BaseLoader))
    except (yaml.YAMLError, RecursionError):
        return None
    return {str(key).lower(): value for key, value in loaded.items()} if isinstance(loaded, dict) else None


def _line_by_line(source: str) -> dict[str, object]:
    properties: dict[str, object] = {}
    items: list[str] = []
    for line in source.splitlines():
        if pair := _PAIR.match(line):
            items = []
            properties[pair[1].lower()] = pair[2].strip().strip("\"'") or items
        elif line.lstrip().startswith("- "):
            items.append(line.lstrip()[2:].strip())
    return properties
