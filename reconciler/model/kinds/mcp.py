"""An MCP server: its address, or the command that starts it."""

from collections.abc import Iterator
from typing import Self

from msgspec import field
from msgspec.structs import replace

from reconciler.model.kinds.spec import Json, Mistake, Setting, Spec, without_empty


class Mcp(Spec, frozen=True):
    kind = "mcp"

    url: str = ""
    config: Json = field(default_factory=dict)
    optional: bool = False  # whether agents answer without its tools while it is down

    @property
    def command(self) -> object:
        return self.config.get("command") if isinstance(self.config, dict) else None

    @property
    def transport(self) -> object:
        """`http`, `sse` or `stdio`, unless the row was edited by hand."""
        named = self.config.get("transport_mode") if isinstance(self.config, dict) else None
        return named or ("stdio" if self.command else "http")

    def normalised(self, name: str) -> Self:
        return replace(self, config=without_empty(self.config))

    def settings(self) -> Iterator[Setting]:
        yield Setting(("url",), self.url)
        yield Setting(("config",), self.config)

    def mistakes(self) -> Iterator[Mistake]:
        key, value = ("command", self.command) if self.transport == "stdio" else ("url", self.url)
        if not value:
            yield Mistake("unreachable-server", "config", f"cannot be reached without a `{key}`")

    def summary(self) -> str:
        return self.url or "stdio"
