"""Jupyter notebooks, read as one Markdown text and cited by the line of the file itself."""

import json
import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import replace
from itertools import accumulate
from typing import Any

from second_brain.notes.decoding import decode
from second_brain.notes.documents.refusals import refusing_damage
from second_brain.notes.markdown import markdown_outline
from second_brain.notes.model import Outline, Place, UnreadableFileError

MOST_OUTPUT_LINES = 40
_STRING_OR_LINE_END = re.compile(r'\n|"(?:[^"\\]++|\\.)*+"(\s*:)?')
_COLOUR = re.compile(r"\x1b\[[\d;]*[A-Za-z]")
_OBJECT_NAME = re.compile(r"\[?<[^\n]*>\]?")
# Text, and the line of the file that holds it.
_Line = tuple[str, int]


def read_notebook(data: bytes) -> Outline:
    with refusing_damage("damaged notebook: it is not the JSON that Jupyter writes; look for a merge conflict"):
        notebook = json.loads(_with_line_numbers(decode(data)))
        if "worksheets" in notebook:
            raise UnreadableFileError("in a notebook format older than version 4; save it again in Jupyter")
        lines = [line for cell in notebook["cells"] for line in _cell_lines(cell)]
        title, private = map(notebook.get("metadata", {}).get, ("title", "private"))
    outline = markdown_outline("".join(f"{text}\n" for text, _ in lines))
    starts = list(accumulate((len(text) + 1 for text, _ in lines[:-1]), initial=0))
    outline.blocks = [
        replace(block, place=Place("line", lines[bisect_right(starts, block.start) - 1][1])) for block in outline.blocks
    ]
    if isinstance(title, str):
        outline.properties["title"] = _unnumbered(title)
    if private:
        outline.properties.setdefault("private", _unnumbered(private) if isinstance(private, str) else True)
    return outline


def _with_line_numbers(source: str) -> str:
    """The JSON parser reports no positions, so each string value is given its line as a prefix."""
    line = 1

    def number(match: re.Match[str]) -> str:
        nonlocal line
        line += match[0].count("\n")
        return match[0] if match[0] == "\n" or match[1] else f'"{line}:{match[0][1:]}'

    return _STRING_OR_LINE_END.sub(number, source)


def _unnumbered(value: str) -> str:
    # JSON can spell half a character, which no database will store.
    return value.partition(":")[2].encode(errors="replace").decode()


def _lines(value: str | list[str]) -> list[_Line]:
    lines: list[_Line] = []
    unfinished = False
    for piece in [value] if isinstance(value, str) else value:
        text = _COLOUR.sub("", _unnumbered(piece)).replace("\r\n", "\n").replace("\r", " ")
        number = int(piece.partition(":")[0])
        new = [(line, number) for line in text.removesuffix("\n").split("\n")]
        if unfinished:
            lines[-1] = (lines[-1][0] + new.pop(0)[0], lines[-1][1])
        lines += new
        unfinished = not text.endswith("\n")
    return lines


def _cell_lines(cell: dict[str, Any]) -> Iterator[_Line]:
    source = _lines(cell.get("source", []))
    if _unnumbered(cell["cell_type"]) == "code":
        yield from _fenced(source, "")
    elif source:
        yield from [*source, ("", source[-1][1])]
    for output in cell.get("outputs", []):
        shown = _lines(output.get("text") or output.get("data", {}).get("text/plain") or output.get("evalue", []))
        if not (len(shown) == 1 and _OBJECT_NAME.fullmatch(shown[0][0])):
            yield from _fenced(shown[:MOST_OUTPUT_LINES], "output")


def _fenced(lines: list[_Line], label: str) -> list[_Line]:
    if not any(text.strip() for text, _ in lines):
        return []
    fence = "`" + max(["``", *(run for text, _ in lines for run in re.findall("`+", text))], key=len)
    return [(fence + label, lines[0][1]), *lines, (fence, lines[-1][1]), ("", lines[-1][1])]
