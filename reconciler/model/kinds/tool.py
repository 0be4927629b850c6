"""A tool: what a model is offered. It stands for one function, or for an MCP server's tools."""

from collections.abc import Iterator, Mapping
from typing import Self

from msgspec.structs import replace

from reconciler.model.address import Address
from reconciler.model.kinds.spec import Fields, Mistake, NewNames, Setting, Spec, as_set, new_name
from reconciler.model.kinds.weni import Parameter, WeniTool
from reconciler.model.wording import summary_line

PYTHON_FUNCTION = "PYTHON_FUNCTION"
MCP_SERVER = "MCP_SERVER"


class Tool(Spec, frozen=True):
    kind = "tool"

    description: str = ""
    type: str = PYTHON_FUNCTION
    python_function_name: str | None = None
    mcp_config_name: str | None = None
    tool_filter: tuple[str, ...] = ()  # the only tools of the server to offer; empty for all
    require_confirmation: bool = False
    timeout: float | None = None  # seconds for one call
    apm: bool = False  # set by a flag, never by a file
    weni: WeniTool = WeniTool()

    @property
    def is_weni(self) -> bool:
        return self.weni.key is not None

    @property
    def weni_parameters(self) -> Mapping[str, Parameter]:
        return self.weni.parameters or {}

    def weni_owner(self, name: str) -> Address | None:
        """The agent that defines a Weni tool, which is named `AGENT.KEY`."""
        return Address("agent", name.removesuffix(f".{self.weni.key}")) if self.is_weni else None

    @staticmethod
    def default_description(name: str) -> str:
        return f"{name} tool"

    @classmethod
    def from_file(cls, name: str, fields: Fields) -> Self:
        """A file's tool uses the one function or server that its type calls for.

        Unless it names another, that is the one with the tool's own name.
        """
        tool = cls.from_fields(name, fields)
        function, server = tool.python_function_name or name, tool.mcp_config_name or name
        return replace(
            tool,
            python_function_name=function if tool.type == PYTHON_FUNCTION else None,
            mcp_config_name=server if tool.type == MCP_SERVER else None,
        )

    def normalised(self, name: str) -> Self:
        description = self.description or self.default_description(name)
        offered = as_set(self.tool_filter)
        return replace(self, description=description, type=self.type.upper(), tool_filter=offered)

    def references(self) -> Iterator[tuple[str, Address]]:
        if self.python_function_name:
            yield "python_function_name", Address("function", self.python_function_name)
        if self.mcp_config_name:
            yield "mcp_config_name", Address("mcp", self.mcp_config_name)

    def _renamed(self, names: NewNames) -> Self:
        function, server = self.python_function_name, self.mcp_config_name
        return replace(
            self,
            python_function_name=function and new_name(names, "function", function),
            mcp_config_name=server and new_name(names, "mcp", server),
        )

    def settings(self) -> Iterator[Setting]:
        for name, parameter in self.weni_parameters.items():
            if parameter.default is not None:
                yield Setting(("weni", "parameters", name, "default"), parameter.default, name)

    def mistakes(self) -> Iterator[Mistake]:
        if self.type not in (PYTHON_FUNCTION, MCP_SERVER):
            message = f"has the type {self.type}, which is stored but cannot run"
            yield Mistake("unrunnable-type", "type", message)
        if self.tool_filter and self.type != MCP_SERVER:
            message = f"has a `tool_filter`, which only a tool of the type {MCP_SERVER} can have"
            yield Mistake("unused-key", "tool_filter", message, "error")

    def summary(self) -> str:
        return summary_line([self.type, "APM on" if self.apm else ""], self.description)
