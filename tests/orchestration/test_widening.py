from second_brain.orchestration.widening import with_whole_section


def test_a_long_table_comes_back_with_every_row_exactly_once(keywords_only, brain, notes, write):
    rows = [f"| expense number {n} | {n} pounds |" for n in range(300)]
    write(
        "Expenses.md", "## Third quarter\n\n| what | cost |\n|---|---|\n" + "\n".join(rows) + "\n\n## Other\n\nNothing."
    )
    brain.add(notes)
    reply = with_whole_section(brain.chat("third quarter expenses"), brain.read_note)
    lines = [line for source in reply.sources for line in source.text.splitlines()]
    assert [line for line in lines if "expense number" in line] == rows
