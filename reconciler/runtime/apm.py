"""Traces of the tools that have APM on. This module needs OpenTelemetry, but not ADK.

    with Apm(warn) as apm, apm.trace(None, revision) as trace:
        with trace.tool("find_order", traced=True, digest=digest):
            ...

A trace is written down as it happens and exported when it ends, but only if a traced tool was
called. It holds names, numbers and the kinds of errors: never a prompt, an argument, a result or
an error's message, which may quote any of those.
"""

import logging
import os
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field
from typing import Self

from opentelemetry.context import Context
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.resources import SERVICE_NAME, OTELResourceDetector, Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor
from opentelemetry.trace import SpanKind, StatusCode, Tracer, set_span_in_context

from reconciler.model.errors import WowbitsError

LAST_EXPORT_SECONDS = 2.0

_NO_COLLECTOR = (
    "APM is on for a tool, but no collector is named, so nothing is exported. "
    "Set OTEL_EXPORTER_OTLP_ENDPOINT or ELASTIC_APM_SERVER_URL."
)
_NOT_DELIVERED = "The APM collector did not take some traces. Check its address and token."

Attributes = dict[str, str | int | None]


@dataclass
class Span:
    """A timed piece of work. Set `error` for a failure that raises nothing."""

    name: str
    attributes: Attributes
    kind: SpanKind = SpanKind.INTERNAL
    error: str | None = None
    start: int = field(default_factory=time.time_ns)
    end: int | None = None

    @contextmanager
    def timed(self) -> Iterator[Self]:
        try:
            yield self
        except BaseException as error:
            self.error = self.error or getattr(error, "kind", type(error).__name__)
            raise
        finally:
            self.end = time.time_ns()


class Trace:
    """What happens in answer to one message, or in one direct call."""

    def __init__(self, revision: int | None) -> None:
        self.revision = revision
        self.spans: list[Span] = []
        self.wanted = False

    def tool(
        self, name: str, *, traced: bool, digest: str | None = None, server: str | None = None
    ) -> AbstractContextManager[Span]:
        """Time a call of a function with that digest, or of a tool on that MCP server."""
        attributes = _operation("execute_tool") | {
            "gen_ai.tool.name": name,
            "wowbits.function.digest": digest,
            "wowbits.mcp.server": server,
        }
        span = Span(f"execute_tool {name}", attributes)
        if traced:
            self.wanted = True
            self.spans.append(span)
        return span.timed()

    def model(self, model: str, caller: str) -> AbstractContextManager[Span]:
        attributes = _operation("chat") | {"gen_ai.request.model": model, "wowbits.caller": caller}
        span = Span(f"chat {model}", attributes, SpanKind.CLIENT)
        self.spans.append(span)
        return span.timed()


class Apm:
    """Exports traces from a thread of its own, to the collector that the environment names.

    The provider is not the global one, which ADK would fill with spans of every tool.
    """

    def __init__(self, warn: Callable[[str], None]) -> None:
        self._warn = warn
        self._said: set[str] = set()
        self._provider = _provider()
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
        trace = Trace(revision)
        attributes = _operation("invoke_agent") | {"gen_ai.agent.name": agent}
        root = Span(f"invoke_agent {agent}", attributes, SpanKind.SERVER)
        try:
            with root.timed():
                yield trace
        finally:
            if trace.wanted and self._provider:
                tracer = self._provider.get_tracer("wowbits")
                parent = _export(tracer, root, Context(), revision) if agent else Context()
                for span in trace.spans:
                    _export(tracer, span, parent, revision)
            elif trace.wanted:
                self._warn_once(_NO_COLLECTOR)

    def _warn_once(self, message: str) -> None:
        if message not in self._said:
            self._said.add(message)
            self._warn(message)


class _Failures(logging.Handler):
    def __init__(self, report: Callable[[], None]) -> None:
        super().__init__(logging.ERROR)
        self._report = report

    def emit(self, record: logging.LogRecord) -> None:
        self._report()


def _operation(name: str) -> Attributes:
    return {"gen_ai.operation.name": name}


def _export(tracer: Tracer, span: Span, parent: Context, revision: int | None) -> Context:
    attributes = span.attributes | {"wowbits.revision": revision, "error.type": span.error}
    known = {key: value for key, value in attributes.items() if value is not None}
    exported = tracer.start_span(span.name, parent, span.kind, known, start_time=span.start)
    if span.error:
        exported.set_status(StatusCode.ERROR, span.error)
    exported.end(span.end)
    return set_span_in_context(exported, parent)


def _provider() -> TracerProvider | None:
    try:
        if (exporter := _exporter()) is None:
            return None
        names = {
            SERVICE_NAME: os.environ.get("ELASTIC_APM_SERVICE_NAME") or "wowbits",
            "deployment.environment": os.environ.get("ELASTIC_APM_ENVIRONMENT"),
        }
        resource = Resource.create({key: name for key, name in names.items() if name})
        provider = TracerProvider(
            resource=resource.merge(OTELResourceDetector().detect()), shutdown_on_exit=False
        )
        provider.add_span_processor(BatchSpanProcessor(exporter))
    except ValueError as error:
        raise WowbitsError(f"An OTEL_ variable has a value that cannot be used: {error}") from None
    return provider


def _exporter() -> OTLPSpanExporter | None:
    get = os.environ.get
    if get("OTEL_TRACES_EXPORTER") == "none":
        return None
    if get("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT") or get("OTEL_EXPORTER_OTLP_ENDPOINT"):
        protocol = get("OTEL_EXPORTER_OTLP_TRACES_PROTOCOL") or get("OTEL_EXPORTER_OTLP_PROTOCOL")
        if protocol and protocol != "http/protobuf":
            raise WowbitsError(
                f'The OTLP protocol is set to "{protocol}", but traces are sent as http/protobuf. '
                "Set OTEL_EXPORTER_OTLP_TRACES_PROTOCOL to that, and use the collector's HTTP port."
            )
        return OTLPSpanExporter()
    if server := get("ELASTIC_APM_SERVER_URL"):
        headers = {}
        if key := get("ELASTIC_APM_API_KEY"):
            headers["Authorization"] = f"ApiKey {key}"
        elif token := get("ELASTIC_APM_SECRET_TOKEN"):
            headers["Authorization"] = f"Bearer {token}"
        return OTLPSpanExporter(f"{server.rstrip('/')}/v1/traces", headers=headers)
    return None
