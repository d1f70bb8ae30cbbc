"""EPUB books, cited by printed page where the book marks them, and otherwise by line within the chapter's file."""

import posixpath
import re

from second_brain.notes.documents.archive import Archive, beside, open_archive
from second_brain.notes.documents.html_content import HtmlWriter, drop_navigation, page_title
from second_brain.notes.documents.html_tree import Tag, Text, decode_html, parse_html
from second_brain.notes.documents.refusals import with_text
from second_brain.notes.model import Kind, Outline, Place, UnreadableFileError
from second_brain.notes.structure import OutlineBuilder

_ENCRYPTION = "META-INF/encryption.xml"


def read_epub(data: bytes) -> Outline:
    builder = OutlineBuilder()
    writer = _BookWriter(builder)
    with open_archive(data, "EPUB") as archive:
        listing = archive.xml("META-INF/container.xml").findall(".//{*}rootfile")[0].attrib["full-path"]
        package = archive.xml(listing)
        title = package.findtext("{*}metadata//{*}title", "")
        items = {item.get("id"): item for item in package.iterfind("{*}manifest/{*}item")}
        spine = [items.get(entry.get("idref")) for entry in package.iterfind("{*}spine/{*}itemref")]
        chapters = dict.fromkeys(
            beside(listing, item.attrib["href"])
            for item in spine
            if item is not None and "html" in item.get("media-type", "html")
        )
        if _encrypted(archive).intersection(chapters):
            raise UnreadableFileError("locked by DRM; only a copy without it can be read")
        for chapter in filter(archive.members.__contains__, chapters):
            root = parse_html(decode_html(archive.read(chapter)))
            name = page_title(root)
            # A line means nothing without its chapter, so this stands until the chapter's own first heading.
            builder.heading(1, "", Place("line", 1))
            builder.path.enter(7, name if name and name != title else posixpath.basename(chapter))
            drop_navigation(root, in_content=True)
            writer.write(root)
    outline = builder.finish(title=title)
    if missing := sorted(chapters.keys() - archive.members):
        outline.warnings.append(f"chapters are missing from its archive, such as {missing[0]}")
    return with_text(outline)


def _encrypted(archive: Archive) -> set[str]:
    """Books without DRM list their fonts here too."""
    if _ENCRYPTION not in archive.members:
        return set()
    return {beside("", entry.get("URI", "")) for entry in archive.xml(_ENCRYPTION).iterfind(".//{*}CipherReference")}


class _BookWriter(HtmlWriter):
    def __init__(self, builder: OutlineBuilder) -> None:
        super().__init__(builder, lambda line: Place("page", self._page) if self._page else Place("line", line))
        self._page = 0

    def visit(self, node: Tag | Text, kind: Kind) -> None:
        if isinstance(node, Tag) and "pagebreak" in node.get("epub:type") + node.get("role"):
            label = node.get("title") or node.get("aria-label") or node.text().strip() or node.get("id")
            number = re.search(r"\d{1,6}", label)
            self._page = int(number[0]) if number else 0
            if len(node.text().split()) <= 2:
                return
        super().visit(node, kind)
