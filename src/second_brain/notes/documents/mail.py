"""Mail saved as .eml: who wrote to whom and when, what they wrote, and what they attached."""

import re
from collections.abc import Callable, Iterator
from email import message_from_bytes, policy
from email.message import MIMEPart
from email.utils import parsedate_to_datetime
from functools import partial

from second_brain.notes.decoding import decode
from second_brain.notes.documents.attachments import Attachments
from second_brain.notes.documents.html_content import HtmlWriter, drop_navigation
from second_brain.notes.documents.html_tree import decode_declared, parse_html
from second_brain.notes.documents.refusals import refusing_damage
from second_brain.notes.model import Outline, Place, UnreadableFileError
from second_brain.notes.secret_names import is_secret_name
from second_brain.notes.structure import LONGEST_CONTEXT, OutlineBuilder, paragraph_blocks

_SHOWN_HEADERS = ("From", "To", "Cc", "Date", "Subject")
_ENCRYPTED = ("multipart/encrypted", "application/pkcs7-mime", "application/x-pkcs7-mime")
_LOCKED = "locked: the mail is encrypted; save a decrypted copy"
_DAMAGED = "damaged mail: its headers or parts cannot be read; export it again"
_POINTS_ELSEWHERE = re.compile(r"\b(?:html|browser|online|(?:e-?)?mail (?:client|program|reader))\b", re.IGNORECASE)
_LONGEST_STUB = 100
_UNICODE_MARKS = (b"\xef\xbb\xbf", b"\xff\xfe", b"\xfe\xff")


def read_mail(data: bytes) -> Outline:
    if data.startswith(_UNICODE_MARKS):
        data = decode(data).encode()
    data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    with refusing_damage(_DAMAGED):
        return read_message(message_from_bytes(data.lstrip(), policy=policy.default), data)


def read_message(message: MIMEPart, source: bytes = b"") -> Outline:
    """One message with its attachments. Lines are counted in `source`, the bytes that it was parsed from."""
    with refusing_damage(_DAMAGED):
        if not any(name in message for name in _SHOWN_HEADERS):
            raise UnreadableFileError("not a mail: it has no sender, recipient, date or subject")
        if message.get_content_type() in _ENCRYPTED:
            raise UnreadableFileError(_LOCKED)
        writer = _MailWriter(source)
        writer.add_message(message)
        outline = writer.builder.finish(
            title=_header(message, "Subject"),
            date=_day(_header(message, "Date")),
            sensitivity=" ".join(filter(None, (_header(part, "Sensitivity") for part in message.walk()))),
            private="true" if writer.attachments.private else "",
        )
    outline.warnings += writer.attachments.warnings
    return outline


def _header(message: MIMEPart, name: str) -> str:
    """Each is read as free text, so that a malformed address or date is still shown as it was written."""
    raw = next((value for key, value in message.raw_items() if key.lower() == name.lower()), "")
    text = decode(raw.encode(errors="surrogateescape"))
    return str(policy.default.header_factory("Subject", " ".join(text.split()))).encode(errors="replace").decode()


def _day(written: str) -> str:
    """The day in the sender's own time zone."""
    try:
        return parsedate_to_datetime(written).date().isoformat()
    except (ValueError, OverflowError):
        return written


