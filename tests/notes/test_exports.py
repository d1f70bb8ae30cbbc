import base64
import json
from datetime import date

import pytest

from second_brain import Brain
from second_brain.indexing import loading
from second_brain.indexing.loading import load_note
from second_brain.notes.model import UnreadableFileError

KEY = "-----BEGIN RSA PRIVATE KEY-----\n" + "A" * 64 + "\n-----END RSA PRIVATE KEY-----"


def mail(subject, day, body, headers=""):
    stamp = f"From a@example.org Mon Mar  2 10:00:00 2026\nFrom: Ana <a@example.org>\n{headers}"
    return f"{stamp}Subject: {subject}\nDate: {day} Mar 2026 12:00:00 +0000\n\n{body}\n\n"


def evernote(title, content, more=""):
    body = f"<content><![CDATA[<en-note>{content}</en-note>]]></content>"
    return f"<note><title>{title}</title>{body}<created>20260302T120000Z</created>{more}</note>\n"


def chatgpt(title, *said):
    nodes = {
        str(at): {
            "parent": str(at - 1),
            "message": {"author": {"role": role}, "content": {"parts": [text]}, "create_time": 1772452800},
        }
        for at, (role, text) in enumerate(said)
    }
    return {"title": title, "mapping": nodes, "current_node": str(len(said) - 1)}


@pytest.fixture
def read(write):
    return lambda name, content: load_note(write(name, content), None).note


def said(note, words):
    [passage] = [passage for passage in note.passages if words in passage.text]
    return passage


def test_each_message_of_a_mailbox_has_its_own_title_date_and_line(read):
    text = mail("Boiler", 2, "It costs £85.\n>From then on it is free.") + mail("Ferry", 9, "It leaves at six.")
    note = read("Inbox.mbox", text)
    assert [(p.title, p.date) for p in (said(note, "£85"), said(note, "at six"))] == [
        ("Boiler", date(2026, 3, 2)),
        ("Ferry", date(2026, 3, 9)),
    ]
    assert "\nFrom then on" in said(note, "£85").text.replace(". From", ".\nFrom")
    assert said(note, "at six").place.number > text[: text.index("Subject: Ferry")].count("\n") - 3


def test_a_message_that_is_secret_private_or_spam_is_left_out_and_the_rest_are_read(read):
    bad = mail("Key", 2, KEY) + mail("Prize", 3, "You won.", "X-Gmail-Labels: Spam\n")
    note = read("All.mbox", bad + mail("Rash", 4, "Itchy.", "Sensitivity: Private\n") + mail("Ferry", 9, "At six."))
    assert {passage.title for passage in note.passages} == {"Ferry"}
    assert len(note.warnings) == 3


def test_a_mailbox_does_not_hold_its_attachments(read):
    picture = base64.encodebytes(bytes(60_000)).decode()
    body = (
        f"--b\nContent-Type: text/plain\n\nSee the roof.\n--b\nContent-Type: image/png; name=roof.png\n\n{picture}--b--"
    )
    note = read(
        "a.mbox", mail("Roof", 2, body, 'Content-Type: multipart/mixed; boundary="b"\n') + mail("Next", 3, "Hi.")
    )
    assert (said(note, "See the roof").title, said(note, "Hi.").title) == ("Roof", "Next")
    assert sum(len(passage.text) for passage in note.passages) < 500


def test_evernote_keeps_tasks_and_loses_only_a_damaged_or_private_note(read):
    notes = [
        evernote("Paint", '<div><en-todo checked="false"/>Buy primer</div><div>The hall is Slate 5.</div>'),
        "<note><title>Broken & <b></title></note>",
        evernote("Diary", "<div>Hush.</div>", "<tag>private</tag>"),
        evernote("Ferry", "<div>At six.</div>", "<resource><data>AAAA</data></resource>"),
    ]
    note = read("Notes.enex", f"<en-export>{''.join(notes)}</en-export>")
    assert {(passage.title, passage.date) for passage in note.passages} == {
        ("Paint", date(2026, 3, 2)),
        ("Ferry", date(2026, 3, 2)),
    }
    assert "[ ] Buy primer" in said(note, "primer").text
    assert [warning.split(",")[0] for warning in note.warnings] == [
        "1 left out as damaged",
        "1 left out as marked private",
    ]


def test_an_assistants_words_are_marked_as_generated_and_a_cut_file_keeps_what_it_has(read):
    claude = {"name": "Soup", "created_at": "2026-03-05T12:00:00Z"}
    claude["chat_messages"] = [{"sender": "human", "text": "Salt?"}, {"sender": "assistant", "text": "A pinch."}]
    text = json.dumps([chatgpt("Bread", ("user", "How hot?"), ("assistant", "Bake at 230.")), claude, claude])
    note = read("conversations.json", text[:-30])
    assert [(p.title, p.text, p.generated) for p in note.passages] == [
        ("Bread", "How hot?", False),
        ("Bread", "Bake at 230.", True),
        ("Soup", "Salt?", False),
        ("Soup", "A pinch.", True),
    ]
    assert "damaged" in note.warnings[0]


@pytest.mark.parametrize(
    "text",
    [
        "02/03/2026, 18:04 - Ana: Gate code is 4417\n14/03/2026, 09:00 - Bo: <Media omitted>\n",
        "[3/2/26, 6:04:11\u202fPM] Ana: Gate code is 4417\r\n\u200e[3/14/26, 9:00:00\u202fAM] Bo: image omitted\r\n",
        "\ufeff02.03.26, 18:04 - Ana: Gate code is 4417\n03.03.26, 09:00 - Bo: <Medien ausgeschlossen>\n",
    ],
    ids=["android", "ios", "german"],
)
def test_a_whatsapp_chat_is_dated_by_the_whole_file(read, text):
    [passage] = read("Chat.txt", text).passages
    assert (passage.text, passage.date, passage.dated) == ("Ana: Gate code is 4417", date(2026, 3, 2), True)


def test_a_chat_whose_dates_read_two_ways_says_so(read):
    note = read("Chat.txt", "02/03/2026, 18:04 - Ana: Hello\n02/03/2026, 18:05 - Bo: Hi\n")
    assert not note.passages[0].dated
    assert "reads two ways" in note.warnings[0]


def test_a_log_is_not_taken_for_a_chat(read):
    text = "02/03/2026, 18:04 - INFO: started\n14/03/2026, 18:05 - ERROR: stopped\n"
    assert read("server.txt", text).passages[0].text == text.strip()


def test_an_export_past_the_limit_is_refused(read, monkeypatch):
    monkeypatch.setattr(loading, "LARGEST_EXPORT", 10)
    with pytest.raises(UnreadableFileError, match="larger than the limit"):
        read("Inbox.mbox", mail("Ferry", 9, "At six."))


@pytest.mark.parametrize("database", [None, "postgres"])
def test_a_source_has_its_entrys_title_and_says_who_wrote_it(database, request, keywords_only, notes, write):
    if database:
        request.getfixturevalue(database)
    write(
        "conversations.json",
        json.dumps([chatgpt("Bread", ("user", "How hot?"), ("assistant", "Bake the loaf at 230."))]),
    )
    write("package.json", "{}")
    with Brain() as brain:
        assert brain.add(notes).skipped == []
        reply = brain.chat("bake the loaf")
    source = reply.sources[0]
    assert "conversations.json:1  Bread  (written by a model)" in reply.response_text
    assert (source.title, source.date, source.generated) == ("Bread", date(2026, 3, 2), True)
