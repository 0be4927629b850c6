"""A trace while it is being collected: plain values, with no exporter behind them."""

import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field
from typing import Self

from opentelemetry.trace import SpanKind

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

    def fail(self, error: BaseException) -> None:
        self.error = self.error or getattr(error, "kind", type(error).__name__)

    @contextmanager
    def timed(self) -> Iterator[Self]:
        try:
            yield self
        except BaseException as error:
            self.fail(error)
            raise
        finally:
            self.end = time.time_ns()


class Trace:
    """What happens in answer to one message, or in one direct call."""

    def __init__(self, agent: str | None) -> None:
        attributes = _operation("invoke_agent") | {"gen_ai.agent.name": agent}
        self.root = Span(f"invoke_agent {agent}", attributes, SpanKind.SERVER)
        self.spans: list[Span] = []
        self.wanted = False  # it is exported only if a tool with APM on was called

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


def _operation(name: str) -> Attributes:
    return {"gen_ai.operation.name": name}
