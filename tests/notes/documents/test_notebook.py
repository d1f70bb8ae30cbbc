import json

import pytest

from second_brain.notes.model import UnreadableFileError


def test_cells_and_their_text_outputs_are_cited_by_the_line_of_the_file(read):
    picture = {"data": {"image/png": "AAAA", "text/plain": ["<Figure size 640x480>"]}}
    cells = [
        {"cell_type": "markdown", "source": ["# Trial\n", "\n", 'The "dose": 5 mg.']},
        {"cell_type": "markdown", "source": "## Result"},
        {"cell_type": "code", "source": ["# mean\n", "print(m)"], "outputs": [{"text": ["4.2\n"]}, picture]},
    ]
    source = json.dumps({"cells": cells}, indent=1)
    note = read("a.ipynb", source)
    prose, code = note.passages
    assert (note.title, prose.text, code.heading) == ("Trial", 'The "dose": 5 mg.', "Result")
    assert code.text == "```\n# mean\nprint(m)\n```\n\n```output\n4.2\n```"
    lines = source.splitlines()
    assert "5 mg" in lines[prose.place.number - 1]
    assert "# mean" in lines[code.place.number - 1]


@pytest.mark.parametrize("source", ['{"cells": [', "[]", '{"cells": [3]}'])
def test_a_damaged_notebook_is_refused(read, source):
    with pytest.raises(UnreadableFileError, match="damaged notebook"):
        read("a.ipynb", source)
