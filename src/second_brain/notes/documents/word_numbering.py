"""The numbers that Word shows before list items and headings. The file holds only the rules for counting."""

import re
from collections import defaultdict
from xml.etree.ElementTree import Element

from second_brain.notes.documents.runs import numeral

W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
WINGDINGS_BOXES = {"\uf06f": "☐", "\uf0a8": "☐", "\uf078": "☒", "\uf0fd": "☒", "\uf0fe": "☑"}


def _value(element: Element | None, name: str, default: str = "") -> str:
    found = None if element is None else element.find(W + name)
    return default if found is None else found.get(f"{W}val", default)


class Numbering:
    """Lists that share a definition count on from one another, unless one says where it starts."""

    def __init__(self, parts: list[Element]) -> None:
        self._lists = {one.get(f"{W}numId"): one for part in parts for one in part.findall(f"{W}num")}
        self._definitions = {
            one.get(f"{W}abstractNumId"): one for part in parts for one in part.findall(f"{W}abstractNum")
        }
        self._counts: dict[str, dict[int, int]] = defaultdict(dict)
        self._begun: set[tuple[str, int]] = set()

    def next_label(self, list_id: str, level: int) -> str:
        """Counts one more item. A plain bullet has no label."""
        if (listed := self._lists.get(list_id)) is None:
            return ""
        counts, rule = self._counts[_value(listed, "abstractNumId")], self._rule(listed, level)
        restart = _value(listed.find(f"{W}lvlOverride[@{W}ilvl='{level}']"), "startOverride")
        if restart and (list_id, level) not in self._begun:
            counts[level] = int(restart)
        else:
            counts[level] = counts[level] + 1 if level in counts else int(_value(rule, "start", "1"))
        self._begun.add((list_id, level))
        for deeper in [at for at in counts if at > level]:
            del counts[deeper]
        pattern = _value(rule, "lvlText")
        if _value(rule, "numFmt") in ("bullet", "none"):
            return pattern if pattern in ("☐", "☑", "☒") else ""

        def shown(found: re.Match[str]) -> str:
            at = int(found[1]) - 1
            own = self._rule(listed, at)
            return numeral(counts.setdefault(at, int(_value(own, "start", "1"))), _value(own, "numFmt"))

        return re.sub(r"%([1-9])", shown, pattern).strip()

    def _rule(self, listed: Element, level: int) -> Element | None:
        sources = listed, self._definitions.get(_value(listed, "abstractNumId"), listed)
        return next((rule for one in sources for rule in one.iterfind(f".//{W}lvl[@{W}ilvl='{level}']")), None)
