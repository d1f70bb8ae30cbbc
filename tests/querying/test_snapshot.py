from pathlib import Path

import pytest

from second_brain.index.scope import Scope

pytestmark = pytest.mark.usefixtures("keywords_only")


def rows(brain, table, columns):
    with brain._parts.tables(Scope()).opened() as snapshot:
        snapshot.fill(table)
        return snapshot.db.execute(f"SELECT {columns} FROM {table}").fetchall()


def test_tables_with_one_header_are_one_though_each_has_its_own_ways(brain, notes, write):
    write("bank a.csv", "Date,Amount\n01/02/2024,1.250\n02/13/2024,0.5\n")
    write("bank b.csv", "DATE;amount\n01/02/2024;1.250\n13/02/2024;2\n")
    brain.add(notes)
    expected = [("2024-01-02", 1.25), ("2024-02-13", 0.5), ("2024-02-01", 1250), ("2024-02-13", 2)]
    assert rows(brain, "all_bank", "date, amount") == expected
    assert rows(brain, "bank_b", "date, amount") == expected[2:]


def test_names_that_sql_or_the_product_has_taken_are_changed(brain, notes, write):
    write("tasks.csv", "Path,line,Cost,cost\nnorth,red,£1,£2\n")
    write("order.csv", "Path,line,Cost,cost\nsouth,blue,€1,€2\n")
    brain.add(notes)
    assert rows(brain, "tables", "name") == [("t_order",), ("notes_tasks",)]
    assert rows(brain, "t_order", 'path_, line_, cost, "cost 4", line') == [("south", "blue", 1, 2, 2)]


@pytest.fixture(params=["sqlite", "postgres"])
def either(request):
    if request.param == "postgres":
        request.getfixturevalue("postgres")
    return request.getfixturevalue("brain")


def test_both_databases_give_the_same_facts_and_follow_each_change(either, notes, write):
    text = "---\ncost: £5\n---\n#pets [[Vet]]\n\n- [ ] Worm 📅 2025-01-05\n\n| Item | Kg |\n|-|-|\n| Food | 2,5 |\n"
    file = write("dog.md", text)
    either.add(notes)
    assert rows(either, "properties", "key, value, number, date") == [("cost", "£5", 5, None)]
    assert rows(either, "tags", "tag") + rows(either, "links", "target") == [("pets",), ("vet",)]
    assert rows(either, "tasks", "line, text, state, due") == [(6, "Worm", "open", "2025-01-05")]
    assert rows(either, "dog", "item, kg, line") == [("Food", 2.5, 10)]

    write("dog.md", text.replace("[ ]", "[x]") + "| Bone | 1 |\n")
    either.sync()
    assert rows(either, "tasks", "state") + rows(either, "dog", "sum(kg)") == [("done",), (3.5,)]

    file = file.rename(notes / "rex.md")
    either.sync()
    assert [(name, Path(path).name) for name, path in rows(either, "tables", "name, path")] == [("rex", "rex.md")]
    assert rows(either, "rex", "count(*)") == [(2,)]

    file.unlink()
    write("other.md", "Nothing.")
    either.sync()
    assert [rows(either, table, "*") for table in ("properties", "tags", "links", "tasks", "tables")] == [[]] * 5
