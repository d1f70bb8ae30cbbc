"""What a page, a chapter or a mail in HTML says, without the navigation around it."""

import re
from collections.abc import Callable, Iterator

from second_brain.notes.documents.html_looks import item_markers, joined_marks, spell_out
from second_brain.notes.documents.html_tree import Tag, Text
from second_brain.notes.documents.tables import MERGED_LEFT, MERGED_UP, add_table
from second_brain.notes.model import Kind, Place, Row
from second_brain.notes.structure import OutlineBuilder

_HEADINGS = frozenset("h1 h2 h3 h4 h5 h6".split())
_BLOCKS = _HEADINGS | frozenset(
    "address article aside blockquote body caption center dd details div dl dt fieldset figcaption figure footer "
    "form header hr li main ol p pre section summary table td th tr ul".split()
)
_NEVER_TEXT = frozenset("button dialog head iframe nav noscript rp rt script select style svg template title".split())
_NAVIGATION_ROLES = frozenset("banner contentinfo dialog doc-toc menu menubar navigation search".split())
_NAVIGATION_NAMES = re.compile(
    r"(?:(?:site|main|top|page)[-_]?)?(?:nav|navbar|navigation|sidebar|breadcrumbs?|toc|table-of-contents|pagination)"
    r"|cookie[-_]?(?:banner|notice|consent)|skip-link|headerlink|hash-link|mw-editsection"
)
# A restaurant's page has a menu too, so these are navigation only when they are mostly links.
_DOUBTFUL_NAMES = frozenset({"menu", "header", "footer"})
_INVISIBLE = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden")


def page_title(root: Tag) -> str:
    heads = (tag for tag in root.descendants() if tag.name in ("title", "svg"))
    first = next(heads, None)
    return " ".join(first.text().split()) if first and first.name == "title" else ""


def drop_navigation(tag: Tag, in_content: bool = False) -> None:
    in_content = in_content or tag.name in ("article", "main", "section", "blockquote") or tag.get("role") == "main"
    tag.children = [child for child in tag.children if isinstance(child, Text) or not _is_left_out(child, in_content)]
    for child in tag.children:
        if isinstance(child, Tag):
            drop_navigation(child, in_content)


def _is_left_out(tag: Tag, in_content: bool) -> bool:
    if tag.name in _NEVER_TEXT or "hidden" in tag.attributes or _INVISIBLE.search(tag.get("style")):
        return True
    if tag.get("role") in _NAVIGATION_ROLES or (tag.name == "footer" and not in_content):
        return True
    names = f"{tag.get('class')} {tag.get('id')}".lower().split()
    # A heading's or a section's id is made from its words, whatever they are.
    if tag.name in _HEADINGS or tag.name in ("html", "body", "main", "article", "section"):
        return False
    if any(map(_NAVIGATION_NAMES.fullmatch, names)):
        return not any(inner.name in ("main", "article") for inner in tag.descendants())
    if not in_content and (tag.name in ("header", "aside") or _DOUBTFUL_NAMES.intersection(names)):
        linked = sum(len(link.text().split()) for link in tag.descendants() if link.name == "a")
        return linked * 2 > len(tag.text().split())
    return False


def _flat(node: Tag | Text) -> str:
    if isinstance(node, Text):
        return node.content
    inside = joined_marks("".join(map(_flat, node.children)))
    return f"{inside}\n" if node.name in _BLOCKS or node.name == "br" else inside


def _parts(tag: Tag, *names: str) -> Iterator[Tag]:
    for child in tag.children:
        if isinstance(child, Tag):
            yield from [child] if child.name in names else _parts(child, *names)


def _holds_data(table: Tag) -> bool:
    """Mail and old pages use tables for layout."""
    if table.get("role") == "presentation" or any(t.name in ("table", "pre", *_HEADINGS) for t in table.descendants()):
        return False
    rows = [list(_parts(row, "td", "th")) for row in _parts(table, "tr")]
    return any(len(cells) > 1 for cells in rows)


