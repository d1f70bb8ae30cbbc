from email import policy
from email.message import EmailMessage

import pytest

from second_brain.notes.model import UnreadableFileError


def mail(subject):
    message = EmailMessage(policy.SMTP)
    message["From"], message["Subject"] = "Zoë <zoe@example.org>", subject
    message["Date"] = "Fri, 01 Mar 2024 23:30:00 -0800"
    return message


@pytest.mark.parametrize("encoding", ["8bit", "quoted-printable"])
def test_a_mail_is_dated_by_its_sender_and_cited_by_the_line_of_the_file(read, encoding):
    message = mail("Café")
    message.set_content("\n\n".join(f"Point{n} " + "é word " * 40 for n in range(3)), cte=encoding)
    message.add_alternative("<p>The same again.</p>", subtype="html")
    message.add_attachment("Not read.", filename="lease.bin")
    source = message.as_bytes()
    note = read("a.eml", source)
    headers, *body = note.passages
    assert (note.title, str(headers.date), headers.dated) == ("Café", "2024-03-01", True)
    assert "From Zoë <zoe@example.org>" in headers.text
    assert headers.text.endswith("Attached lease.bin")
    assert [p.text[:8] for p in body] == ["Point0 é", "Point1 é", "Point2 é"]
    assert [source.splitlines()[p.place.number - 1][:6] for p in body] == [b"Point0", b"Point1", b"Point2"]


def test_a_forwarded_mail_in_html_is_read(read):
    inner, outer = mail("Keys"), mail("Fwd")
    inner.set_content("<style>p {}</style><p>Under the mat.</p>", subtype="html", cte="base64")
    outer.set_content("See below.")
    outer.add_attachment(inner)
    text = "\n".join(p.text for p in read("a.eml", outer.as_bytes()).passages)
    assert "Subject Keys" in text
    assert text.endswith("\nUnder the mat.")


@pytest.mark.parametrize(
    ("source", "reason"), [("Words.", "not a mail"), ("To: a\nContent-Type: application/pkcs7-mime\n\nAA", "encrypted")]
)
def test_a_mail_that_cannot_be_read_says_why(read, source, reason):
    with pytest.raises(UnreadableFileError, match=reason):
        read("a.eml", source)


@pytest.mark.parametrize("stub", ["This needs a program that shows HTML.", "https://example.org/a/b", "Your booking"])
def test_the_html_is_read_when_the_plain_part_is_a_stub(read, stub):
    message = mail("Ferry")
    message.set_content(stub)
    message.add_alternative("<p>It leaves from Pier 7.</p>", subtype="html")
    assert read("a.eml", message.as_bytes()).passages[-1].text == "It leaves from Pier 7."


def with_files(files):
    message = mail("Quote")
    message.set_content("See the files.")
    for name, content in files.items():
        message.add_attachment(content, "application", "octet-stream", filename=name)
    return message.as_bytes()


def test_attachments_are_cited_by_name_and_secret_or_damaged_ones_are_left_out(read):
    files = {"roof.csv": b"Job,Cost\nTiles,40\n", "passwords.txt": b"hunter2", "bad.pdf": b"nothing"}
    note = read("a.eml", with_files(files))
    assert [(p.heading, p.text) for p in note.passages[2:]] == [("Attachment roof.csv", "Job | Cost\nTiles | 40")]
    assert note.facts.grids[0].header == ["Job", "Cost"]
    assert [warning.partition(": ")[2] for warning in note.warnings] == ["likely a secret", "damaged, or not a PDF"]
    assert not note.private


def test_a_private_attachment_hides_the_mail(read):
    inner = with_files({"diary.md": b"---\nprivate: true\n---\nWords."})
    assert read("a.eml", with_files({"inner.eml": inner})).private


def test_attachments_are_read_only_two_deep(read):
    source = with_files({"deep.txt": b"Bottom."})
    for is_read in (True, False):
        source = with_files({"inner.eml": source})
        assert any("Bottom." in p.text for p in read("a.eml", source).passages) == is_read
