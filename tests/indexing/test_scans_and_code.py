"""Pictures of text, and source code, in a folder of notes."""

from io import BytesIO

import pypdfium2 as pdfium
import pytest
from PIL import Image, ImageDraw, ImageFont

from second_brain.indexing.recognising import AWAITS_OCR
from tests.notes.documents.test_pdf import pdf, text

pytestmark = pytest.mark.usefixtures("keywords_only")


def picture(words, kind):
    image, file = Image.new("RGB", (700, 240), "white"), BytesIO()
    ImageDraw.Draw(image).text((20, 90), words, "black", ImageFont.load_default(36))
    image.save(file, kind)
    return file.getvalue()


def test_scans_are_read_last_and_once_and_forgetting_erases_their_text(brain, home, notes, write):
    brain.add(notes)
    lease, file = pdfium.PdfDocument(pdf(text("The lease of the flat runs until the end of June."))), BytesIO()
    lease.import_pages(pdfium.PdfDocument(picture("The deposit is 950 euros", "PDF")))
    lease.save(file)
    write("lease.pdf", file.getvalue())
    ticket = write("ticket.png", picture("Cloakroom ticket 48213", "PNG"))
    assert "48213" not in brain.chat("What is the cloakroom ticket?").response_text
    assert AWAITS_OCR in [remark.reason for remark in brain.status().skipped]

    report = brain.sync()
    assert (report.notes, report.skipped, report.warnings) == (2, [], [])
    source = brain.chat("How much is the deposit?").sources[0]
    assert (source.text, source.heading, source.location.page) == ("The deposit is 950 euros", "Read by OCR", 2)
    assert "end of June" in brain.read_note("lease.pdf").text

    (kept,) = [file for file in home.rglob("ocr/*") if b"48213" in file.read_bytes()]
    kept.write_bytes(kept.read_bytes().replace(b"48213", b"77777"))
    renamed = ticket.rename(notes / "coat.png")
    brain.sync()
    assert "77777" in brain.read_note("coat.png").text
    brain.forget(renamed)
    assert len(list(home.rglob("ocr/*"))) == 1


def test_a_repositorys_code_is_read_only_when_it_is_added_itself(brain, notes, write):
    for name in ("backup.py", "secrets.py", "vendor/lib.js", "app/main.py", "app/README.md", "app/dist/main.js"):
        write(name, "# Backups are kept for 45 days.\n")
    write("app/package.json", "{}")
    report = brain.add(notes)
    reasons = {remark.path.removeprefix(f"{notes}/"): remark.reason for remark in report.skipped}
    assert report.notes == 2
    assert (reasons["secrets.py"], reasons["vendor/lib.js"]) == ("likely a secret", "vendored or generated code")
    assert reasons["app/main.py"].startswith("code in a repository")
    assert brain.add(notes / "app").notes == 3


def test_a_note_comes_before_code_that_says_the_same(brain, notes, write):
    write("a.py", "# Old backups are kept for 45 days.\n")
    write("z.md", "Old backups are kept for 45 days, on the server in the attic.\n")
    brain.add(notes)
    assert brain.chat("How long are old backups kept?").sources[0].path.endswith("z.md")
