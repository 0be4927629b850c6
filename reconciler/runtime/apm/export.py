"""Sending finished traces, without ever making a call wait."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Self

from opentelemetry.context import Context
from opentelemetry.trace import StatusCode, Tracer, set_span_in_context

from reconciler.runtime.apm.collector import tracer_provider
from reconciler.runtime.apm.trace import Attributes, Span, Trace
from reconciler.runtime.notices import Notice

LAST_EXPORT_SECONDS = 2.0

_NO_COLLECTOR = Notice(
    "no-collector",
    "APM is on for a tool, but no collector is named, so nothing is exported. "
    "Set OTEL_EXPORTER_OTLP_ENDPOINT or ELASTIC_APM_SERVER_URL.",
)
_NOT_DELIVERED = Notice(
    "traces-dropped", "The APM collector did not take some traces. Check its address and token."
)


class Apm:
    """Exports traces from a thread of its own, to the collector that the environment names.

    The provider is not the global one, which ADK would fill with spans of every tool.
    """

    def __init__(self, warn: Callable[[str], None]) -> None:
        self._warn_once = cache(warn)
        self._provider = tracer_provider()
        self._failures = _Failures(lambda: self._warn_once(_NOT_DELIVERED))
        # The exporter's own messages quote the collector's URL, which may hold a secret.
        self._logger = logging.getLogger("opentelemetry.exporter")
        self._logger.propagate = False
        self._logger.addHandler(self._failures)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Send what is queued, but do not wait long for a collector that is down."""
        if self._provider:
            closing = threading.Thread(target=self._provider.shutdown, daemon=True)
            closing.start()
            closing.join(LAST_EXPORT_SECONDS)
            if closing.is_alive():
                self._warn_once(_NOT_DELIVERED)
        self._logger.removeHandler(self._failures)

    @contextmanager
    def trace(self, agent: str | None, revision: int | None) -> Iterator[Trace]:
        """Without an agent, each tool call is a trace of its own."""
        trace = Trace(agent)
        try:
            with trace.root.timed():
                yield trace
        finally:
            self.export(trace, revision)

    def export(self, trace: Trace, revision: int | None) -> None:
        """Queue a trace that has ended, if it is wanted."""
        if trace.wanted and self._provider:
            tracer = self._provider.get_tracer("wowbits")
            shared = trace.shared | {"wowbits.revision": revision}
            parent = _export(tracer, trace.root, Context(), shared) if trace.agent else Context()
            for span in trace.spans:
                _export(tracer, span, parent, shared)
        elif trace.wanted:
            self._warn_once(_NO_COLLECTOR)


class _Failures(logging.Handler):
    def __init__(self, report: Callable[[], None]) -> None:
        super().__init__(logging.ERROR)
        self._report = report

    def emit(self, record: logging.LogRecord) -> None:
        self._report()


def _export(tracer: Tracer, span: Span, parent: Context, shared: Attributes) -> Context:
    attributes = span.attributes | shared | {"error.type": span.error}
    known = {key: value for key, value in attributes.items() if value is not None}
    exported = tracer.start_span(span.name, parent, span.kind, known, start_time=span.start)
    if span.error:
        exported.set_status(StatusCode.ERROR, span.error)
    exported.end(span.end)
    return set_span_in_context(exported, parent)
