"""reStructuredText to blocks. docutils finds the sections; passages are slices of the source."""

import re
from collections.abc import Iterator

from docutils import nodes
from docutils.frontend import get_default_settings
from docutils.parsers.rst import Parser
from docutils.utils import new_document

from second_brain.notes.decoding import decode
from second_brain.notes.documents.tables import has_header
from second_brain.notes.model import Block, Grid, Outline, Place, Row
from second_brain.notes.structure import HeadingPath, counted, item_blocks, line_offsets, says_something

_INDENTED = r"(?:(?:[ \t]*+\n)*+(?P=indent)[ \t]++\S.*\n?)"
_NOT_PROSE = re.compile(
    r"^(?P<indent>[ \t]*+)(?:\.\. (?:(?P<code>(?:code|code-block|sourcecode)::)"
    r"|_|(?:toctree|contents|raw|include|literalinclude|highlight|index|meta)::).*\n?"
    rf"{_INDENTED}*+|(?!\.\. ).*::[ \t]*+\n(?P<literal>{_INDENTED}++))",
    re.MULTILINE,
)
_FIELD = re.compile(r"^[ \t]*+:(title|date|tags|private):(?:[ \t]++|$)(.*)", re.IGNORECASE | re.MULTILINE)
_LONGEST_LINE = 1000
_TALLEST_ROW = 50


def read_rst(data: bytes) -> Outline:
    text = decode(data)
    outline, path, start = Outline(text), HeadingPath(), 0
    try:
        # docutils ends lines at more characters than an editor does, and refuses a file with a very long one.
        lines = [line[:_LONGEST_LINE] for line in re.sub("[\v\f\x1c-\x1e\x85\u2028\u2029]", " ", text).split("\n")]
        document = _parse("\n".join(lines))
        titles = list(_titles(document, lines, line_offsets(text)))
        outline.grids = [_grid(table, lines) for table in document.findall(nodes.table)]
    except RecursionError:
        titles = []
        outline.warnings.append("nested too deeply to find its headings; it was read as plain text")
    for at, (level, title, title_start, title_end) in enumerate(titles):
        outline.blocks += _body_blocks(text, start, title_start, path.headings)
        if not start and not outline.blocks:
            outline.properties["heading"] = title
        next_level, _, next_start, _ = titles[at + 1] if at + 1 < len(titles) else (0, "", len(text), 0)
        is_bare = next_level <= level and not text[title_end:next_start].strip()
        if is_bare and says_something(title) and len(title) <= path.LONGEST:
            path.enter(level, "")
            rule = text.rfind("\n", 0, title_end - 1)
            outline.blocks.append(Block(text.rfind("\n", 0, rule) + 1, rule, "prose", path.headings))
        path.enter(level, title)
        start = title_start if len(title) > path.LONGEST else title_end
    outline.blocks += _body_blocks(text, start, len(text), path.headings)
    # Fields before the second heading describe the document; later ones belong to their sections.
    for field in _FIELD.finditer(text, 0, titles[1][2] if len(titles) > 1 else len(text)):
        outline.properties.setdefault(field[1].lower(), field[2])
    if titles and not outline.blocks:
        outline.blocks.append(Block(titles[0][2], len(text)))
    outline.blocks = list(counted(text, outline.blocks))
    return outline


def _titles(document: nodes.document, lines: list[str], offsets: list[int]) -> Iterator[tuple[int, str, int, int]]:
    """Each section's level and title, and where the title starts and ends with its rules."""
    for title in document.findall(nodes.title):
        level, parent = 0, title.parent
        while isinstance(parent, nodes.section):
            level, parent = level + 1, parent.parent
        # A title's line is that of the rule under it.
        if level and title.line and 2 <= title.line <= len(lines):
            first = title.line - 2
            overlined = first > 0 and lines[first - 1].rstrip() == lines[first + 1].rstrip()
            overlined = overlined and (first == 1 or not lines[first - 2].strip())
            yield level, " ".join(title.astext().split()), offsets[first - overlined], offsets[title.line]


def _grid(table: nodes.table, lines: list[str]) -> Grid:
    headings, parent = list[str](), table.parent
    while parent is not None:
        headings[:0] = [parent[0].astext()] if isinstance(parent, nodes.section) else []
        parent = parent.parent
    rows, line = list[Row](), (table.line or 1) - 1
    for row in table.findall(nodes.row):
        cells = []
        for entry in row.findall(nodes.entry):
            cells += [" ".join(entry.astext().split()), *[""] * entry.get("morecols", 0)]
        # docutils gives no reliable line for a cell, so the row's first word is looked for below the row before.
        word = "".join(" ".join(cells).split()[:1])
        line = next((at + 1 for at, text in enumerate(lines[line : line + _TALLEST_ROW], line) if word in text), line)
        rows += [Row(Place("line", line), cells)] if word else []
    is_headed = bool(rows) and (table.next_node(nodes.thead) is not None or has_header(rows))
    return Grid(tuple(headings), rows[0].cells if is_headed else (), rows[is_headed:])


def _parse(source: str) -> nodes.document:
    settings = get_default_settings(Parser)
    # A note must not pull in other files or addresses.
    settings.file_insertion_enabled = settings.raw_enabled = False
    settings.report_level = settings.halt_level = 5
    settings.syntax_highlight = "none"
    document = new_document("note", settings)
    Parser().parse(source, document)
    return document


def _body_blocks(text: str, start: int, end: int, headings: tuple[str, ...]) -> Iterator[Block]:
    for match in _NOT_PROSE.finditer(text, start, end):
        first = match.start("literal") if match["literal"] else match.start()
        yield from item_blocks(text, start, first, headings)
        if match["code"] or match["literal"]:
            yield Block(first, match.end(), "code", headings)
        start = match.end()
    yield from item_blocks(text, start, end, headings)
