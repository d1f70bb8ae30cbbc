"""OpenDocument, RTF, old Excel, Outlook, calendars, subtitles and source code."""

import struct
from datetime import date
from io import BytesIO
from pathlib import Path, PurePath
from zipfile import ZipFile

import pytest

from second_brain.notes.model import UnreadableFileError
from second_brain.notes.reading import read_note

STYLES = """<style o:name="gone"><text-properties o:text-line-through-style="solid"/></style>
<style o:name="heir" o:parent-style-name="gone"/><style o:name="up"><text-properties o:text-position="33% 58%"/></style>
<list-style o:name="steps"><list-level-style-number o:level="1" o:num-format="1" o:start-value="4"/></list-style>"""
CHOIR = """BEGIN:VEVENT\nUID:1\nSUMMARY:Choir\nDTSTART;TZID=Europe/Oslo:20240321T190000\nDURATION:PT90M
RRULE:FREQ=WEEKLY;UNTIL=20240411T170000Z\nEXDATE:20240328T180000Z\nEND:VEVENT
BEGIN:VEVENT\nUID:1\nSUMMARY:Choir\nRECURRENCE-ID:20240404T170000Z\nDTSTART:20240405T160000Z\nEND:VEVENT"""
CAPTIONS = "1\n00:01:02,000 --> 00:01:04,000\n<i>Åse: We meet in</i>\n\n2\n00:01:04,000 --> 00:01:06,000\nÅse: Malmö.\n"
RTF = (
    r"{\rtf1\ansi\ansicpg1252{\fonttbl{\f0 Arial;}}\pard\outlinelevel0 Floor\par\pard "
    r"Caf\'e9: {\strike 40} 55 for 9 m\super 2\nosupersub .{\v unseen}\par{\listtext 3.\tab}Sand\par"
    r"{\listtext \u9744?\tab}Oil\par\page Room\cell Cost\cell\row\intbl Back\par hall\cell 12\cell\row"
    r"\trowd\clvmrg\cellx1\cellx2\cell 14\cell\row}"
)


def read(name, data):
    return read_note(PurePath(name), data.encode() if isinstance(data, str) else data, date(2024, 1, 1))


def text_of(note):
    return "\n".join(passage.text for passage in note.passages)


def rows_of(note):
    return [list(row.cells) for row in note.facts.grids[0].rows]


def open_document(body, manifest=""):
    file = BytesIO()
    with ZipFile(file, "w") as archive:
        archive.writestr("content.xml", f'<all xmlns="urn:o" xmlns:o="urn:o">{STYLES}<body>{body}</body></all>')
        archive.writestr("META-INF/manifest.xml", f'<manifest xmlns="urn:o">{manifest}</manifest>')
    return file.getvalue()


def calendar(events):
    return f"BEGIN:VCALENDAR\nVERSION:2.0\nX-WR-TIMEZONE:Europe/Oslo\n{events}\nEND:VCALENDAR\n"


def outlook_message(subject, body):
    """A compound file: its table, its directory, and three streams of eight sectors each."""
    tags = struct.pack("<II8xII8x", 0x0037001F, 0, 0x1000001F, 0)
    streams = {
        "__properties_version1.0": (bytes(32) + tags).ljust(4096, b"\0"),
        "__substg1.0_0037001F": subject.ljust(2048).encode("utf-16-le"),
        "__substg1.0_1000001F": body.ljust(2048).encode("utf-16-le"),
    }

    def entry(name, kind, right, child, start, size):
        return struct.pack(
            "<64sHBBiii36xiQ", name.encode("utf-16-le"), len(name) * 2 + 2, kind, 1, -1, right, child, start, size
        )

    header = bytes.fromhex("d0cf11e0a1b11ae1") + struct.pack(
        "<16x5H6x10i", 62, 3, 65534, 9, 6, 0, 1, 1, 0, 4096, -2, 0, -2, 0, 0
    )
    table = struct.pack("<26i", -3, -2, *(-2 if at % 8 == 1 else at + 1 for at in range(2, 26)))
    entries = [entry(name, 2, at + 2 if at < 2 else -1, -1, 2 + 8 * at, 4096) for at, name in enumerate(streams)]
    directory = entry("Root Entry", 5, -1, 1, -2, 0) + b"".join(entries)
    return header.ljust(512, b"\xff") + table.ljust(512, b"\xff") + directory + b"".join(streams.values())


def test_open_document_text_keeps_what_its_looks_mean():
    body = """<text><tracked-changes><p>Deleted</p></tracked-changes><h>Floor</h>
    <p><span o:style-name="heir">£40</span> £55 for 9 m<span o:style-name="up">2</span><note><p>With tax</p></note></p>
    <list o:style-name="steps"><list-item><p>Sand</p></list-item></list><p>☐ Oil</p><soft-page-break/>
    <list o:style-name="steps" o:continue-numbering="true"><list-item><p>Wax</p></list-item></list></text>"""
    first, second = read("a.odt", open_document(body)).passages
    assert first.text == "~~£40~~ £55 for 9 m²\n\n[Footnote] With tax\n\n4. Sand\n- [ ] Oil"
    assert (second.text, second.heading, second.place) == ("5. Wax", "Floor", ("page", 2))


def test_an_open_document_sheet_fills_merged_cells_and_ignores_its_empty_million_rows():
    body = """<spreadsheet><table o:name="Costs">
    <table-row><table-cell><p>Room</p></table-cell><table-cell><p>Day</p></table-cell></table-row>
    <table-row><table-cell o:number-rows-spanned="2"><p>Hall</p></table-cell>
    <table-cell o:date-value="2024-02-01"><p>01/02/24</p></table-cell></table-row>
    <table-row><covered-table-cell/><table-cell o:date-value="2024-02-03"/></table-row>
    <table-row o:number-rows-repeated="1048000"><table-cell o:number-columns-repeated="16384"/></table-row>
    </table></spreadsheet>"""
    assert rows_of(read("a.ods", open_document(body))) == [["Hall", "2024-02-01"], ["Hall", "2024-02-03"]]


