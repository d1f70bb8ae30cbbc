from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from second_brain import Brain, SettingsError
from tests.stand_ins.serving import serving


class Collector(BaseHTTPRequestHandler):
    def do_POST(self):
        self.server.received.append((self.path, self.rfile.read(int(self.headers["Content-Length"]))))
        self.send_response(200)
        self.send_header("Content-Length", "0")
        self.end_headers()

    def log_message(self, *arguments):
        pass


@pytest.fixture
def ask(keywords_only, notes, write, monkeypatch):
    def ask(endpoint):
        write("Flat.md", "The lease ends on 31 March 2027.")
        monkeypatch.setenv("SECOND_BRAIN_OTLP_ENDPOINT", endpoint)
        with Brain(notes=notes) as brain:
            return brain.chat("When does the lease end?")

    return ask


def test_a_question_reaches_the_collector_as_spans_without_its_words(ask):
    with serving(HTTPServer(("127.0.0.1", 0), Collector)) as server:
        server.received = []
        reply = ask(f"http://127.0.0.1:{server.server_port}")
    ((path, body),) = server.received
    *stages, whole = ExportTraceServiceRequest.FromString(body).resource_spans[0].scope_spans[0].spans
    assert (path, whole.name, stages[0].name) == ("/v1/traces", "recall", "recall.search")
    assert {stage.parent_span_id for stage in stages} == {whole.span_id}
    assert {a.key: a.value.string_value for a in whole.attributes}["recall.branch"] == reply.branch_code
    assert not any(word in body for word in (b"lease", b"March", b"Flat"))


def test_a_collector_that_is_down_costs_no_answer_and_its_address_is_not_logged(ask, closed_port, caplog):
    assert "31 March 2027" in ask(closed_port).response_text
    assert "127.0.0.1" not in caplog.text


def test_an_endpoint_that_is_no_address_is_refused(ask):
    with pytest.raises(SettingsError, match="otlp_endpoint"):
        ask("nonsense")
