"""Running Python functions and Weni classes, each in a worker process of its own.

    async with FunctionRunner() as runner:
        tool = function_tool(release, "find_order")
        declaration = await runner.declare(tool)  # name, description, JSON Schema
        result = await runner.call(tool, {"number": 7})  # JSON data, or raises ToolError

Keep one runner for the life of the event loop. It runs the tools of any number of releases.
"""

from reconciler.runtime.functions.declarations import Declaration
from reconciler.runtime.functions.errors import ToolError
from reconciler.runtime.functions.runner import FunctionRunner
from reconciler.runtime.functions.tools import (
    Caller,
    FunctionTool,
    Returned,
    RunnableFunction,
    function_tool,
)

__all__ = [
    "Caller",
    "Declaration",
    "FunctionRunner",
    "FunctionTool",
    "Returned",
    "RunnableFunction",
    "ToolError",
    "function_tool",
]
