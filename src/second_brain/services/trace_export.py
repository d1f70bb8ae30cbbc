"""Recall's traces as OpenTelemetry spans: names, counts and times, never a question's or a note's words."""

import logging
import time
from datetime import datetime
from urllib.parse import urlsplit

from second_brain.contracts import RetrievalTrace
from second_brain.errors import MissingExtraError, SettingsError

_TIMEOUT_SECONDS = 2
_TRACES_PATH = "/v1/traces"


class TraceExporter:
    """Sends in the background, over OTLP/HTTP. A collector that is down costs the spans and nothing else."""

    def __init__(self, endpoint: str) -> None:
        url = _traces_url(endpoint)
        try:
            from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
            from opentelemetry.sdk.resources import Resource
            from opentelemetry.sdk.trace import TracerProvider
            from opentelemetry.sdk.trace.export import BatchSpanProcessor
        except ImportError as error:
            raise MissingExtraError("otel") from error
        # Its complaints quote the collector's address.
        logging.getLogger(OTLPSpanExporter.__module__).disabled = True
        # Not the global provider, or other libraries' spans would be sent too, with whatever they hold.
        self._provider = TracerProvider(resource=Resource.create({"service.name": "second-brain"}))
        self._provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter(url, timeout=_TIMEOUT_SECONDS)))
        self._tracer = self._provider.get_tracer("second_brain")

    def export(self, trace: RetrievalTrace) -> None:
        """Call it as the search ends. A trace has no start times for its stages, so they are laid end to end."""
        from opentelemetry.trace import StatusCode, set_span_in_context

        at = int(datetime.fromisoformat(trace.time).timestamp() * 1e9)
        facts = {"id": trace.id, "mode": trace.request.mode, "provider": trace.provider}
        facts |= {"branch": str(trace.branch), "action": str(trace.action)}
        whole = self._tracer.start_span("recall", start_time=at)
        whole.set_attributes({f"recall.{name}": value for name, value in facts.items()})
        if trace.error:
            whole.set_status(StatusCode.ERROR, "A provider could not be reached.")
        for stage in trace.stages:
            span = self._tracer.start_span(f"recall.{stage.name}", set_span_in_context(whole), start_time=at)
            span.set_attribute("recall.candidates_before", stage.candidates_before)
            span.set_attribute("recall.candidates_after", stage.candidates_after)
            at += int(stage.milliseconds * 1e6)
            span.end(at)
        whole.end(time.time_ns())

    def close(self) -> None:
        """Send what is waiting."""
        self._provider.shutdown()


def _traces_url(endpoint: str) -> str:
    try:
        parts = urlsplit(endpoint)
    except ValueError:
        parts = None
    if not (parts and parts.scheme in ("http", "https") and parts.hostname):
        raise SettingsError("otlp_endpoint must be an http or https address, with its scheme.")
    return parts._replace(path=parts.path.rstrip("/").removesuffix(_TRACES_PATH) + _TRACES_PATH).geturl()
