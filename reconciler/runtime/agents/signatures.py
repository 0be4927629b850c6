"""What a function's source says of its parameters, for a model that cannot wait for its worker.

No code runs, so only the built-in type hints are understood. A call is still checked in full.
"""

import ast
import warnings
from typing import Any

from reconciler.runtime.functions import Declaration, FunctionTool, ToolError
from reconciler.runtime.functions.declarations import declare_native, declare_weni
from reconciler.runtime.functions.sources import verified_sources

_TYPES = {
    "str": "string",
    "int": "integer",
    "float": "number",
    "bool": "boolean",
    "none": "null",
    **dict.fromkeys(("list", "set", "tuple", "sequence"), "array"),
    **dict.fromkeys(("dict", "mapping"), "object"),
}


def declared_from_source(tool: FunctionTool) -> Declaration:
    """It may read the database, so call it in a thread."""
    if tool.spec.is_weni:
        return declare_weni(tool)
    shapes, required, docstring, takes_context = {}, [], "", False
    if function := _entry_point(tool):
        given, docstring = function.args, ast.get_docstring(function) or ""
        positional = [*given.posonlyargs, *given.args]
        defaults = [*[None] * (len(positional) - len(given.defaults)), *given.defaults]
        parameters = zip(positional + given.kwonlyargs, defaults + given.kw_defaults, strict=True)
        for parameter, default in parameters:
            hint = ast.unparse(parameter.annotation) if parameter.annotation else ""
            if parameter.arg == "tool_context" or "ToolContext" in hint:
                takes_context = True
            else:
                shapes[parameter.arg] = _shape(parameter.annotation)
                required += [] if default else [parameter.arg]
    schema = {"type": "object", "properties": shapes, "required": required}
    found = {"schema": schema, "docstring": docstring, "takes_context": takes_context}
    return declare_native(tool, found)


def _entry_point(tool: FunctionTool) -> ast.FunctionDef | ast.AsyncFunctionDef | None:
    spec = tool.function.spec
    try:
        with warnings.catch_warnings(action="ignore"):
            body = ast.parse(verified_sources(tool.function).files[spec.entry_file]).body
    except (ToolError, KeyError, SyntaxError, ValueError, RecursionError):
        return None  # loading it reports the cause
    functions = (n for n in reversed(body) if isinstance(n, ast.FunctionDef | ast.AsyncFunctionDef))
    return next((function for function in functions if function.name == spec.entry_name), None)


def _shape(hint: ast.expr | None) -> dict[str, Any]:
    match hint:
        case ast.BinOp(left, ast.BitOr(), right):
            return {"anyOf": [_shape(left), _shape(right)]}
        case ast.Subscript(outer, inner):
            members = inner.elts if isinstance(inner, ast.Tuple) else [inner]
            match _name(outer):
                case "literal":
                    values = (m.value for m in members if isinstance(m, ast.Constant))
                    return {"enum": [v for v in values if isinstance(v, str | int | None)]}
                case "optional" | "annotated":
                    return _shape(members[0])
                case "list" | "set" | "sequence":
                    return {"type": "array", "items": _shape(members[0])}
            return _shape(outer)
    return {"type": _TYPES[_name(hint)]} if hint and _name(hint) in _TYPES else {}


def _name(hint: ast.expr) -> str:
    return ast.unparse(hint).rpartition(".")[2].lower()
