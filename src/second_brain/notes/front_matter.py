"""The properties at the top of a Markdown note: YAML front matter, or Logseq's `key:: value` lines."""

import re
from dataclasses import dataclass, field

_FENCED = re.compile(r"\A\s*(---|\+\+\+)[ \t]*\n((?:.*\n)*?)(?:\1|\.\.\.)[ \t]*(?:\n|\Z)")
_LOGSEQ = re.compile(r"\A\s*(?:(?:- |  )?[\w-]+:: .*(?:\n|\Z))+")
_NOTION = re.compile(r"# .*\n\n((?:\w[\w ]{0,40}: .*(?:\n|\Z))+)")
_PAIR = re.compile(r"""^(?:- (?=[\w-]+::))?[ \t]*+["']?([\w][\w .-]{0,40}?)["']?[ \t]*+(?:::?|=)[ \t]*(.*)$""")
_LONGEST_YAML = 50_000
KNOWN_KEYS = frozenset(
    "title date created tags tag aliases alias private generated publish draft layout cssclasses cssclass id "
    "uid slug permalink modified updated collapsed public template type icon".split()
)


@dataclass
class FrontMatter:
    properties: dict[str, object] = field(default_factory=dict)
    start: int = 0
    """Where the lines of properties start, and `stop`, where they end."""
    stop: int = 0
    body: int = 0
    warning: str = ""


def read_front_matter(text: str) -> FrontMatter:
    if match := _LOGSEQ.match(text):
        return FrontMatter(_line_by_line(match[0]), 0, match.end(), match.end())
    if not (match := _FENCED.match(text)):
        return FrontMatter()
    source, warning = match[2], ""
    lines = [line for line in source.splitlines() if line.strip() and not re.match(r"\s|- |#", line)]
    loose = _line_by_line(source)
    pairs = sum(bool(_PAIR.match(line)) for line in lines)
    # A note may simply open with a horizontal rule and have another further down.
    if source.strip() and not (loose.keys() & KNOWN_KEYS) and (not pairs or pairs < len(lines)):
        return FrontMatter()
    properties = _yaml(source) if match[1] == "---" and source.strip() else loose
    if properties is None:
        properties, warning = loose, "front matter is not valid YAML; it was read line by line"
    return FrontMatter(properties, match.start(2), match.end(2), match.end(), warning)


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
