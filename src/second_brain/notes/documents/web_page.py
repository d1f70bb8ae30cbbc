"""Saved web pages, cited by the line of the file on which a block starts."""

from second_brain.notes.documents.html_content import HtmlWriter, drop_navigation, page_title
from second_brain.notes.documents.html_tree import Tag, decode_html, parse_html
from second_brain.notes.documents.refusals import with_text
from second_brain.notes.model import Outline, Place
from second_brain.notes.structure import OutlineBuilder

_DATE_NAMES = ("article:published_time", "datepublished", "date", "dc.date", "dcterms.date")


def read_web_page(data: bytes) -> Outline:
    root = parse_html(decode_html(data))
    metadata = {
        (tag.get("name") or tag.get("property") or tag.get("itemprop")).lower(): tag.get("content")
        for tag in root.descendants()
        if tag.name == "meta"
    }
    title = metadata.get("og:title") or page_title(root)
    drop_navigation(root)
    builder = OutlineBuilder()
    writer = HtmlWriter(builder, lambda line: Place("line", line))
    for content in _main_content(root) or [root]:
        writer.write(content)
    date = next(filter(None, map(metadata.get, _DATE_NAMES)), None)
    reason = "no text: it holds only pictures, navigation or scripts"
    return with_text(builder.finish(title=title, date=date, private=metadata.get("private")), reason)


def _main_content(tag: Tag) -> list[Tag]:
    if tag.name == "main" or tag.get("role") == "main":
        return [tag] if tag.text().strip() else []
    return [main for child in tag.children if isinstance(child, Tag) for main in _main_content(child)]
