"""A note's blocks as HTML that can do nothing. The element of each has its position in `data-block`."""

import re
import textwrap
from collections.abc import Callable, Iterator, Sequence
from html import escape
from itertools import groupby
from pathlib import PurePath

from second_brain.notes.model import HEADING_SEPARATOR
from second_brain.notes.whole_blocks import WholeBlock, cells_of
from second_brain.web import markdown

_MARKDOWN = (".md", ".markdown", ".mdx", ".mdown", ".canvas", ".ipynb")
_FENCE = re.compile(r"^[ \t>]*(?:```|~~~|#\+(?:begin|end)_).*\n?", re.IGNORECASE)
_BOX = re.compile(r"^\[([ xX])\] ")
Numbered = Sequence[tuple[int, WholeBlock]]
Inline = Callable[[str], str]


def note_html(path: str, blocks: Sequence[WholeBlock]) -> str:
    is_markdown = PurePath(path).suffix.lower() in _MARKDOWN
    inline: Inline = markdown.render_inline if is_markdown else _as_written
    parts: list[str] = []
    above: list[str] = []
    for (heading, shape), run in groupby(enumerate(blocks), lambda pair: (pair[1].heading, _shape(pair[1]))):
        headings = heading.split(HEADING_SEPARATOR) if heading else []
        for level, name in enumerate(headings):
            if above[: level + 1] != headings[: level + 1]:
                parts.append(f"<h{min(level + 3, 6)}>{escape(name)}</h{min(level + 3, 6)}>")
        above = headings
        if shape == "table":
            parts += _tables(list(run), inline)
        elif shape == "list":
            parts += _lists(list(run), inline)
        else:
            parts += (_leaf(at, block, is_markdown) for at, block in run)
    return "".join(parts)


def _shape(block: WholeBlock) -> str:
    if block.kind in ("header", "table"):
        return "table"
    return "list" if block.depth or block.marker else ""


def _as_written(text: str) -> str:
    """In other formats, stars and underscores are the writer's own. Readers put ~~ around what is struck out."""
    return re.sub(r"~~(?=\S)([^~\n]+)~~", r"<s>\1</s>", escape(text)).replace("\n", "<br>\n")


def _leaf(at: int, block: WholeBlock, is_markdown: bool) -> str:
    if block.kind == "code":
        *lines, last = _FENCE.sub("", block.text).split("\n")
        code = textwrap.dedent("\n".join([*lines, _FENCE.sub("", last)])).rstrip()
        return f'<pre data-block="{at}"><code>{escape(code)}</code></pre>'
    if block.kind == "properties":
        return f'<div class="properties" data-block="{at}">{_as_written(block.text)}</div>'
    html = markdown.render([block.text])[0] if is_markdown else f"<p>{_as_written(block.text)}</p>"
    return f'<div data-block="{at}">{html}</div>'


def _tables(rows: Numbered, inline: Inline) -> Iterator[str]:
    yield "<table>"
    for place, (at, row) in enumerate(rows):
        tag = "th" if row.kind == "header" else "td"
        yield "</table><table>" * (place > 0 and row.kind == "header")
        yield f'<tr data-block="{at}">{"".join(f"<{tag}>{inline(cell)}</{tag}>" for cell in cells_of(row.text))}</tr>'
    yield "</table>"


def _lists(blocks: Numbered, inline: Inline) -> Iterator[str]:
    """A block without a marker belongs to the item above it."""
    opened: list[tuple[int, str]] = []
    for at, block in blocks:
        tag = "ol" if block.marker[:1].isdigit() else "ul"
        while opened and (
            opened[-1][0] > block.depth or (block.marker and opened[-1][0] == block.depth and opened[-1][1] != tag)
        ):
            yield f"</li></{opened.pop()[1]}>"
        if block.marker:
            is_next = bool(opened) and opened[-1][0] == block.depth
            opened += [] if is_next else [(block.depth, tag)]
            yield "</li>" if is_next else f"<{tag}>"
            bulleted = '<li class="task">' if _BOX.match(block.text) else "<li>"
            yield f'<li value="{block.marker[:-1]}">' if tag == "ol" else bulleted
        text = _BOX.sub(lambda box: "☐ " if box[1] == " " else "☑ ", block.text)
        yield _leaf(at, block, False) if block.kind == "code" else f'<div data-block="{at}">{inline(text)}</div>'
    yield from (f"</li></{tag}>" for _, tag in reversed(opened))