def _span(cell: Tag, attribute: str) -> int:
    return int(cell.get(attribute)) if re.fullmatch(r"[0-9]{1,2}", cell.get(attribute)) else 1


def _take_spanning(cells: list[str], from_above: dict[int, list[str]]) -> None:
    """A cell that spans rows takes a place in each, so that those beside it stay in their columns."""
    while waiting := from_above.get(len(cells)):
        cells.append(waiting.pop())


class HtmlWriter:
    """Adds a tree's text to an outline. `place_of` is asked for each line at which a block starts."""

    def __init__(self, builder: OutlineBuilder, place_of: Callable[[int], Place]) -> None:
        self._builder = builder
        self._place_of = place_of
        self._pieces: list[str] = []
        self._place: Place | None = None
        self._depth = 0
        self._markers: dict[Tag, str] = {}
        self._opening = ""
        """The number, bullet or box that waits for an item's first words."""

    def write(self, root: Tag) -> None:
        spell_out(root)
        self.visit(root, "prose")
        self._end_block("prose")

    def visit(self, node: Tag | Text, kind: Kind) -> None:
        if isinstance(node, Text):
            if self._place is None and (first := re.search(r"\S", node.content)):
                self._place = self._place_of(node.line + node.content.count("\n", 0, first.start()))
            self._pieces.append(node.content if kind == "code" else node.content.replace("\n", " "))
        elif node.name == "br":
            if kind == "prose" and "".join(self._pieces[-3:]).rstrip(" ").endswith("\n"):
                self._end_block(kind)
            self._pieces.append("\n")
        elif node.name in _BLOCKS:
            self._end_block(kind)
            self._visit_block(node, kind)
        else:
            for child in node.children:
                self.visit(child, kind)

    def _visit_block(self, tag: Tag, kind: Kind) -> None:
        if tag.name in _HEADINGS and (heading := " ".join(_flat(tag).replace("\u200b", "").split())):
            self._builder.heading(int(tag.name[1]), heading, self._place_of(tag.line))
            if len(heading) <= self._builder.path.LONGEST:
                return
        if tag.name == "table" and _holds_data(tag):
            add_table(self._builder, self._rows(tag))
            return
        inner: Kind = "code" if tag.name == "pre" else "list" if tag.name == "li" else kind
        if tag.name == "ol":
            self._markers |= item_markers(tag)
        if tag.name == "li":
            self._opening = self._markers.pop(tag, "- ")
        self._depth += tag.name == "li"
        for child in tag.children:
            self.visit(child, inner)
        self._end_block(inner)
        if tag.name == "li":
            self._depth, self._opening = self._depth - 1, ""

    def _rows(self, table: Tag) -> Iterator[Row]:
        from_above: dict[int, list[str]] = {}
        for row in _parts(table, "tr", "caption"):
            if row.name == "caption":
                self._builder.add(" ".join(_flat(row).split()), self._place_of(row.line))
                continue
            cells: list[str] = []
            for cell in _parts(row, "td", "th"):
                _take_spanning(cells, from_above)
                for text in [_flat(cell), *[MERGED_LEFT] * (_span(cell, "colspan") - 1)]:
                    from_above[len(cells)] = [MERGED_UP] * (_span(cell, "rowspan") - 1)
                    cells.append(text)
            _take_spanning(cells, from_above)
            yield Row(self._place_of(row.line), cells)

    def _end_block(self, kind: Kind) -> None:
        text = "".join(self._pieces)
        if kind != "code":
            text = "\n".join(" ".join(line.split()) for line in joined_marks(text).strip().split("\n"))
        if kind != "code" and text in ("[ ]", "[x]"):
            self._opening += f"{text} "
        elif self._place and kind == "code":
            self._builder.add(text, self._place, kind, depth=self._depth)
        elif self._place:
            text, self._opening = self._opening + text, ""
            if text.startswith(("[ ] ", "[x] ")):
                text, kind = f"- {text}", "list"
            self._builder.add(text, self._place, kind, depth=self._depth)
        self._pieces, self._place = [], None
