from datetime import date
from pathlib import PurePath

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from second_brain.notes.reading import read_note

OPENINGS = [
    *["", "", "# ", "### ", "- ", "\t- ", "    ", "1. ", "> ", "> [!note] ", "| a | ", "|---|---|", "```", "---"],
    *["=====", "* ", "** TODO ", ":PROPERTIES:", ":END:", "#+begin_src", "#+end_src", ".. code:: ", "key:: ", "Ann: "],
    *["Bob: ", "2024-03-14", "<div>", "data:image/png;base64,AAAA", "A sentence goes on for a while. " * 30],
]
WORDS = st.text("abé東。 .:`*[]|\t\f\x85\u2028\xa0🎉", max_size=20)
LINES = st.lists(st.one_of(st.just(""), st.tuples(st.sampled_from(OPENINGS), WORDS).map("".join)), max_size=30)


@pytest.mark.parametrize("name", ["a.md", "a.txt", "a.org", "a.rst"])
@settings(derandomize=True, database=None, deadline=None, max_examples=120)
@given(lines=LINES, line_end=st.sampled_from(["\n", "\r\n", "\r"]), encoding=st.sampled_from(["utf-8", "utf-16"]))
def test_every_passage_stands_verbatim_at_its_cited_line(name, lines, line_end, encoding):
    for passage in read_note(PurePath(name), line_end.join(lines).encode(encoding), date(2026, 1, 1)).passages:
        unit, number = passage.place
        assert unit == "line"
        assert 0 <= "\n".join(lines[number - 1 :]).find(passage.text) < len(lines[number - 1])
