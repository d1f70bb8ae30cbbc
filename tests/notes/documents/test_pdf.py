from datetime import date
from pathlib import PurePath

import pytest

from second_brain.notes.model import UnreadableFileError
from second_brain.notes.reading import read_note

PICTURE = "q 500 0 0 700 50 50 cm BI /W 1 /H 1 /BPC 8 /CS /G ID x EI Q"


def text(*lines, top=600):
    return "".join(f"BT /F 11 Tf 72 {top - 13 * at} Td ({line}) Tj ET\n" for at, line in enumerate(lines))


def pdf(*pages, bookmarks=(), title="", trailer="", fields=()):
    first_mark = 4 + 2 * len(pages)
    kids = " ".join(f"{4 + 2 * at} 0 R" for at in range(len(pages)))
    outline = f"/Outlines <</First {first_mark} 0 R>>" if bookmarks else ""
    objects = [f"<</Type/Catalog/Pages 2 0 R{outline}>>", f"<</Type/Pages/Count {len(pages)}/Kids[{kids}]>>"]
    objects.append(f"<</Title({title})>>")
    font = "/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>"
    for at, content in enumerate(pages):
        objects.append(f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]{font}/Contents {5 + 2 * at} 0 R>>")
        objects.append(f"<</Length {len(content)}>>\nstream\n{content}\nendstream")
    for at, (name, page) in enumerate(bookmarks, 1):
        following = f"/Next {first_mark + at} 0 R" if at < len(bookmarks) else ""
        objects.append(f"<</Title({name})/Dest[{2 + 2 * page} 0 R/Fit]{following}>>")
    if fields:
        widgets = " ".join(f"{len(objects) + at} 0 R" for at in range(1, len(fields) + 1))
        objects[0] = objects[0][:-2] + f"/AcroForm<</Fields[{widgets}]>>>>"
        objects[3] = objects[3][:-2] + f"/Annots[{widgets}]>>"
        objects += [f"<</Type/Annot/Subtype/Widget{field}>>" for field in fields]
    body = "".join(f"{number} 0 obj\n{content}\nendobj\n" for number, content in enumerate(objects, 1))
    return f"%PDF-1.4\n{body}trailer\n<</Root 1 0 R/Info 3 0 R{trailer}>>\n%%EOF".encode()


def read(data):
    return read_note(PurePath("lease.pdf"), data, date(2026, 1, 1))


def test_passages_are_cited_by_page_under_the_headings_of_the_outline():
    pages = text("Preface.", "1 Rent", "It is due monthly."), text("Pay by transfer.", "2 Pets", "No dogs.")
    note = read(pdf(*pages, bookmarks=[("Rent", 1), ("Pets", 2)], title="The lease"))
    assert note.title == "The lease"
    assert [(p.place, p.heading, p.text) for p in note.passages] == [
        (("page", 1), "", "Preface."),
        (("page", 1), "Rent", "It is due monthly."),
        (("page", 2), "Rent", "Pay by transfer."),
        (("page", 2), "Pets", "No dogs."),
    ]


def test_a_title_made_up_by_a_program_gives_way_to_the_name_of_the_file():
    assert read(pdf(text("Words."), title="Microsoft Word - draft3.docx")).title == "lease"


def test_running_headers_and_page_numbers_are_left_out_but_changing_figures_stay():
    totals = [40, 75, 12]
    pages = [
        text(f"Acme report, page {at}", top=760) + text("Body.") + text(f"Total {total}", top=90) + text(at, top=30)
        for at, total in enumerate(totals, 1)
    ]
    assert [p.text for p in read(pdf(*pages)).passages] == [f"Body.\n\nTotal {total}" for total in totals]


def test_broken_words_are_mended_and_compounds_keep_their_hyphen():
    page = text("A well-known rule is that the land-", "lord keeps the deposit in a well-", "known bank.")
    assert read(pdf(page)).passages[0].text == (
        "A well-known rule is that the landlord keeps the deposit in a well-known bank."
    )


def test_a_partly_scanned_file_is_read_with_a_warning():
    note = read(pdf(text("Typed words."), PICTURE, ""))
    assert [p.text for p in note.passages] == ["Typed words."]
    assert note.warnings == ("only pictures on 1 of 3 pages (2); OCR would add them",)


LOCK = f"/Encrypt<</Filter/Standard/V 1/R 2/P -4/O<{'ab' * 32}>/U<{'cd' * 32}>>>/ID[<00><00>]"
REFUSED = {
    "locked with a password": pdf(text("Words."), trailer=LOCK),
    "only pictures": pdf(PICTURE, PICTURE + "\n" + text("Scanned by Acme")),
    "holds no text": pdf(""),
    "damaged": b"%PDF-1.4 and no more",
    "2,001 pages": pdf(*[""] * 2001),
}


@pytest.mark.parametrize("reason", REFUSED)
def test_a_file_that_cannot_be_read_is_refused_with_the_reason(reason):
    with pytest.raises(UnreadableFileError, match=reason):
        read(REFUSED[reason])


def across(*rows):
    cells = ((72 + 170 * column, 600 - 13 * at, cell) for at, row in enumerate(rows) for column, cell in enumerate(row))
    return "".join(f"BT /F 11 Tf {x} {y} Td ({cell}) Tj ET\n" for x, y, cell in cells)


@pytest.mark.parametrize("count", [2, 3])
def test_columns_drawn_across_the_page_are_read_one_after_another(count):
    columns = [
        [f"The {name} has been shut", f"since the {name} flooded and", "will open again in spring."]
        for name in ("mill", "inn", "school")
    ][:count]
    said = read(pdf(across(*zip(*columns, strict=True)))).passages[0].text
    assert said.split() == " ".join(line for column in columns for line in column).split()


def test_a_table_is_still_read_by_row():
    rows = [
        (f"Replace the {part} at home", f"Done by the builder on {day} May")
        for day, part in enumerate(["tap", "door", "roof"], 1)
    ]
    assert read(pdf(across(*rows))).passages[0].text.split() == " ".join(map(" ".join, rows)).split()


def test_a_forms_values_stand_beside_their_labels():
    fields = [
        "/FT/Tx/T(a)/V(HX-5)/Rect[120 598 200 610]",
        "/FT/Tx/T(b)/V(York)/Rect[290 598 400 610]",
        "/FT/Btn/T(c)/V/Off/AS/Off/Rect[55 585 66 596]",
        "/FT/Tx/T(d)/TU(Cause)/V(Burst pipe)/Rect[72 500 200 512]",
        "/FT/Tx/T(e)/Ff 8192/V(hunter2)/Rect[72 400 200 412]",
    ]
    note = read(pdf(across(["Policy:", "Town:"], ["Send photos"]), fields=fields))
    assert note.passages[0].text == "Policy: HX-5 Town: York\n\n- [ ] Send photos\nCause: Burst pipe"


def test_struck_and_raised_text_is_marked_but_underlined_text_is_not():
    raised = "BT /F 11 Tf 72 500 Td (Area 10) Tj /F 7 Tf 4 Ts (2) Tj /F 11 Tf 0 Ts ( in all.) Tj ET\n"
    page = text("900 950 a month.") + "72 603 18 0.6 re f 93 598 18 0.6 re f\n" + raised
    assert read(pdf(page)).passages[0].text.split() == "~~900~~ 950 a month. Area 10² in all.".split()
