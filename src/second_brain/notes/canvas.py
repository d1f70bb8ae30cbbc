"""An Obsidian canvas to blocks: its cards under their groups' names, and its labelled arrows."""

import json
import re
from bisect import bisect_right
from typing import Any

from second_brain.language.markup import one_line
from second_brain.notes.decoding import decode
from second_brain.notes.markdown import markdown_outline
from second_brain.notes.model import Outline, Place, UnreadableFileError
from second_brain.notes.privacy import is_declared_private, stray_mark
from second_brain.notes.structure import HeadingPath, OutlineBuilder, line_offsets, says_something, within_depth

_Item = dict[str, Any]
_ID = re.compile(r'"id"\s*:\s*"([^"\\\n]*)"')
_MOST_GROUPS = 200
_LONGEST_CARD_NAME = 80


def read_canvas(data: bytes) -> Outline:
    """A card is cited by the line of the file that holds its id."""
    source = decode(data)
    nodes, edges = _nodes_and_edges(source)
    offsets = line_offsets(source)
    lines = {match[1]: bisect_right(offsets, match.start()) for match in _ID.finditer(source)}
    groups = [(box, _group_name(n)) for n in nodes if n.get("type") == "group" and (box := _box(n))]
    groups = sorted(groups[:_MOST_GROUPS], key=lambda group: group[0][0] - group[0][2])
    cards = [box for node in nodes if node.get("type") != "group" and (box := _box(node))]
    builder, names, private = OutlineBuilder(), {}, False
    for node in nodes:
        file = _field(node, "file")
        text = _field(node, "text") or _field(node, "url") or (file and f"[[{file}]]")
        card, place, box = markdown_outline(text), Place("line", lines.get(_field(node, "id"), 1)), _box(node)
        private |= is_declared_private(card) or stray_mark(text) is not None
        around = within_depth([name for area, name in groups if name and box and _holds(area, box)])
        for block in card.blocks:
            builder.path.headings = around + block.headings
            builder.add(text[block.start : block.end], place, block.kind, block.context, block.depth)
        if node.get("type") == "group" and box and not any(_holds(box, inner) for inner in cards):
            builder.path.headings = ()
            builder.add(label if says_something(label := _field(node, "label")) else "", place)
        if not card.blocks and text.startswith("#"):
            builder.path.headings = around
            builder.add(text.partition("\n")[0], place)
        name = text[card.blocks[0].start : card.blocks[0].end] if card.blocks else _field(node, "label")
        name = text.partition("\n")[0] if text.startswith("#") else name
        names[_field(node, "id")] = one_line(name[:1000])[:_LONGEST_CARD_NAME]
    builder.path.headings = ("Arrows",)
    for edge in edges:
        if label := _field(edge, "label"):
            start, end = (names.get(_field(edge, key), "") for key in ("fromNode", "toNode"))
            builder.add(f"{start} → {label} → {end}", Place("line", lines.get(_field(edge, "id"), 1)), "list")
    return builder.finish(private=private)


def _nodes_and_edges(source: str) -> list[list[_Item]]:
    try:
        canvas = json.loads(source.strip() or "{}", parse_int=float)
    except (ValueError, RecursionError) as error:
        raise UnreadableFileError("damaged canvas: it is not valid JSON") from error
    parts: list[Any] = [canvas.get(key) or [] for key in ("nodes", "edges")] if isinstance(canvas, dict) else [None]
    if not all(isinstance(part, list) for part in parts):
        raise UnreadableFileError("damaged canvas: it has no list of cards")
    return [[item for item in part if isinstance(item, dict)] for part in parts]


def _field(item: _Item, key: str) -> str:
    value = item.get(key)
    # JSON can spell half of a surrogate pair, which no database stores.
    return re.sub(r"\r\n?", "\n", re.sub("[\0\ud800-\udfff]", "\ufffd", value)) if isinstance(value, str) else ""


def _group_name(group: _Item) -> str:
    return one_line(_field(group, "label"))[: HeadingPath.LONGEST]


def _box(node: _Item) -> tuple[float, ...]:
    """Left, top, right and bottom, or nothing when the card has no place."""
    x, y, width, height = (node.get(key) for key in ("x", "y", "width", "height"))
    if isinstance(x, float) and isinstance(y, float) and isinstance(width, float) and isinstance(height, float):
        return x, y, x + width, y + height
    return ()


def _holds(outer: tuple[float, ...], inner: tuple[float, ...]) -> bool:
    return outer[0] <= inner[0] and outer[1] <= inner[1] and inner[2] <= outer[2] and inner[3] <= outer[3]
