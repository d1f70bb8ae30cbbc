import pytest

from second_brain.tasks.tools.context import StepFailedError

LINK = '=HYPERLINK("http://example.com","x")'
QUERIED = {"columns": ["what", "sum"], "rows": [{"what": "tea", "sum": 4}], "truncated": False}


@pytest.fixture
def written(use, workspace):
    def written(content, path="out.csv", **more):
        use("filesystem", {"path": path, "content": content, **more})
        return (workspace / path).read_bytes().decode()

    return written


@pytest.mark.parametrize(
    ("content", "text"),
    [
        (QUERIED, "what,sum\r\ntea,4\r\n"),
        (QUERIED | {"rows": []}, "what,sum\r\n"),
        ({"items": [QUERIED, QUERIED]}, "what,sum\r\ntea,4\r\ntea,4\r\n"),
        ([[{"a": 1}], [], [{"a": 2}]], "a\r\n1\r\n2\r\n"),
        ([{"a": 1}, {"b": None, "a": 'say "é",\nthen'}], 'a,b\r\n1,\r\n"say ""é"",\nthen",\r\n'),
        ([["a", "b"], [True, [1, 2]]], 'a,b\r\ntrue,"[1, 2]"\r\n'),
        (["tea", "rent"], "tea\r\nrent\r\n"),
        ([], ""),
    ],
)
def test_rows_become_csv(written, content, text):
    assert written(content) == text


@pytest.mark.parametrize("cell", ["=1+1", "+4917612345", "-2+3", "@SUM(A1)", "- milk", " =1", "-1e", "-"])
def test_text_that_starts_like_a_formula_stays_text(written, cell):
    assert written([{cell: cell}]) == f"'{cell}\r\n'{cell}\r\n"
    assert written(f"a,{cell}\n{cell}") == f"a,'{cell}\n'{cell}"


@pytest.mark.parametrize("number", [-5, -12.5, "-12.50", "-5", "+0.25", "-1.5e-07", "-3.5%"])
def test_a_number_stays_a_number(written, number):
    assert written([[number]]) == f"{number}\r\n"
    assert written(f"a,{number}\n") == f"a,{number}\n"


@pytest.mark.parametrize(
    ("given", "text"),
    [
        (f"note\n{LINK}\n", f"note\n'{LINK}\n"),
        ('"=1,2","a\n=b, -c"\r\n', '"\'=1,2","a\n=b, -c"\r\n'),
        ("a;b\n-12,50;=1\n", "a;b\n-12,50;'=1\n"),
        ("\ufeff=1", "\ufeff'=1"),
        ('a,"=1', "a,\"'=1"),
    ],
)
def test_in_text_only_the_formulas_change(written, given, text):
    assert written(given, "OUT.CSV") == text


def test_other_files_are_left_as_they_are_given(written):
    assert (written([{"a": "=1"}], "out.json"), written("=1", "out.txt")) == ('[{"a": "=1"}]', "=1")
    assert written([["a,b", "=1"]], "out.tsv") == "a,b\t'=1\r\n"


def test_appended_rows_follow_the_files_header(written):
    assert written({"a": 1, "b": 2}, "new.csv", action="append") == "a,b\r\n1,2\r\n"
    written("sum;what\n9;rent")
    assert written(QUERIED, action="append") == "sum;what\n9;rent\n4;tea\n"
    with pytest.raises(StepFailedError, match="no column 'other'"):
        written([{"other": 1}], action="append")
