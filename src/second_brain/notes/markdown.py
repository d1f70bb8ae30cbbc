"""Markdown, as Obsidian, Logseq and Notion write it, to blocks."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import accumulate

from markdown_it import MarkdownIt
from markdown_it.token import Token

from second_brain.language.markup import QUERY, one_line, plain_text
from second_brain.notes.decoding import decode
from second_brain.notes.front_matter import KNOWN_KEYS, read_front_matter
from second_brain.notes.model import HEADING_SEPARATOR, Block, Kind, Outline
from second_brain.notes.structure import LONGEST_CONTEXT, HeadingPath, counted, says_something

_NOT_NOTES = re.compile(r"(dataview|dataviewjs|query|tasks|base|compressed-json|excalidraw|handdrawn-ink)\b")
_DRAWING = re.compile(r"^(?:%%\n)?#{1,2} (?:Drawing|Embedded [Ff]iles|Element Links)$", re.MULTILINE)
_LEFT_BY_PLUGINS = re.compile(r"[\s>*-]*+(?:==⚠ +Switch to EXCALIDRAW VIEW|#\+BEGIN_QUERY\b)")
# A passage that starts inside a list is read under this much of the items above it.
_PARENTS, _PARENT_WORDS = 3, 12
_DESCRIBING_KEYS = frozenset({"title", "aliases", "alias", "tags", "tag"})
_LEAVES: dict[str, Kind] = {
    "paragraph_open": "prose",
    "html_block": "prose",
    "fence": "code",
    "code_block": "code",
    "tr_open": "table",
}


@cache
def _parser() -> MarkdownIt:
    # Passages are slices of the source, so the costly inline pass is not needed.
    return MarkdownIt("commonmark", {"maxNesting": 60}).enable("table").disable(["inline", "reference"])


def read_markdown(data: bytes) -> Outline:
    return markdown_outline(decode(data))


def markdown_outline(text: str) -> Outline:
    front = read_front_matter(text)
    outline = Outline(text, properties=front.properties, warnings=[front.warning] if front.warning else [])
    given = {key for key, value in front.properties.items() if value}
    is_drawing = "excalidraw-plugin" in front.properties
    drawing = _DRAWING.search(text, front.body) if is_drawing else None
    body = _blocks(text, front.body, drawing.start() if drawing else len(text), outline.properties)
    outline.blocks = list(counted(text, body))
    is_all_it_says = given & _DESCRIBING_KEYS and not text[front.body :].strip()
    if (given - KNOWN_KEYS or is_all_it_says) and not is_drawing:
        outline.blocks[:0] = [Block(start, stop, "properties") for start, stop in front.spans]
    return outline


def _is_for_a_plugin(paragraph: str) -> bool:
    rest, queries = QUERY.subn("", paragraph)
    return bool(_LEFT_BY_PLUGINS.match(paragraph) or (queries and not re.search(r"\w", rest)))


def _next_leaf(tokens: list[Token], start: int) -> Token | None:
    rest = (tokens[at] for at in range(start, len(tokens)))
    return next((token for token in rest if token.type in _LEAVES or token.type == "heading_open"), None)


def _blocks(text: str, start: int, end: int, properties: dict[str, object]) -> Iterator[Block]:
    lines = text[start:end].split("\n")
    offsets = [min(at, end) for at in accumulate((len(line) + 1 for line in lines), initial=start)]
    tokens = _parser().parse(text[start:end])
    path, table_header, covered = HeadingPath(), "", 0
    items: list[str] = []
    for at, token in enumerate(tokens):
        if token.type.startswith("list_item"):
            items = [*items, ""] if token.nesting > 0 else items[:-1]
        if token.map is None or (token.type not in _LEAVES and token.type != "heading_open"):
            continue
        first, last = token.map
        # What the parser passes over, such as a list nested too deeply, is still the person's text.
        if re.search(r"[^\W\d_]", text[offsets[covered] : offsets[first]]):
            yield Block(offsets[covered], offsets[first], "prose", path.headings)
        covered = last
        if token.type == "heading_open" and last - first <= 2:
            heading = one_line(tokens[at + 1].content)
            if token.tag == "h1" and not text[start : offsets[first]].strip():
                properties["heading"] = heading
            level, after = int(token.tag[1]), _next_leaf(tokens, at + 1)
            is_bare = after is None or (after.type == "heading_open" and after.tag <= token.tag)
            is_text = is_bare and says_something(heading) and "excalidraw-plugin" not in properties
            path.enter(level, "" if is_text else heading)
            if len(heading) <= HeadingPath.LONGEST and not is_text:
                continue
        if token.type == "fence" and _NOT_NOTES.match(token.info.strip()):
            continue
        if token.type == "paragraph_open" and _is_for_a_plugin(text[offsets[first] : offsets[last]]):
            continue
        kind, context = _LEAVES.get(token.type, "prose"), ""
        if kind == "table" and tokens[at - 1].type == "thead_open":
            table_header = one_line(lines[first])[:LONGEST_CONTEXT]
        elif kind == "table":
            context = table_header
        elif kind == "prose" and items:
            kind, context = "list", HEADING_SEPARATOR.join(filter(None, items[:-1][-_PARENTS:]))
            if not items[-1] and token.type == "paragraph_open":
                items[-1] = " ".join(plain_text(tokens[at + 1].content[:LONGEST_CONTEXT]).split()[:_PARENT_WORDS])
        yield Block(offsets[first], offsets[last], kind, path.headings, context=context, depth=len(items))
    if re.search(r"[^\W\d_]", text[offsets[covered] : end]):
        yield Block(offsets[covered], end, "prose", path.headings)
