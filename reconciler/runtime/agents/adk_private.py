"""Every use of a private name of ADK, behind a public name of ours.

Check this module first when upgrading ADK. A test keeps such names out of all other modules.
"""

from abc import abstractmethod
from collections.abc import AsyncGenerator
from typing import Any

from google.adk.agents.context import Context
from google.adk.errors.already_exists_error import AlreadyExistsError
from google.adk.events import Event
from google.adk.runners import Runner
from google.adk.sessions import Session
from google.adk.tools.base_tool import BaseTool
from google.adk.workflow import BaseNode
from google.adk.workflow._errors import DynamicNodeFailError
from google.genai import types

__all__ = [
    "ConcurrentRunner",
    "CustomNode",
    "DeclaredTool",
    "DynamicNodeFailError",
]


class DeclaredTool(BaseTool):
    """A tool whose parameters are given as a JSON Schema."""

    def __init__(self, name: str, description: str, parameters: Any) -> None:
        super().__init__(name=name, description=description)
        self.parameters = parameters

    def _get_declaration(self) -> types.FunctionDeclaration:
        return types.FunctionDeclaration(
            name=self.name, description=self.description, parameters_json_schema=self.parameters
        )


class CustomNode(BaseNode):
    """A workflow node whose work is its `answer` method."""

    @abstractmethod
    def answer(self, context: Context, message: types.Content) -> AsyncGenerator[Event, None]: ...

    def _run_impl(self, *, ctx: Context, node_input: Any) -> AsyncGenerator[Event, None]:
        return self.answer(ctx, node_input)


class ConcurrentRunner(Runner):
    """A runner that does not fail when another request has just begun the same conversation."""

    async def _get_or_create_session(self, **kwargs: Any) -> Session:
        try:
            return await super()._get_or_create_session(**kwargs)
        except AlreadyExistsError:
            return await super()._get_or_create_session(**kwargs)
