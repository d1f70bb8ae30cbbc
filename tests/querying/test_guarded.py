import json

import pytest

from second_brain import InvalidInputError, MCPServer
from second_brain.querying import guarded

pytestmark = pytest.mark.usefixtures("keywords_only")
HEADER = "Date,Category,Amount paid\n"
COUNTING = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n)"


@pytest.fixture
def spending(brain, notes, write):
    write("Spending May.csv", f"{HEADER}2026-05-01,pets,£150\n2026-05-02,food,£20\n")
    write("Spending June.csv", f"{HEADER}2026-06-01,pets,£514\n2026-06-03,food,£6\n")
    write("Trips.csv", "Day,Town\n01/02/2026,Leeds\n03/04/2026,Porto\n")
    write("Dune.md", "---\nrating: 5\nfinished: 03/04/2026\n---\nA book.\n\n- [ ] Lend it\n")
    brain.add(notes)
    return brain


def refusal(brain, sql):
    with pytest.raises(InvalidInputError) as raised:
        brain.query(sql)
    return str(raised.value)


def test_a_select_may_use_the_combined_table_its_parts_and_ordinary_sql(spending):
    for sql, value in {
        """SELECT sum("Amount paid") FROM all_spending WHERE Category = 'Pets';""": 664,
        '/* "a" */ select sum([Amount paid]) from "Spending_May" -- it\'s May': 170,
        "WITH t AS MATERIALIZED (SELECT * FROM tasks) SELECT count(*) FROM t": 1,
        "SELECT sum(`Amount paid`) OVER (ORDER BY Date) FROM all_spending ORDER BY Date DESC": 690,
        f"{COUNTING} SELECT count(*) FROM (SELECT i FROM n LIMIT 3)": 3,
        "SELECT sum(value) FROM json_each('[1, 2]')": 3,
        "SELECT title FROM notes JOIN properties USING (path) WHERE number = 5": "Dune",
    }.items():
        result = spending.query(sql)
        assert (result.rows[0], result.truncated) == ({result.columns[0]: value}, False), sql


def test_a_path_that_is_taken_to_be_relative_is_remarked_on(spending):
    def remarks(condition):
        return " ".join(spending.query(f"SELECT count(*) FROM notes n WHERE {condition}").notices)

    assert all("path is absolute" in remarks(each) for each in ("path LIKE 'Money/%'", "n.path='Dune.md'"))
    assert not any(map(remarks, ["path LIKE '%/Dune.md'", "path = '/a'", "path GLOB 'C:*'", "title = 'Dune'"]))


def test_anything_but_one_select_on_the_tables_is_refused(spending, tmp_path):
    for sql in [
        "DELETE FROM notes",
        "WITH t AS (SELECT 1) DELETE FROM notes",
        "SELECT 1; DROP TABLE notes",
        "PRAGMA table_list",
        f"ATTACH '{tmp_path / 'made.db'}' AS other",
        f"VACUUM INTO '{tmp_path / 'made.db'}'",
        "SELECT * FROM sqlite_master",
        "SELECT count(*) FROM sqlite_schema",
        "SELECT * FROM pragma_database_list",
        "SELECT load_extension('none')",
    ]:
        assert "Only one SELECT" in refusal(spending, sql), sql
    assert not (tmp_path / "made.db").exists()


def test_a_misspelt_name_is_an_error_that_gives_the_nearest(spending):
    for sql, nearest in {
        "SELECT s.catgory FROM all_spending s": "Category",
        'SELECT sum("Amount payed") FROM spending_may': '"Amount paid"',
        "SELECT * FROM all_spendings": "all_spending",
        "SELECT * FROM task": "tasks",
    }.items():
        assert f"The nearest is {nearest}" in refusal(spending, sql)


