from datetime import date
from pathlib import PurePath

import pytest

from second_brain.language.markup import plain_text
from second_brain.notes.model import UnreadableFileError
from second_brain.notes.reading import read_note


def read(text, name="note.md"):
    return read_note(PurePath(name), text.encode(), date(2026, 12, 1))


def texts(note):
    return [passage.text for passage in note.passages]


def test_obsidian_aliases_embeds_callouts_and_nested_tags():
    note = read(
        "---\naliases:\n  - The flat\n---\n> [!tip]- Keys\n> In ![[Hall#Shelf]], [[a/Bo|Bo]]. #home/keys ^ab12cd\n"
    )
    assert (note.aliases, note.tags) == (("The flat",), ("home/keys",))
    assert [link.target for link in note.links] == ["hall", "bo"]
    assert plain_text(note.passages[0].text) == "Keys\nIn Hall Shelf, Bo. #home/keys"


def test_logseq_properties_outlines_and_namespaces():
    text = (
        "tags:: [[big idea]]\nalias:: Shed, [[The hut]]\nprivate:: true\n\n- Roof\n  id:: 66a1\n\t- felt #[[to buy]]\n"
    )
    note = read(text, "pages/garden___shed.md")
    assert (note.title, note.tags, note.aliases) == ("garden/shed", ("big idea", "to buy"), ("Shed", "The hut"))
    assert note.private
    assert "66a1" not in plain_text(note.passages[0].text)
    assert "felt" in note.passages[0].text


def test_a_notion_page_loses_its_id_and_keeps_its_properties():
    name = f"Trip {'0a' * 16}.md"
    note = read("# Trip\n\nCreated: May 3, 2024 4:05 PM\nTags: Travel, Big plans\n\n<aside>\nPack.\n</aside>\n", name)
    assert (note.tags, note.passages[0].date) == (("big plans", "travel"), date(2024, 5, 3))
    assert "aside" not in plain_text(note.passages[-1].text)
    assert read("words", name).title == "Trip"


@pytest.mark.parametrize(
    "query",
    [
        "```dataview\nLIST FROM #book\n```",
        "> ```dataviewjs\n> dv.list([1])\n> ```",
        "`= this.file.mtime`",
        "- `$= dv.pages().length`",
        "- {{query (todo now)}}",
        "- #+BEGIN_QUERY\n  {:title 1}\n  #+END_QUERY",
    ],
)
def test_queries_are_left_out(query):
    assert texts(read(f"Before.\n\n{query}\n\nAfter.\n")) == ["Before.", "After."]


def test_a_query_inside_a_sentence_is_not_read_but_other_code_is():
    assert plain_text("Due `= this.due`, by `=SUM(A1)` or `=> this.x`.") == "Due , by `=SUM(A1)` or `=> this.x`."


def test_colours_pasted_from_a_terminal_are_not_read():
    assert plain_text("\x1b[1;32mPassed\x1b[0m") == "Passed"


def test_a_drawing_keeps_its_words_only():
    head = "---\nexcalidraw-plugin: parsed\n---\n==⚠  Switch to EXCALIDRAW VIEW in the menu. ⚠==\n\n# Excalidraw Data\n"
    tail = '## Embedded Files\n9f3a: [[a.png]]\n\n%%\n## Drawing\n```json\n{"type":"excalidraw"}\n```\n%%'
    assert texts(read(f"{head}## Text Elements\nPump\n\n{tail}")) == ["Pump"]
    assert texts(read(head + tail)) == []


def test_a_private_key_is_refused_but_a_mention_of_one_is_not():
    opening = "-----BEGIN RSA " + "PRIVATE KEY-----"
    assert texts(read(f"Keys start with {opening} as a rule."))
    with pytest.raises(UnreadableFileError, match="private key"):
        read(f"{opening}\nProc-Type: 4,ENCRYPTED\n\n{'Ab1' * 20}\n")
