from second_brain import Brain


def test_adding_again_reads_and_embeds_only_what_changed(brain, notes, write):
    write("flat.md", "## Rent\n\nRent is £900.\n\n## Keys\n\nDev has the keys.\n")
    write("car.txt", "The car is blue.")
    first = brain.add(notes)
    assert (first.added, first.passages, first.embedded, first.newly_embedded) == (2, 3, 3, 3)
    again = brain.add(notes)
    assert (again.added, again.updated, again.newly_embedded) == (0, 0, 0)
    write("flat.md", "## Rent\n\nRent is £950.\n\n## Keys\n\nDev has the keys.\n")
    edited = brain.add(notes)
    assert (edited.added, edited.updated, edited.newly_embedded, edited.embedded) == (0, 1, 1, 3)


def test_progress_reports_both_stages_up_to_their_totals(notes, write):
    for number in range(3):
        write(f"{number}.md", f"Note number {number}.")
    seen = []
    with Brain(progress=seen.append) as brain:
        brain.add(notes)
    assert {step.stage: (step.done, step.total) for step in seen} == {"reading": (3, 3), "embedding": (3, 3)}


def test_one_folder_can_be_asked_without_adding_it(notes, write, keywords_only):
    write("car.txt", "The car is blue.")
    with Brain(notes=notes) as alone:
        assert alone.chat("What colour is the car?").sources[0].text == "The car is blue."
    with Brain() as brain:
        assert brain.status().notes == 0
