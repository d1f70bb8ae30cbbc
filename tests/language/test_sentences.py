import pytest

from second_brain.language.sentences import find_speakers, sentence_spans, turn_starts

TALK = "Ann: Is it paid?\nBob: Not yet.\nAnn: Pay it.\n"


@pytest.mark.parametrize(
    ("joint", "sentences"),
    [
        (" ", ["Dr. Lee paid 3.50 for it.", "Was it J. Smith's?", '"Yes."', "Good"]),
        (" ", ["Er kam am 3. März.", "Dann ging er."]),
        ("", ["会議は火曜日です。", "来ますか？"]),
        ("\n", ["A line that\nwraps", "- milk", "1. Eggs", "| a | b |"]),
        ("", []),
    ],
)
def test_text_is_cut_at_sentences_items_and_rows(joint, sentences):
    text = f" {joint.join(sentences)}\n"
    assert [text[start:end] for start, end in sentence_spans(text)] == sentences


def test_a_transcript_has_speakers_and_turns():
    assert find_speakers(TALK) == ("Ann", "Bob")
    assert turn_starts(TALK, ("Bob",)) == [(17, 22, "Bob")]


@pytest.mark.parametrize("text", ["Pros: cheap\nCons: far\n" * 3, "Name: Rex\nBreed: collie\nVet: Lee\n"])
def test_labelled_lines_are_no_transcript(text):
    assert find_speakers(text) == ()