class _MailWriter:
    """The parser reports no positions, so each part is looked for in the file, after the one before."""

    def __init__(self, data: bytes) -> None:
        self.builder = OutlineBuilder()
        self.attachments = Attachments(self.builder)
        self._data = data
        self._offset = 0

    def add_message(self, message: MIMEPart) -> None:
        first_header = re.compile(rb"(?im)^(?:from|to|cc|date|subject):").search(self._data, self._offset)
        place = Place("line", self._line(first_header.start() if first_header else self._offset))
        lines = [f"{name} {value}" for name in _SHOWN_HEADERS if (value := _header(message, name))]
        if attached := [name for part in message.walk() if (name := part.get_filename())]:
            lines.append(f"Attached {', '.join(attached)}".encode(errors="replace").decode())
        self.builder.add("\n".join(lines), place, "properties")
        self._add_part(message, wanted=True)

    def _add_part(self, part: MIMEPart, wanted: bool) -> None:
        if not part.is_multipart():
            self._add_leaf(part, wanted)
            return
        inner = [child for child in part.get_payload() if isinstance(child, MIMEPart)]
        chosen = inner
        if part.get_content_subtype() == "alternative":
            chosen = _fullest(inner)
        for child in inner:
            if wanted and part.get_content_type() == "message/rfc822":
                self.add_message(child)
            else:
                self._add_part(child, wanted and child in chosen)

    def _add_leaf(self, part: MIMEPart, wanted: bool) -> None:
        encoding = str(part.get("Content-Transfer-Encoding", "")).strip().lower()
        encoded = encoding in ("base64", "quoted-printable")
        raw = str(part.get_payload()).encode(errors="replace") if encoded else _content(part)
        found = self._data.find(b"\n\n" + raw, self._offset)
        first_line = self._line(found + 2 if found >= 0 else self._offset)
        self._offset = found + 1 + len(raw) if found >= 0 else self._offset
        name = (part.get_filename() or "").encode(errors="replace").decode()
        if part.is_attachment() or (name and part.get_content_type() not in ("text/plain", "text/html")):
            if part.get_content_maintype() != "image":
                self.attachments.add(name, _file_content(part), Place("line", first_line))
            return
        if is_secret_name(name):
            return
        # Of the HTML beside a plain version only the tables are kept, since the plain one has lost their columns.
        for_tables = part.get_content_type() == "text/html"
        if not (wanted or for_tables) or part.get_content_type() not in ("text/plain", "text/html"):
            return
        text = _text(part)
        place_of = partial(_place, first_line, list(_line_starts(raw, encoding)))
        if part.get_content_subtype() == "html":
            root = parse_html(text)
            drop_navigation(root, in_content=True)
            builder = self.builder if wanted else OutlineBuilder()
            builder.grids = self.builder.grids
            HtmlWriter(builder, place_of).write(root)
        else:
            self._add_plain(text, place_of)

    def _add_plain(self, text: str, place_of: Callable[[int], Place]) -> None:
        if text.lstrip().startswith("-----BEGIN PGP MESSAGE-----"):
            raise UnreadableFileError(_LOCKED)
        line, previous = 1, 0
        for block in paragraph_blocks(text, 0, len(text)):
            line, previous = line + text.count("\n", previous, block.start), block.start
            rows = text[block.start : block.end].rstrip("\n").split("\n")
            if len(rows) > 1 and all(row.startswith("|") for row in rows):
                for at, row in enumerate(rows):
                    self.builder.add(row, place_of(line + at), "table", rows[0][:LONGEST_CONTEXT] if at else "")
            else:
                self.builder.add(text[block.start : block.end], place_of(line))

    def _line(self, offset: int) -> int:
        return self._data.count(b"\n", 0, offset) + 1


def _fullest(versions: list[MIMEPart]) -> list[MIMEPart]:
    """The plain version, unless it only stands in for the HTML."""
    plain = [p for p in versions if p.get_content_type() == "text/plain" and _content(p).strip()][:1]
    rich = [p for p in versions if p.is_multipart() or p.get_content_type() == "text/html"][-1:]
    pages = [p for version in rich for p in version.walk() if p.get_content_type() == "text/html"]
    return rich if not plain or (pages and _is_stub(_text(plain[0]), _text(pages[0]))) else plain


def _is_stub(plain: str, html: str) -> bool:
    root = parse_html(html)
    drop_navigation(root, in_content=True)
    HtmlWriter(shown := OutlineBuilder(), partial(Place, "line")).write(root)
    said, meant = (set(re.findall(r"\w+", re.sub(r"https?:\S+", "", t.lower()))) for t in (plain, shown.finish().text))
    if len(said) < _LONGEST_STUB and _POINTS_ELSEWHERE.search(plain):
        return len(meant - said) * 10 > len(meant)
    return len(meant) > len(said) and len(meant - said) * 2 > len(meant)


def _text(part: MIMEPart) -> str:
    return decode_declared(_content(part), part.get_content_charset())


def _file_content(part: MIMEPart) -> bytes:
    """The mail knows a text file's encoding, which its reader would have to guess."""
    is_text = part.get_content_type() in ("text/plain", "text/csv") and part.get_content_charset()
    return _text(part).encode(errors="replace") if is_text else _content(part)


def _content(part: MIMEPart) -> bytes:
    content = part.get_payload(decode=True)
    return content if isinstance(content, bytes) else b""


def _line_starts(raw: bytes, encoding: str) -> Iterator[int]:
    """For each decoded line, how far below the part's start it begins. Base64 has no lines to point at."""
    yield 0
    if encoding == "base64":
        return
    for at, line in enumerate(raw.split(b"\n")):
        if encoding == "quoted-printable":
            yield from [at] * line.upper().count(b"=0A")
            if line.endswith(b"="):
                continue
        yield at + 1


def _place(first_line: int, starts: list[int], line: int) -> Place:
    return Place("line", first_line + starts[min(line, len(starts)) - 1])