def test_each_limit_is_named_when_it_is_reached(spending, monkeypatch):
    assert "20,000" in refusal(spending, "SELECT 1" + " " * 20_000)
    assert "not text" in refusal(spending, "SELECT '\udcff'")
    assert "10,000,000 bytes" in refusal(spending, "SELECT zeroblob(20000000)")
    result = spending.query(f"{COUNTING} SELECT i FROM n")
    assert (len(result.rows), result.truncated) == (10_000, True)
    assert "LIMIT 10000 OFFSET 10000" in result.notices[-1]
    assert "10,000,000 characters" in spending.query(f"{COUNTING} SELECT hex(zeroblob(2000000)) FROM n").notices[-1]
    monkeypatch.setattr(guarded, "MOST_MEGABYTES", 8)
    assert "8 MB of memory" in refusal(spending, f"{COUNTING} SELECT i, hex(zeroblob(9000 + i)) FROM n ORDER BY 2")
    monkeypatch.setattr(guarded, "MOST_SECONDS", 0.2)
    assert "0.2 seconds" in refusal(spending, f"{COUNTING} SELECT count(*) FROM n")


def test_no_value_is_lost_on_the_way_to_json(brain):
    result = brain.query("""SELECT 1 a, 2 a, 3 "a:2", x'00ff' b, -1e999 c, CAST(x'ff' AS TEXT) d""")
    expected = {"a": 1, "a:3": 2, "a:2": 3, "b": "00FF", "c": "-Infinity", "d": "\ufffd"}
    assert json.loads(result.model_dump_json())["rows"] == [expected]


def test_a_doubt_is_told_only_when_its_column_is_read(spending):
    assert "day first or month first" in spending.query("SELECT max(Day) FROM trips").notices[0]
    assert spending.query("SELECT Town FROM trips").notices == []
    assert "finished" in spending.query("SELECT date FROM properties WHERE key = 'finished'").notices[0]
    assert spending.query("SELECT * FROM properties WHERE key = 'rating'").notices == []


def test_an_edit_counts_even_between_scans(spending, write):
    spending._library._next_scan = float("inf")
    write("Spending May.csv", f"{HEADER}2026-05-01,pets,£1\n2026-05-02,food,£2\n")
    write("Dune.md", "- [x] Lend it\n")
    assert spending.query('SELECT sum("Amount paid") total FROM all_spending').rows == [{"total": 523}]
    assert spending.tasks().rows == []


def test_no_sql_describes_the_tables(spending):
    result = spending.query()
    tables = {row["name"]: row for row in result.rows}
    assert list(tables) == ["notes", "properties", "tags", "links", "tasks", "tables", "all_spending", "trips"]
    assert "Category text ('food', 'pets'), \"Amount paid\" number in £ (6, " in tables["all_spending"]["columns"]
    assert "spending_june, spending_may" in tables["all_spending"]["about"]
    assert "'rating' number ('5')" in tables["properties"]["about"]
    assert "day first or month first" in tables["trips"]["about"]
    assert (tables["all_spending"]["rows"], result.truncated) == (4, False)


def test_two_thousand_tables_are_described_briefly_and_the_cut_is_told(brain, notes, write):
    for note in range(20):
        keys = "".join(f"key {note} {n}: value\n" for n in range(20))
        tables = "".join(f"| a{note} | b{n} |\n|---|---|\n| x | 1 |\n\n" for n in range(100))
        write(f"Note {note}.md", f"---\n{keys}---\n{tables}")
    write("Wide.csv", "\n".join(",".join(f"{word} {n}" for n in range(150)) for word in ("name", "a", "b")))
    brain.add(notes)
    result = brain.query()
    assert len(result.model_dump_json(indent=2)) < 8000
    assert result.truncated
    assert "more, path text" in result.rows[6]["columns"]
    assert "Tables not described here" in result.notices[1]
    assert brain.query("SELECT count(*) n FROM tables").rows == [{"n": 2001}]


def test_an_agent_gets_under_8000_characters_and_is_told_how_to_go_on():
    server = MCPServer()
    with server.brain:
        many = server.query_notes(f"{COUNTING} SELECT i FROM n")
        long = server.query_notes("SELECT hex(zeroblob(9000)) text")
    for result in (many, long):
        assert result["truncated"]
        assert 7000 < len(json.dumps(result, indent=2, ensure_ascii=False)) < 8000
    [notice] = many["notices"]
    assert f"OFFSET {len(many['rows'])}" in notice
    assert "substr()" in long["notices"][0]
