"""Running Python functions and Weni classes, each in a worker process of its own.

    async with FunctionRunner(stored_contents(database), database=database.location) as runner:
        tool = function_tool(state, Address("tool", "find_order"))
        declaration = await runner.declare(tool)  # name, description, JSON Schema
        result = await runner.call(tool, {"number": 7})  # JSON data, or raises ToolError

Keep one runner for the life of the event loop, and make new tools from each new state.
"""

from reconciler.runtime.functions.declarations import Declaration
from reconciler.runtime.functions.errors import ToolError
from reconciler.runtime.functions.runner import FunctionRunner
from reconciler.runtime.functions.sources import stored_contents
from reconciler.runtime.functions.tools import Function, FunctionTool, function_tool

__all__ = [
    "Declaration",
    "Function",
    "FunctionRunner",
    "FunctionTool",
    "ToolError",
    "function_tool",
    "stored_contents",
]
