"""The files attached to a message, read by their own readers and kept under a heading that names them."""

import re
from contextvars import ContextVar
from dataclasses import replace
from pathlib import PurePosixPath

from second_brain.notes.documents.refusals import refusing_damage
from second_brain.notes.facts.grids import find_grids
from second_brain.notes.formats import EXTENSIONS, reader_for
from second_brain.notes.front_matter import is_true
from second_brain.notes.model import Outline, Place, Row, UnreadableFileError
from second_brain.notes.privacy import is_declared_private, stray_mark
from second_brain.notes.secret_names import is_secret_name
from second_brain.notes.structure import OutlineBuilder, line_offsets

MOST_ATTACHMENTS = 20
MOST_MEGABYTES = 20
MOST_CHARACTERS = 2_000_000
MOST_DEPTH = 2
# A reader is given only bytes, so a mail inside a mail learns its depth from here.
_DEPTH = ContextVar("attachment_depth", default=0)


class Attachments:
    """Those of one message. One that cannot be read leaves a warning, and the message is read without it."""

    def __init__(self, builder: OutlineBuilder) -> None:
        self.private = False
        self.warnings: list[str] = []
        self._builder = builder
        self._count = self._characters = 0

    def add(self, name: str, data: bytes, place: Place) -> None:
        path = PurePosixPath(" ".join(name.replace("\\", "/").split()))
        if path.suffix.lower() not in EXTENSIONS:
            return
        try:
            outline = self._read(path, data)
        except UnreadableFileError as error:
            self.warnings.append(f"the attachment {path.name} is left out: {error}")
        else:
            self._write(outline, f"Attachment {path.name}", place)
            self.warnings += [f"the attachment {path.name}: {warning}" for warning in outline.warnings]

    def _read(self, path: PurePosixPath, data: bytes) -> Outline:
        self._count += 1
        if is_secret_name(path.name):
            raise UnreadableFileError("likely a secret")
        if self._count > MOST_ATTACHMENTS or _DEPTH.get() >= MOST_DEPTH:
            raise UnreadableFileError(f"beyond the limit of {MOST_ATTACHMENTS} attachments, {MOST_DEPTH} deep")
        if len(data) > MOST_MEGABYTES * 2**20:
            raise UnreadableFileError(f"larger than the limit of {MOST_MEGABYTES} MB")
        outer = _DEPTH.set(_DEPTH.get() + 1)
        try:
            with refusing_damage("damaged"):
                outline = reader_for(path.suffix)(data)
        finally:
            _DEPTH.reset(outer)
        if is_declared_private(outline) or stray_mark(outline.text):
            self.private = True
            self.warnings.append(f"taken as private, because the attachment {path.name} is")
        if is_true(outline.properties.get("generated")):
            raise UnreadableFileError("it is marked as generated")
        if self._characters + len(outline.text) > MOST_CHARACTERS:
            raise UnreadableFileError(f"beyond the limit of {MOST_CHARACTERS:,} characters for all attachments")
        self._characters += len(outline.text)
        return outline

    def _write(self, outline: Outline, label: str, place: Place) -> None:
        path, outside = self._builder.path, self._builder.path.headings
        label = label[: path.LONGEST]
        for block in outline.blocks:
            is_paged = block.place and block.place.unit in ("page", "slide")
            within = f", {block.place.unit} {block.place.number}" if block.place and is_paged else ""
            path.headings = (*outside, label + within, *block.headings)
            # An attachment's properties are not the message's.
            kind = "prose" if block.kind == "properties" else block.kind
            text = outline.text[block.start : block.end]
            text = re.sub(r"\d+|#", str(block.number), text, count=1) if block.number else text
            self._builder.add(text, place, kind, block.context, block.depth)
        path.headings = outside
        for grid in find_grids(outline, line_offsets(outline.text)):
            rows = [Row(place, row.cells) for row in grid.rows]
            self._builder.grids.append(replace(grid, headings=(*outside, label, *grid.headings), rows=rows))
