"""The state of the index, and the notes in it."""

from typing import Literal

from pydantic import Field

from second_brain.contracts.base import Contract


class FileRemark(Contract):
    path: str
    reason: str


class FolderStatus(Contract):
    path: str
    notes: int
    missing: bool = False


class IndexStatus(Contract):
    """`skipped` files are not searched; `warnings` name files that are, with a doubt."""

    notes: int
    passages: int
    embedded: int
    pictures: int = 0
    folders: list[FolderStatus] = Field(default_factory=list)
    skipped: list[FileRemark] = Field(default_factory=list)
    warnings: list[FileRemark] = Field(default_factory=list)
    embedder: str | None = None
    language: str | None = None


class SyncReport(IndexStatus):
    """What one pass changed, and the index after it."""

    added: int = 0
    updated: int = 0
    removed: int = 0
    newly_embedded: int = 0
    notices: list[str] = Field(default_factory=list)


class IndexProgress(Contract):
    stage: Literal["reading", "embedding"]
    done: int
    total: int


class NotePage(Contract):
    """One page of a note's indexed text."""

    path: str
    title: str
    text: str
    page: int
    pages: int
    headings: list[str] = Field(default_factory=list)
    tags: list[str] = Field(default_factory=list)
    links: list[str] = Field(default_factory=list)
    backlinks: list[str] = Field(default_factory=list)
    generated: bool = False
    nearest: list[str] = Field(default_factory=list)


class RelatedNotes(Contract):
    """The paths of the notes that a note links to, that link to it, and that are most like it, nearest first."""

    path: str
    title: str
    links: list[str]
    backlinks: list[str]
    nearest: list[str]
    nearest_by: Literal["meaning", "keywords"]


class SavedNote(Contract):
    path: str
    title: str


class Check(Contract):
    name: str
    ok: bool
    detail: str
    advice: str | None = None


class Checkup(Contract):
    ok: bool
    checks: list[Check]
