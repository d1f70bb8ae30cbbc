import pytest

DAY, NEXT = "2025-01-05", "2025-01-06"


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        (
            "a.md",
            f"- [ ] Pay ⏫ 🔁 every week ⏳ {DAY} 📅 {NEXT} #home",
            [("Pay #home", "open", NEXT, DAY, None, "high")],
        ),
        ("a.md", f"- [ ] Pay (due {NEXT})\n- [ ] Ring Due: {DAY}", [("Pay", "open", NEXT), ("Ring", "open", DAY)]),
        ("a.md", f"1. [x] Pay 🆔 a1 ➕ {DAY} ✅ {NEXT}", [("Pay", "done", None, None, NEXT)]),
        ("a.md", f"- [ ] Pay [due:: [[{DAY}]]] [repeat:: daily] [who:: Bo]", [("Pay (who: Bo)", "open", DAY)]),
        ("a.md", "- [-] A\n\t- [/] B\n\n> [!todo]\n> - [X] C", [("A", "cancelled"), ("B", "open"), ("C", "done")]),
        ("a.md", "```\n- [ ] A\n```\n\n    - [ ] B\n\n- [1] C\n- [x](y)\n- Todo list\n- [ ] ", []),
        (
            "a.md",
            f"- LATER [#A] Pay\n  DEADLINE: <{DAY} Sun .+1w>\n  id:: 6",
            [("Pay", "open", DAY, None, None, "high")],
        ),
        ("a.md", "- DONE Pay\n  :LOGBOOK:\n  CLOCK: [2025-01-01]\n  :END:", [("Pay", "done")]),
        ("a.org", f"* NEXT Pay :home:\nSCHEDULED: <{DAY} Sun>\nBy card.", [("Pay #home", "open", None, DAY)]),
        ("a.org", f"* DONE Pay\n  CLOSED: [{NEXT} Mon 10:00] DEADLINE: <{DAY}>", [("Pay", "done", DAY, None, NEXT)]),
        (
            "a.org",
            "#+TODO: BUY(b) | GOT(g!) KILLED\n* BUY A\nSoon.\n* GOT B\n* KILLED C\n* NASA D\n- [ ] E",
            [("A", "open"), ("B", "done"), ("C", "cancelled"), ("E", "open")],
        ),
        ("a.org", "#+begin_src md\n- [ ] A\n#+end_src\n", []),
        ("a.txt", "Jobs\n[ ] A\n[x] B\n- [ ] C\n", [("A", "open"), ("B", "done"), ("C", "open")]),
    ],
)
def test_tasks_are_read_with_their_state_dates_and_priority(read, name, text, expected):
    assert [task[2:] for task in read(name, text).facts.tasks] == [(*task, *[None] * 4)[:6] for task in expected]


@pytest.mark.parametrize(
    ("name", "text"), [("a.md", "## Garden\n- [ ] Garden hose"), ("a.org", "* Garden\n** TODO Hose\nLong.")]
)
def test_a_task_has_its_line_and_the_heading_above_it(read, name, text):
    assert [task[:2] for task in read(name, text).facts.tasks] == [(2, "Garden")]


def test_a_due_date_that_reads_two_ways_is_named_and_not_used(read):
    note = read("a.md", "- [ ] Pay [due:: 01/02/2025]")
    assert note.facts.tasks[0].due is None
    assert "01/02/2025" in note.warnings[0]
