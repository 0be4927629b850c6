"""Validation by the JSON Schemas in `schemas/`, reworded for the person editing the YAML."""

import json
import re
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from reconciler.loading.yaml_values import BLANKS, name_of_blank
from reconciler.model.errors import Diagnostic, Locator
from reconciler.model.wording import did_you_mean

if TYPE_CHECKING:
    from jsonschema import Draft202012Validator, ValidationError

_PACKAGE = Path(__file__).parents[1]
# The wheel carries the schemas inside the package; a checkout has them beside it.
FOLDER = _PACKAGE / "schemas" if (_PACKAGE / "schemas").is_dir() else _PACKAGE.parent / "schemas"

_TYPES = {
    "string": "text",
    "number": "a number",
    "integer": "a whole number",
    "boolean": "true or false",
    "array": "a list",
    "object": "a mapping",
    "null": "empty",
}
_JSON_TYPES = {str: "string", int: "number", float: "number", bool: "boolean"}
_JSON_TYPES |= {list: "array", dict: "object", type(None): "null"}
_BLANK_AFTER_KEY = re.compile(rf"[\w.-]+:([{BLANKS}])")

DataPath = tuple[str | int, ...]


class Finding(NamedTuple):
    code: str
    path: DataPath
    message: str
    is_error: bool = True

    def diagnostic(self, locator: Locator) -> Diagnostic:
        severity: Literal["error", "warning"] = "error" if self.is_error else "warning"
        return Diagnostic(self.code, self.message, locator.at(*self.path), severity)


@cache
def schema(name: str) -> dict[str, Any]:
    """A schema with its references filled in, which halves the time that validation takes."""
    resolved: dict[str, Any] = _resolved(_read(f"{name}.schema.json"))
    return resolved


@cache
def _read(file: str) -> Any:
    return json.loads((FOLDER / file).read_bytes())


def _resolved(node: Any) -> Any:
    if isinstance(node, list):
        return [_resolved(item) for item in node]
    if not isinstance(node, dict):
        return node
    if "$ref" in node:
        file, _, name = node["$ref"].partition("#/$defs/")
        return _resolved(_read(file)["$defs"][name] if name else _read(file))
    return {key: _resolved(item) for key, item in node.items() if key not in ("$defs", "$schema")}


@cache
def _validator(name: str) -> "Draft202012Validator":
    # Imported here: it is slow to load, and valid files have no use for it.
    from jsonschema import Draft202012Validator

    return Draft202012Validator(schema(name))


@cache
def _is_valid(name: str) -> Callable[[Any], bool]:
    """The same schema in a compiled validator, which is far quicker but explains less."""
    from jsonschema_rs import Draft202012Validator

    return Draft202012Validator(schema(name)).is_valid


def violations(name: str, document: Any) -> Iterator[Finding]:
    """Where a document breaks a schema. Values may be secrets, so only an enum's is quoted."""
    for error in () if _is_valid(name)(document) else _validator(name).iter_errors(document):
        path = tuple(error.absolute_path)
        if "propertyNames" in error.schema_path:
            message = f'The key "{error.instance}" {_fault(error)}'
            yield Finding("bad-key", (*path, error.instance), message)
        else:
            yield Finding("bad-value", path, f"{spell(path)} {_fault(error)}")


def spell(path: DataPath) -> str:
    text = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in path)
    return f"`{text.removeprefix('.')}`" if path else "This document"


def _fault(error: "ValidationError") -> str:
    rule: Any = error.validator_value
    value: Any = error.instance
    within: Any = error.schema
    match error.validator:
        case "type":
            wanted = rule if isinstance(rule, str) else rule[0]
            found = _JSON_TYPES[type(value)]
            quotable = wanted == "string" and found in ("number", "boolean")
            advice = " Put it in quotes." if quotable else ""
            if found == "string" and (blank := _BLANK_AFTER_KEY.match(value)):
                advice = f" After its colon stands {name_of_blank(blank[1])}. Use a plain space."
            return f"must be {_TYPES[wanted]}, but is {_TYPES[found]}.{advice}"
        case "enum":
            options = [option for option in rule if option is not None]
            if not isinstance(value, str):
                return f"must be one of {', '.join(options)}."
            return f'must be one of {", ".join(options)}, not "{value}".' + did_you_mean(
                value, options
            )
        case "required" if rule == ["file"] and "instructions" in error.absolute_path:
            return "must be text or {file: PATH}. Put text that has a colon in quotes."
        case "required":
            return f"needs {' and '.join(f'`{key}`' for key in rule if key not in value)}."
        case "minLength" | "minItems" | "minProperties" if rule == 1:
            return "must not be empty."
        case "minLength":
            return f"must have at least {rule} characters, but has {len(value)}."
        case "maxLength":
            return f"may have at most {rule} characters, but has {len(value)}."
        case "minimum":
            return f"must be at least {rule}."
        case "maximum":
            return f"must be at most {rule}."
        case "maxProperties":
            return "must have a single key. Indent its fields further than the key."
        case "pattern":
            return f"{within['patternErrorMessage']}."
        case "not":
            return f"{within['deprecationMessage']}."
    return f"breaks the schema's rule {error.validator}."
