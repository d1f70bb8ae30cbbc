"""Questions over many rows, through the public interface and with the real models."""

from datetime import datetime

import pytest

from second_brain import Brain
from second_brain.errors import InvalidInputError
from tests.conftest import isolate

NOW = datetime(2026, 9, 16, 12)
SPENDING = """# Spending

| Date | Shop | Category | Amount |
|---|---|---|---|
| 2026-02-03 | Wag | pets | £150 |
| 2026-03-09 | Aldi | groceries | £42.50 |
| 2026-03-21 | Aldi | groceries | £30 |
| 2026-03-25 | Shell | petrol | £61 |
| 2026-04-11 | Lidl | groceries | £18 |
| 2026-04-19 | Aldi | groceries | £9 |
| 2026-05-20 | Wag | pets | £64 |
| 2026-08-11 | Elm Vets | pets | £450 |
| **Total** | | | £824.50 |
"""
NOTES = {
    "Spending.md": SPENDING,
    "Runs.csv": "date,route,km\n2026-06-01,Canal,5.5\n2026-06-08,Moor,12\n2026-07-02,Canal,6.5\n",
    "Trips.csv": "date,destination,miles\n01/02/2026,Depot,10\n03/04/2026,Depot,12\n05/06/2026,Office,7\n",
    "Visits.csv": "date,event\n2026-01-05,Dentist\n2026-06-10,Dentist\n2026-07-01,Optician\n2027-01-12,Dentist\n",
    "Books/Moths.md": "---\nauthor: Una Roy\nrating: 5\nstatus: finished\n---\n# Moths\n\nLovely.\n",
    "Books/Locks.md": "---\nrating: 2\nstatus: finished\n---\n# Locks\n\nDull.\n",
    "Books/Peat.md": "---\nauthor: Ivo Penn\nrating: 5\nstatus: finished\n---\n# Peat\n\nDamp but good.\n",
    "Books/Gulls.md": "---\nstatus: reading\n---\n# Gulls\n\nJust begun.\n",
    "People/Ada Voss.md": "---\nrelation: manager\nbirthday: 1978-03-22\n---\n# Ada Voss\n\nDrinks rooibos.\n",
    "People/Ben Orr.md": "---\nrelation: friend\nbirthday: 1990-07-01\n---\n# Ben Orr\n\nKeeps bees.\n",
    "Roof.md": "---\nowner: Ben Orr\n---\n# Roof\n\n- [ ] Order slates 📅 2026-09-01\n- [x] Hire a ladder\n",
    "Inbox.md": "# Inbox\n\n- [ ] Post the parcel 📅 2026-09-18\n- [ ] Renew the permit 📅 2026-08-30\n",
    "Someday.md": "# Someday\n\n" + "".join(f"- [ ] Sort box {number}\n" for number in range(100, 130)),
    "Diary.md": "---\nprivate: true\n---\n" + SPENDING.partition("| 2026-03-09")[0].replace("pets", "gifts"),
    "Flat.md": "# Flat\n\nThe rent is £900 a month.\n",
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("computing").resolve()
    for name, text in NOTES.items():
        (folder / "notes" / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / "notes" / name).write_text(text, encoding="utf-8")
    return folder


@pytest.fixture(scope="module")
def household(folder):
    with pytest.MonkeyPatch.context() as patch:
        isolate(patch, folder / "home")
        brain = Brain()
    with brain:
        brain.add(folder / "notes")
        yield brain


@pytest.fixture
def talk(household):
    def talk(*questions, **options):
        reply = None
        for question in questions:
            reply = household.chat(question, reply and reply.session_id, now=NOW, **options)
        return reply

    return talk


def test_a_total_leads_with_the_result_and_shows_its_working(talk, household):
    reply = talk("How much did I spend on pets in total?")
    assert reply.response_text.startswith("£664.00, the total of Amount over 3 rows where Category is pets. [1]")
    assert (reply.action_taken, reply.reason_code, reply.answer) == ("proceed", "computed", "£664.00")
    assert household.query(reply.computation.sql).rows == reply.computation.result == [{"total": 664}]
    assert [(row["Amount"], row["line"]) for row in reply.computation.rows] == [(150, 5), (64, 11), (450, 12)]
    assert reply.sources[0].title == "Spending"


@pytest.mark.parametrize(
    ("question", "leads"),
    [
        ("how much did I spend on groceries in March", "£72.50"),
        ("What did I spend on food in total?", "£99.50"),
        ("How many times did I go to Aldi?", "3"),
        ("average km of my runs", "8"),
        ("Which shop was my biggest expense?", "Elm Vets"),
        ("When did I last go to Aldi?", "2026-04-19"),
        ("Which category did I spend the most on?", "pets"),
        ("How many books have I finished?", "3"),
        ("How many books did I read?", "3"),
        ("How many books am I reading?", "1"),
        ("Which books have a rating of 5?", "Moths and Peat"),
        ("Which books are not by Una Roy?", "Gulls, Locks and Peat"),
        ("When did I last go to the dentist?", "2026-06-10"),
        ("When is my manager's birthday?", "1978-03-22"),
    ],
)
def test_each_kind_of_question_is_computed(talk, question, leads):
    reply = talk(question)
    assert (reply.action_taken, reply.response_text[: len(leads)]) == ("proceed", leads)


def test_a_total_by_group_lists_the_groups(talk):
    assert "- groceries: £99.50\n- petrol: £61.00" in talk("total spending by category").response_text


def test_overdue_tasks_are_listed_by_due_date_and_each_is_cited(talk):
    assert talk("What's overdue?").response_text.startswith(
        "2 open tasks where due is before 16 September 2026:\n"
        "- Renew the permit (due 2026-08-30) [1]\n- Order slates (due 2026-09-01) [2]"
    )


def test_a_list_says_when_it_is_cut(talk):
    reply = talk("list my open tasks")
    assert "… and 8 more." in reply.response_text
    assert (reply.computation.truncated, reply.computation.row_count) == (True, 33)


def test_follow_ups_change_the_period_the_value_or_what_is_done(talk):
    first = "How much did I spend on groceries in March?"
    assert talk(first, "and in April?").answer == "£27.00"
    assert talk(first, "what about petrol?").answer.startswith("£61")
    assert [row["Shop"] for row in talk(first, "and in April?", "list them").computation.rows] == ["Lidl", "Aldi"]


def test_a_follow_up_is_not_answered_by_saying_the_same_again(talk):
    first = "Which books have a rating of 5?"
    assert talk(first, "who wrote them?").answer != talk(first).answer == "Moths and Peat"


@pytest.mark.parametrize("question", ["How much did I spend on flights?", "How many times did I go to Tesco?"])
def test_a_word_that_no_query_uses_holds_the_answer_back(talk, question):
    assert talk(question).action_taken != "proceed"


def test_a_fact_in_prose_is_still_quoted(talk):
    reply = talk("How much is the rent?")
    assert (reply.answer, reply.computation) == ("The rent is £900 a month.", None)


def test_dates_that_read_two_ways_are_named_and_not_guessed(talk):
    reply = talk("How many miles did I drive to the depot in March?")
    assert reply.action_taken != "proceed"
    assert "day first or month first" in reply.response_text


def test_filters_limit_the_rows(talk):
    reply = talk("How much did I spend on pets in total?", filters={"since": "2026-05-01"})
    assert reply.answer == "£514.00"
    assert "within your filters" in reply.response_text


def test_where_refuses_a_comparison(talk):
    with pytest.raises(InvalidInputError, match="brain query"):
        talk("books", filters={"where": ["rating>=4"]})


def test_two_hops_find_who_and_cite_both(talk):
    reply = talk("When is the birthday of the person who owns the Roof?")
    assert "1990-07-01" in reply.answer
    assert {"Ben Orr", "Roof"} <= {source.title for source in reply.sources[:2]}
    assert "[2] notes/Roof.md" in reply.response_text


def test_a_hidden_table_is_in_no_total_and_nor_is_a_turn_that_used_it(talk, folder):
    whole = talk("How much did I spend in total?")
    with Brain(folder / "home", private=False) as limited:
        assert limited.conversation(whole.session_id).turns == []
        assert (whole.answer, limited.chat("How much did I spend in total?").answer) == ("£974.50", "£824.50")


def test_close_readings_are_asked_about_and_can_be_picked(brain, notes, write):
    write("Visa.csv", "date,category,amount\n2026-01-02,pets,10\n2026-01-09,pets,20\n2026-01-12,food,7\n")
    write("Cash.csv", "day,category,amount\n2026-02-02,pets,1\n2026-02-09,pets,2\n2026-02-12,food,4\n")
    brain.add(notes)
    asked = brain.chat("How much did I spend on pets in total?")
    assert (asked.reason_code, [option.split()[-1] for option in asked.options]) == ("rival_readings", ["Cash", "Visa"])
    assert [brain.chat(pick, asked.session_id).answer for pick in ("2", "the other one")] == ["30", "3"]


def test_an_edit_shows_in_the_next_total(brain, notes, write):
    file = write("Spending.md", SPENDING)
    brain.add(notes)
    assert brain.chat("How much did I spend on pets in total?").answer == "£664.00"
    file.write_text(SPENDING.replace("£450", "£45"), encoding="utf-8")
    assert brain.chat("How much did I spend on pets in total?").answer == "£259.00"


@pytest.mark.parametrize("database", [None, "postgres"])
def test_names_and_values_stay_text_in_the_query(database, request, notes, write):
    if database:
        request.getfixturevalue(database)
    shop = "O'Neill's {} ?); DROP TABLE notes; --"
    write("order.csv", f'group,"cost ""net"" ?"\n{shop},£5\n{shop},£7\nAldi,£1\n')
    write("Odd.md", '---\n"{}": 4\n"cost\'s {}": 9\n---\nOdd.\n')
    with Brain() as brain:
        brain.add(notes)
        reply = brain.chat("total cost at O'Neill's")
        assert (reply.answer, brain.query(reply.computation.sql).rows) == ("£12", [{"total": 12}])
        assert brain.chat(f"total cost between 1 and {'9' * 400}").answer != "£12"


@pytest.mark.parametrize(
    ("question", "listed"), [("Which tasks are overdue?", False), ("Which tasks have no due date?", True)]
)
def test_due_dates_can_be_asked_about_though_no_task_has_one(brain, notes, write, question, listed):
    write("Inbox.md", "# Inbox\n\n- [ ] Post the parcel\n- [ ] Renew the permit\n")
    brain.add(notes)
    reply = brain.chat(question)
    assert (reply.action_taken == "proceed" and "parcel" in reply.response_text) == listed
