"""The zip archive that an Office file or an EPUB is, opened within limits and never unpacked to disk."""

import posixpath
from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from typing import NamedTuple
from urllib.parse import unquote
from xml.etree.ElementTree import Element
from zipfile import ZipFile

from defusedxml import DefusedXmlException, ElementTree

from second_brain.notes.documents.refusals import refusing_damage
from second_brain.notes.model import UnreadableFileError

MOST_MEMBERS = 10_000
MOST_MEGABYTES = 500
MOST_EXPANSION = 200
# Repetitive XML packs very well, so a small archive may expand by any factor.
MEGABYTES_AT_ANY_EXPANSION = 20
_MEGABYTE = 2**20
_COMPOUND_FILE = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"
_LOCKED = "locked with a password; save a copy without one"


class Relation(NamedTuple):
    id: str
    kind: str
    member: str


class Archive:
    """Archives inside this one are never opened."""

    def __init__(self, zipped: ZipFile) -> None:
        self._zipped = zipped
        self.members = frozenset(zipped.namelist())

    def read(self, member: str) -> bytes:
        with self._zipped.open(member) as file:
            # With a length, a member that understates its size is not inflated beyond it.
            return file.read(self._zipped.getinfo(member).file_size)

    def xml(self, member: str) -> Element:
        try:
            root: Element = ElementTree.fromstring(self.read(member))
        except DefusedXmlException as error:
            raise UnreadableFileError("its XML declares entities, which are never expanded") from error
        return root

    def relations(self, member: str) -> list[Relation]:
        """The parts of an Office file that one of its parts refers to. The name of the file itself is ""."""
        folder, name = posixpath.split(member)
        listing = posixpath.join(folder, "_rels", f"{name}.rels")
        found = [
            Relation(
                entry.get("Id", ""), posixpath.basename(entry.get("Type", "")), beside(member, entry.get("Target", ""))
            )
            for entry in (self.xml(listing) if listing in self.members else ())
        ]
        return [relation for relation in found if relation.member in self.members]

    def related(self, member: str, kind: str) -> list[str]:
        return [relation.member for relation in self.relations(member) if relation.kind == kind]

    def office_properties(self) -> dict[str, object]:
        """Without the date of creation, which is often that of a template."""
        for member in self.related("", "core-properties"):
            core = self.xml(member)
            title = core.findtext("{*}title", "")
            return {
                "title": title.replace("PowerPoint Presentation", ""),
                "tags": core.findtext("{*}keywords", "").replace(";", ","),
            }
        return {}


def beside(member: str, address: str) -> str:
    """The member that an address written in another one points to."""
    return posixpath.normpath(posixpath.join(posixpath.dirname(member), unquote(address.partition("#")[0]))).lstrip("/")


@contextmanager
def open_archive(data: bytes, format_name: str) -> Iterator[Archive]:
    """Whatever goes wrong while it is open is raised as an UnreadableFileError."""
    if not data:
        raise UnreadableFileError("no text: the file is empty")
    if data.startswith(_COMPOUND_FILE):
        locked = "EncryptedPackage".encode("utf-16-le") in data
        raise UnreadableFileError(_LOCKED if locked else f"in an old Office format; save it again as {format_name}")
    damaged = f"damaged archive, or not really {format_name}; open it and save it again"
    with refusing_damage(damaged), ZipFile(BytesIO(data)) as zipped:
        _check_limits(zipped, len(data))
        yield Archive(zipped)


def _check_limits(zipped: ZipFile, packed: int) -> None:
    members = zipped.infolist()
    if len(members) > MOST_MEMBERS:
        raise UnreadableFileError(f"its archive holds more than the limit of {MOST_MEMBERS:,} files")
    if any(member.flag_bits & 1 for member in members):
        raise UnreadableFileError(_LOCKED)
    unpacked = sum(member.file_size for member in members)
    if unpacked > MOST_MEGABYTES * _MEGABYTE:
        raise UnreadableFileError(f"it unpacks to more than the limit of {MOST_MEGABYTES} MB")
    if unpacked > max(MEGABYTES_AT_ANY_EXPANSION * _MEGABYTE, MOST_EXPANSION * packed):
        raise UnreadableFileError(f"it unpacks to more than the limit of {MOST_EXPANSION} times its size")
    # The Office libraries inflate a member whole before they notice that its stated size was false.
    for member in members:
        with zipped.open(member) as file:
            while file.read(_MEGABYTE):
                pass
