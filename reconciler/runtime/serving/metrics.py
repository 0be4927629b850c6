"""What `/metrics` counts. A label is an agent's name or one of a few words, never a client's."""

from collections.abc import Callable

from prometheus_client import (
    CONTENT_TYPE_LATEST,
    CollectorRegistry,
    Counter,
    Gauge,
    Histogram,
    ProcessCollector,
    generate_latest,
)
from starlette.requests import Request
from starlette.responses import Response

from reconciler.model.runs import Run
from reconciler.runtime.agents.report import RunReport

_SECONDS = (0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 120, 300)


class Metrics:
    def __init__(self, running: Callable[[], int]) -> None:
        self._registry = registry = CollectorRegistry()

        def counter(name: str, meaning: str, *labels: str) -> Counter:
            return Counter(f"wowbits_{name}", meaning, ("agent", *labels), registry=registry)

        self._messages = counter("messages", "Messages that have ended.", "outcome")
        self._failures = counter("failures", "Failed messages, by the code of the error.", "code")
        self._calls = counter("tool_calls", "Calls of tools.", "outcome")
        self._tokens = counter("tokens", "Tokens that models read and wrote.", "direction")
        self._seconds = Histogram(
            "wowbits_message_duration_seconds",
            "How long messages took.",
            ["agent"],
            buckets=_SECONDS,
            registry=registry,
        )
        gauge = Gauge("wowbits_messages_in_progress", "Messages under way.", registry=registry)
        gauge.set_function(running)
        ProcessCollector(registry=registry)

    def count(self, run: Run, report: RunReport) -> None:
        self._messages.labels(run.agent, run.outcome).inc()
        self._seconds.labels(run.agent).observe(report.seconds)
        self._tokens.labels(run.agent, "input").inc(max(run.input_tokens, 0))
        self._tokens.labels(run.agent, "output").inc(max(run.output_tokens, 0))
        if run.error:
            self._failures.labels(run.agent, run.error).inc()
        for use in run.tools:
            self._calls.labels(run.agent, use.outcome).inc()

    def count_unplaced(self, code: str) -> None:
        """A message failed before its agent was known."""
        self._messages.labels("", "error").inc()
        self._failures.labels("", code).inc()

    def page(self, _request: Request) -> Response:
        return Response(generate_latest(self._registry), media_type=CONTENT_TYPE_LATEST)
