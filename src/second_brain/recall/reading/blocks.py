"""The blocks of a note's own structure: what has to be shown with a unit for it to make sense."""

import re
from collections.abc import Callable, Iterable
from itertools import takewhile

from second_brain.recall.reading.units import Unit, units_of

_LEANS = re.compile(r"(It|Its|They|Their|He|His|She|Her|This|That|These|Those|So|Then|But)\b")
_WORDS_LEANED_ON = 45
_SHORT_CODE_WORDS = 30


class Section:
    """A passage's units and those next to it, as far as a list or a piece of code goes on. A block is their places."""

    def __init__(self, own: list[Unit]) -> None:
        hit = own[0].hit
        others = {other.position: other for other in hit.section()} if hit.section and hit.note_passages > 1 else {}
        self.units = own
        for step, edge in ((-1, 0), (1, -1)):
            position = hit.position + step
            while position in others:
                more = units_of(others[position])
                self.units = _joined(self.units, more) if step > 0 else _joined(more, self.units)
                goes_on = more[edge].piece.depth or more[edge].piece.kind == "code"
                position = position + step if goes_on else -1
        # A sentence may stand twice, and then the one in the passage that was read is meant.
        self._places = {unit.key: at for at, unit in enumerate(self.units)}
        self._places |= {unit.key: at for at, unit in enumerate(self.units) if unit.hit is hit}

    def place_of(self, unit: Unit) -> int | None:
        return self._places.get(unit.key)

    def words(self, block: Iterable[int]) -> int:
        return sum(self.units[at].words + bool(self.units[at].marker) for at in block)

    def block(self, at: int) -> set[int]:
        """The least that shows a unit truly: with its parents, what it leans on, and what it introduces."""
        unit, before = self.units[at], self.units[max(at - 1, 0)]
        if unit.piece.kind == "code":
            code = self._paragraph(at)
            return {*code, *self._parents(at), *self._lead_in(code[0])}
        leans = before.asks if unit.takes_turn else not unit.opens and _LEANS.match(unit.text)
        leaned_on = [at - 1] if at and leans and before.words + unit.words < _WORDS_LEANED_ON else []
        first = self._run(at, lambda other: other.piece.depth > 0).start
        lead_in = [place for place in self._lead_in(first) if unit.piece.depth and self.units[place].text.endswith(":")]
        return {at, *leaned_on, *lead_in, *self._parents(at), *self._introduced(at)}

    def siblings(self, at: int) -> list[list[int]]:
        """The items of the list that a unit is in, each with all that is under it."""
        depth, items = self.units[at].piece.depth, list[list[int]]()
        for place in self._run(at, lambda unit: unit.piece.depth >= depth) if depth else []:
            if not items or (self.units[place].marker and self.units[place].piece.depth == depth):
                items.append([])
            items[-1].append(place)
        return items

    def whole_list(self, items: list[list[int]]) -> set[int]:
        first = items[0][0]
        return {*self._parents(first), *self._lead_in(first), *(at for item in items for at in item)}

    def _run(self, at: int, belongs: Callable[[Unit], bool]) -> range:
        back = sum(1 for _ in takewhile(belongs, reversed(self.units[:at])))
        return range(at - back, at + sum(1 for _ in takewhile(belongs, self.units[at:])))

    def _paragraph(self, at: int) -> range:
        start = next((place for place in range(at, 0, -1) if self.units[place].opens), 0)
        return range(start, next((p for p in range(at + 1, len(self.units)) if self.units[p].opens), len(self.units)))

    def _parents(self, at: int) -> list[int]:
        parents, depth = [], self.units[at].piece.depth
        for place in range(at, -1, -1):
            unit = self.units[place]
            if unit.marker and unit.piece.depth <= depth:
                parents.append(place)
                depth = unit.piece.depth - 1
            if not depth:
                break
        return parents

    def _lead_in(self, first: int) -> list[int]:
        before = self.units[first - 1]
        return [first - 1] if first and before.piece.kind in ("prose", "list") and not before.only_points else []

    def _introduced(self, at: int) -> Iterable[int]:
        if at + 1 == len(self.units):
            return []
        unit, following = self.units[at : at + 2]
        unfinished = not unit.text.endswith((".", "!", "。"))
        if following.piece.kind == "code":
            code = self._paragraph(at + 1)
            return code if unfinished or self.words(code) <= _SHORT_CODE_WORDS else []
        if following.piece.depth > unit.piece.depth and (unfinished or unit.piece.depth):
            return self._run(at + 1, lambda other: other.piece.depth > unit.piece.depth)
        return [at + 1] if unit.asks or unit.text.endswith(":") or unit.piece.kind == "header" else []


def _joined(first: list[Unit], second: list[Unit]) -> list[Unit]:
    """A passage of prose may start by repeating the last sentence of the one before."""
    return first + second[bool(second[0].hit.repeated) and first[-1].text == second[0].text :]
