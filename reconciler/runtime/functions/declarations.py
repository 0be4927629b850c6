"""What the model is told of a tool, and the check of its arguments against that."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import docstring_parser
from jsonschema import Draft202012Validator, ValidationError

from reconciler.model.kinds import Tool
from reconciler.model.kinds.weni import Parameter
from reconciler.runtime.functions.errors import ToolError
from reconciler.runtime.functions.tools import FunctionTool

_LONGEST_PROBLEM = 300


@dataclass(frozen=True)
class Declaration:
    name: str
    description: str
    parameters: dict[str, Any]  # a JSON Schema of type object
    lists_as_text: bool = False  # Weni hands lists over as text, and some tools parse them so
    takes_context: bool = False  # whether it has a `tool_context`, which the model does not see

    def checked(self, arguments: Mapping[str, Any]) -> dict[str, Any]:
        """The arguments to pass on. A null is dropped if its optional parameter forbids null."""
        kept, problems = dict(arguments), []
        for error in self._validator.iter_errors(dict(arguments)):
            whole = len(error.path) == 1
            if (
                whole
                and error.instance is None
                and error.path[0] not in self.parameters["required"]
            ):
                kept.pop(str(error.path[0]), None)
            elif not (whole and self._is_list_as_text(error)):
                place = error.json_path.removeprefix("$").removeprefix(".")
                problem = _explain(error)[:_LONGEST_PROBLEM]
                problems.append(f"{place}: {problem}" if place else problem)
        if problems:
            takes = ", ".join(self.parameters["properties"]) or "none"
            faults = "; ".join(problems[:10])
            raise ToolError(
                f"Invalid arguments for {self.name}: {faults}. Parameters: {takes}.",
                "InvalidArguments",
            )
        return kept

    def _is_list_as_text(self, error: ValidationError) -> bool:
        wants_list = error.validator_value == "array"
        return self.lists_as_text and wants_list and isinstance(error.instance, str)

    @cached_property
    def _validator(self) -> Draft202012Validator:
        return Draft202012Validator(self.parameters)


def _explain(error: ValidationError) -> str:
    if error.validator == "anyOf":
        return ", and ".join(dict.fromkeys(_explain(branch) for branch in error.context))
    return error.message


def declare_weni(tool: FunctionTool) -> Declaration:
    """A Weni tool's parameters are in its definition."""
    parameters = dict(sorted(tool.spec.weni_parameters.items()))  # one order for every release
    schema = {
        "type": "object",
        "properties": {name: _weni_schema(parameter) for name, parameter in parameters.items()},
        "required": [name for name, parameter in parameters.items() if parameter.required],
        "additionalProperties": False,
    }
    return Declaration(tool.name, tool.spec.description, schema, lists_as_text=True)


def _weni_schema(parameter: Parameter) -> dict[str, Any]:
    schema: dict[str, Any] = {"type": parameter.type, "description": parameter.description}
    if parameter.default is not None:
        schema["default"] = parameter.default
    if parameter.type == "array":
        schema["items"] = {}  # providers reject an array without it
    return schema


def declare_native(tool: FunctionTool, found: Mapping[str, Any]) -> Declaration:
    """Join the schema of a function's type hints with the words of its docstring."""
    schema, parsed = found["schema"], docstring_parser.parse(found["docstring"])
    words = {p.arg_name: {"description": p.description} for p in parsed.params if p.description}
    properties = {name: words.get(name, {}) | shape for name, shape in schema["properties"].items()}
    description = tool.spec.description
    if description == Tool.default_description(tool.address.name):
        description = (parsed.description or "").strip() or description
    parameters = schema | {"properties": properties}
    return Declaration(tool.name, description, parameters, takes_context=found["takes_context"])
