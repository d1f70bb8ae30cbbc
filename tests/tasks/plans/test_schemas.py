import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from second_brain.tasks.plans.schemas import mismatch, schema_problem


def test_a_mismatch_names_the_place_through_a_local_reference():
    schema = {"properties": {"result": {"items": {"$ref": "#/$defs/n"}}}, "$defs": {"n": {"type": "integer"}}}
    assert mismatch(schema, {"result": [1, 2]}) is None
    assert mismatch(schema, {"result": [1, "2"]}) == "output.result[1]: '2' is not of type 'integer'"


def test_a_remote_reference_is_refused_and_never_fetched():
    fetched = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            fetched.append(self.path)
            self.send_error(404)

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/schema"
        refusals = [mismatch(each, {}) for each in ({"$ref": url}, {"$id": url, "not": {"$ref": "other"}})]
        accepted = mismatch({"$schema": url}, {})
        server.shutdown()
    assert all("never fetched" in refusal for refusal in refusals)
    assert (accepted, fetched) == (None, [])


def test_a_pattern_that_would_backtrack_for_years_finishes_whatever_dialect_is_named():
    text = {"$schema": "http://json-schema.org/draft-07/schema#", "pattern": "^(a+)+$"}
    assert mismatch({"items": text}, ["aaa"]) is None
    assert "does not match" in mismatch({"items": text}, ["a" * 5000 + "!"])


DOUBLING = {f"d{n}": {"allOf": [{"$ref": f"#/$defs/d{n + 1}"}] * 4} for n in range(12)} | {"d12": {}}


@pytest.mark.parametrize(
    ("schema", "problem"),
    [
        ({"$ref": "#/$defs/a", "$defs": {"a": {"$ref": "#/$defs/a"}}}, "refers to itself"),
        ({"$ref": "#/$defs/d0", "$defs": DOUBLING}, "too large"),
        ({"pattern": "(?=a)"}, "look-around"),
        ({"pattern": "((a{1000}){1000}){1000}"}, "size limit"),
        ({"items": {"patternProperties": {"a": {}}}}, "patternProperties is not supported"),
    ],
)
def test_a_schema_that_could_take_unbounded_time_is_refused(schema, problem):
    assert problem in schema_problem(schema)


def test_repeated_items_are_found():
    assert mismatch({"uniqueItems": True}, [{"a": 1}, {"a": 2}]) is None
    assert "not unique" in mismatch({"uniqueItems": True}, [{"a": 1}, {"a": 1}])
