from datetime import date
from pathlib import PurePath

from second_brain.notes.reading import read_note

FILE_DAY = date(2026, 12, 1)


def read(text, name="note.md"):
    return read_note(PurePath(name), text.encode(), FILE_DAY)


def test_a_passage_keeps_its_title_headings_line_date_tags_and_links():
    note = read("---\ndate: 2026-03-14\ntags: [Home]\n---\n# Flat\n\n## Lease\n\n### Term\n\nSee [[Rent|it]]. #admin\n")
    (passage,) = [p for p in note.passages if p.heading]
    assert (note.title, passage.heading, passage.place.number) == ("Flat", "Lease › Term", 11)
    assert (passage.date, passage.dated) == (date(2026, 3, 14), True)
    assert (note.tags, [link.target for link in note.links]) == (("admin", "home"), ["rent"])


def test_passages_never_cross_a_heading():
    assert [(p.heading, p.text) for p in read("## A\n\none\n\n## B\n\ntwo\n").passages] == [("A", "one"), ("B", "two")]


def test_code_stays_whole_with_the_words_that_introduce_it():
    text = "Run this:\n\n```sh\n# not a heading\n\nmake #notatag\n```"
    note = read(text)
    assert [passage.text for passage in note.passages] == [text]
    assert note.tags == ()


def test_every_piece_of_a_long_table_knows_its_header():
    rows = "".join(f"| item number {n} | {n} pounds |\n" for n in range(80))
    passages = read(f"| what | cost |\n|---|---|\n{rows}").passages
    assert len(passages) > 2
    assert {passage.context for passage in passages[1:]} == {"| what | cost |"}


def test_a_long_list_is_cut_between_its_items():
    passages = read("".join(f"- item {n} has a few words\n" for n in range(80))).passages
    assert len(passages) > 2
    assert all(p.text.startswith("- item") and p.text.endswith("words") for p in passages)


def test_a_long_paragraph_is_cut_between_sentences_and_loses_none():
    sentences = [f"Sentence number {n} says a little." for n in range(90)]
    passages = read(" ".join(sentences)).passages
    assert all(len(p.text.split()) <= 130 and p.text.endswith(".") for p in passages)
    assert all(any(sentence in p.text for p in passages) for sentence in sentences)


def test_plain_text_is_named_after_its_file():
    note = read("# not a title\n\nsecond", "Shopping.txt")
    assert (note.title, note.passages[0].place.number) == ("Shopping", 1)
