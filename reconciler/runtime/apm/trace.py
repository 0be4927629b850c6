"""A trace while it is being collected: plain values, with no exporter behind them."""

import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field
from typing import Self

from opentelemetry.trace import SpanKind

from reconciler.model.errors import WowbitsError
from reconciler.model.runs import Run

Attributes = dict[str, str | int | None]

# From LiteLLM's names to those of OpenTelemetry's conventions, where they differ.
_PROVIDERS = {
    "azure": "azure.ai.openai",
    "azure_ai": "azure.ai.inference",
    "bedrock": "aws.bedrock",
    "cohere_chat": "cohere",
    "gemini": "gcp.gemini",
    "mistral": "mistral_ai",
    "vertex_ai": "gcp.vertex_ai",
    "watsonx": "ibm.watsonx.ai",
    "xai": "x_ai",
}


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
        kind = error.code if isinstance(error, WowbitsError) else type(error).__name__
        self.error = self.error or getattr(error, "kind", kind)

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
        self.agent = agent
        self.root = Span(f"invoke_agent {agent}", attributes)
        self.spans: list[Span] = []
        self.shared: Attributes = {}  # of every span
        self.wanted = False  # whether to export it, as after a call of a tool with APM on

    def end_message(self, run: Run, failure: BaseException | None) -> None:
        self.shared = {"gen_ai.conversation.id": run.conversation, "wowbits.run.id": run.id}
        self.root.attributes |= {
            "gen_ai.agent.id": run.agent_id,
            "gen_ai.usage.input_tokens": run.input_tokens,
            "gen_ai.usage.output_tokens": run.output_tokens,
        }
        self.root.end = time.time_ns()
        if failure:
            self.root.fail(failure)

    def tool(
        self, name: str, *, traced: bool, digest: str | None = None, server: str | None = None
    ) -> AbstractContextManager[Span]:
        """Time a call of a function with that digest, or of a tool on that MCP server."""
        attributes = _operation("execute_tool") | {
            "gen_ai.tool.name": name,
            "gen_ai.tool.type": "extension" if server else "function",
            "wowbits.function.digest": digest,
            "wowbits.mcp.server": server,
        }
        span = Span(f"execute_tool {name}", attributes)
        if traced:
            self.wanted = True
            self.spans.append(span)
        return span.timed()

    def model(self, model: str, provider: str, caller: str) -> AbstractContextManager[Span]:
        """`provider` is LiteLLM's name for it."""
        attributes = _operation("chat") | {
            "gen_ai.provider.name": _PROVIDERS.get(provider, provider),
            "gen_ai.request.model": model,
            "wowbits.caller": caller,
        }
        span = Span(f"chat {model}", attributes, SpanKind.CLIENT)
        self.spans.append(span)
        return span.timed()


def _operation(name: str) -> Attributes:
    return {"gen_ai.operation.name": name}