def test_open_document_slides_are_cited_by_slide_with_their_notes():
    body = """<presentation><page/><page><frame o:class="title"><p>Plan</p></frame>
    <frame o:class="footer"><p>Acme</p></frame><notes><frame><p>Speak up</p></frame></notes></page></presentation>"""
    (passage,) = read("a.odp", open_document(body)).passages
    assert (passage.text, passage.heading, passage.place) == ("Plan\n\n[Speaker notes] Speak up", "Plan", ("slide", 2))


def test_rtf_keeps_what_its_looks_mean():
    note = read("a.rtf", RTF)
    assert (note.passages[0].heading, note.passages[0].text) == (
        "Floor",
        "Café: ~~40~~ 55 for 9 m².\n\n3. Sand\n- [ ] Oil",
    )
    assert (rows_of(note), note.passages[1].place) == ([["Back hall", "12"], ["Back hall", "14"]], ("page", 2))


def test_an_old_workbook_keeps_dates_currencies_merged_cells_and_looks():
    text = text_of(read("a.xls", (Path(__file__).parent / "samples/costs.xls").read_bytes()))
    assert "Kitchen | Tiles, 4 m² | £40.5" in text
    assert "Kitchen | ~~Tap~~ | £81" in text
    assert "2024-03-02" in text


def test_an_outlook_message_is_read_as_mail():
    note = read("a.msg", outlook_message("Boiler", "Søren comes on Friday."))
    assert (note.title, note.passages[-1].text) == ("Boiler", "Søren comes on Friday.")


def test_repeats_keep_their_hour_across_summer_time_and_heed_exceptions():
    note = read("a.ics", calendar(CHOIR))
    assert sorted(row[1:3] for row in rows_of(note)) == [
        ["2024-03-21", "19:00"],
        ["2024-04-05", "18:00"],
        ["2024-04-11", "19:00"],
    ]
    assert (note.passages[0].heading, note.passages[0].date) == ("21 March 2024, Choir", date(2024, 3, 21))


def test_an_endless_repeat_is_bounded():
    note = read("a.ics", calendar("BEGIN:VEVENT\nSUMMARY:Pill\nDTSTART:20240101T080000\nRRULE:FREQ=DAILY\nEND:VEVENT"))
    assert len(note.passages) == 25
    assert 730 <= (date.fromisoformat(rows_of(note)[-1][1]) - date.today()).days <= 733


def test_a_calendar_keeps_cancellations_tasks_and_last_days_and_outlives_a_damaged_event():
    events = """BEGIN:VEVENT\nSUMMARY:Fair\nSTATUS:CANCELLED\nDTSTART;VALUE=DATE:20240601\nDTEND;VALUE=DATE:20240603
END:VEVENT\nBEGIN:VEVENT\nDTSTART:soon\nEND:VEVENT\nBEGIN:VTODO\nSUMMARY:Book the ferry\nEND:VTODO"""
    note = read("a.ics", calendar(events))
    assert (
        text_of(note) == "Fair was cancelled: ~~Fair is on Saturday 1 June 2024 to 2 June 2024.~~\n- [ ] Book the ferry"
    )
    assert note.warnings == ("damaged events were left out: 1, the first on line 10",)


def test_a_description_in_html_keeps_what_is_struck_out():
    event = "BEGIN:VEVENT\nDTSTART:20240101T080000\nDESCRIPTION:Bring <s>tea</s> <b>cake</b>\nEND:VEVENT"
    assert text_of(read("a.ics", calendar(event))).endswith("Bring ~~tea~~ cake")


def test_captions_are_joined_into_turns_under_speaker_and_time():
    (passage,) = read("a.srt", CAPTIONS).passages
    assert (passage.text, passage.heading, passage.place) == ("Åse: We meet in Malmö.", "Åse at 0:01:02", ("line", 3))


def test_code_has_no_tags_or_links():
    note = read("a.c", "#include <stdio.h>\n\nint grid[[2]];\n")
    assert (note.tags, note.links, note.passages[0].kind) == ((), (), "code")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    ("name", "text"), [("a.srt", CAPTIONS), ("a.ics", calendar(CHOIR)), ("a.rtf", RTF), ("a.py", "# é\nx = 1\n")]
)
def test_text_formats_read_the_same_as_windows_saves_them(name, text, encoding):
    assert read(name, text.replace("\n", "\r\n").encode(encoding)) == read(name, text)


REFUSED = [
    *((f"a.{ending}", "Just some words.", "damaged") for ending in ("odt", "rtf", "xls", "msg", "ics")),
    ("a.ods", open_document("", "<encryption-data/>"), "locked"),
    ("a.vtt", "WEBVTT\n", "no subtitles"),
    ("a.js", "var a=1;" * 500, "minified"),
    ("a.go", "// Code generated by stringer. DO NOT EDIT.\npackage a\n", "generated"),
    ("a.py", "\nDB_PASSWORD = 'hunter2222'\n", "secret: line 2"),
]


@pytest.mark.parametrize(("name", "data", "reason"), REFUSED, ids=[case[0] for case in REFUSED])
def test_a_file_is_refused_with_its_reason(name, data, reason):
    with pytest.raises(UnreadableFileError, match=reason):
        read(name, data)
