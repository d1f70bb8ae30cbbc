"""What HTML shows only by its looks, as text: boxes, struck-out and raised words, and the numbers of a list."""

import re
from collections.abc import Iterator
from string import ascii_lowercase

from second_brain.notes.documents.html_tree import Tag, Text
from second_brain.notes.inline import struck, subscript, superscript, task_box

_LINE_THROUGH = re.compile(r"text-decoration[\w-]*\s*:[^;]*line-through", re.IGNORECASE)
_SHIFTED = re.compile(r"vertical-align\s*:\s*(su[pb])", re.IGNORECASE)
_MEETING_MARKS = re.compile(r"(?<=[^\s~])~~( *)~~(?=[^\s~])")
_ROMAN = ("", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix")


def spell_out(tag: Tag, is_struck: bool = False) -> None:
    """Rewrites the text under a tag."""
    is_struck = is_struck or tag.name in ("del", "s", "strike") or bool(_LINE_THROUGH.search(tag.get("style")))
    shift = styled[1].lower() if (styled := _SHIFTED.search(tag.get("style"))) else tag.name
    if shift in ("sup", "sub"):
        tag.children = [Text((superscript if shift == "sup" else subscript)(tag.text()), tag.line)]
    for at, child in enumerate(tag.children):
        if isinstance(child, Tag):
            spell_out(child, is_struck)
        elif is_struck:
            tag.children[at] = child._replace(content=struck(child.content))
    if (done := _ticked(tag)) is not None and all(_ticked(inner) is None for inner in _own_parts(tag)):
        tag.children.insert(0, Text(f" {task_box(done)}", tag.line))


def joined_marks(text: str) -> str:
    """One pair of marks around struck words that were in several tags or lines."""
    return _MEETING_MARKS.sub(r"\1", text) if "~~" in text else text


def item_markers(ordered: Tag) -> dict[Tag, str]:
    """What a browser puts before each item."""
    items = [part for part in _own_parts(ordered) if part.name == "li"]
    step = -1 if "reversed" in ordered.attributes else 1
    number, markers = _whole(ordered.get("start"), len(items) if step < 0 else 1), {}
    for item in items:
        number = _whole(item.get("value"), number)
        markers[item] = _marker(number, ordered.get("type"))
        number += step
    return markers


def _own_parts(tag: Tag) -> Iterator[Tag]:
    """Its descendants outside the lists that it holds."""
    for child in tag.children:
        if isinstance(child, Tag) and child.name not in ("ul", "ol"):
            yield child
            yield from _own_parts(child)


def _ticked(tag: Tag) -> bool | None:
    """None for what is no box. Editors each have their own way to write one."""
    if tag.name == "input" and tag.get("type").lower() in ("checkbox", "radio"):
        return "checked" in tag.attributes
    if state := tag.get("aria-checked") or tag.get("data-checked"):
        return state == "true"
    names = {*tag.get("class").split(), tag.get("data-list")}
    if names & {"checkbox-on", "checkbox-off"} or (tag.name == "li" and names & {"checked", "unchecked"}):
        return bool(names & {"checkbox-on", "checked"})
    return None


def _whole(written: str, otherwise: int) -> int:
    return int(written) if re.fullmatch(r"[0-9]{1,6}", written.strip()) else otherwise


def _marker(number: int, style: str) -> str:
    if style in ("a", "A") and 0 < number <= len(ascii_lowercase):
        label = ascii_lowercase[number - 1]
    elif style in ("i", "I") and 0 < number < 40:
        label = "x" * (number // 10) + _ROMAN[number % 10]
    else:
        return f"{number}. "
    return f"- ({label.upper() if style.isupper() else label}) "
