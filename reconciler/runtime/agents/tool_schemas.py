"""A tool's JSON Schema in a form that providers accept. The tool itself still checks each call."""

from collections.abc import Callable
from typing import Any

Schema = dict[str, Any]

_UNIONS = ("anyOf", "oneOf")
_NAMED = ("properties", "$defs", "definitions", "patternProperties")  # each maps names to schemas
_NESTED = (*_UNIONS, "allOf", "items", "prefixItems", "additionalProperties")
_NOT_AT_THE_TOP = (*_UNIONS, "allOf", "enum", "const", "not")
_TYPES = {str: "string", bool: "boolean", int: "integer", float: "number", type(None): "null"}


def adapted(schema: Schema, *, for_gemini: bool) -> Schema:
    top = _completed(_one_object(schema, schema))
    return _for_gemini(top, top) if for_gemini else top


def _one_object(schema: Any, root: Schema, followed: tuple[str, ...] = ()) -> Schema:
    """No provider takes a union at the top, so it becomes one object with every property."""
    schema, followed = _resolved(schema, root, followed)
    for branch in schema.pop("allOf", ()):
        schema = _merged(schema, _one_object(branch, root, followed))
    for key in _UNIONS:
        if branches := [_one_object(branch, root, followed) for branch in schema.get(key, ())]:
            schema = _merged(schema, _any_of_the_objects(branches))
    return {k: v for k, v in schema.items() if k not in _NOT_AT_THE_TOP} | {"type": "object"}


def _any_of_the_objects(branches: list[Schema]) -> Schema:
    shapes: dict[str, list[Any]] = {}
    for branch in branches:
        for name, shape in branch.get("properties", {}).items():
            if shape not in shapes.setdefault(name, []):
                shapes[name].append(shape)
    first, *others = [branch.get("required", []) for branch in branches]
    return {
        "properties": {name: s[0] if len(s) == 1 else {"anyOf": s} for name, s in shapes.items()},
        "required": [name for name in first if all(name in other for other in others)],
    }


def _merged(schema: Schema, other: Schema) -> Schema:
    merged = other | schema
    if "properties" in merged:
        merged["properties"] = other.get("properties", {}) | schema.get("properties", {})
    if "required" in merged:
        names = [*schema.get("required", ()), *other.get("required", ())]
        merged["required"] = list(dict.fromkeys(names))
    return merged


def _resolved(
    schema: Any, root: Schema, followed: tuple[str, ...]
) -> tuple[Schema, tuple[str, ...]]:
    """A copy with its `$ref` followed, and the references followed so far, to end any cycle."""
    schema = _tidy(schema)
    while isinstance(reference := schema.pop("$ref", None), str):
        if reference in followed:
            return {"type": "object"} | schema, followed
        target: Any = root
        for key in reference.split("/")[1:]:
            target = target.get(key) if isinstance(target, dict) else None
        schema, followed = _tidy(target) | schema, (*followed, reference)
    return schema, followed


def _tidy(schema: Any) -> Schema:
    """A copy without the keywords whose values have the wrong type. `true` allows anything."""
    types = dict.fromkeys((*_UNIONS, "allOf", "required", "enum"), list) | dict.fromkeys(
        _NAMED, dict
    )
    items = schema.items() if isinstance(schema, dict) else ()
    return {key: value for key, value in items if isinstance(value, types.get(key, object))}


def _with_inner(schema: Schema, change: Callable[[Any], Schema]) -> Schema:
    changed = dict(schema)
    for key, value in schema.items():
        if key in _NAMED:
            changed[key] = {name: change(inner) for name, inner in value.items()}
        elif key in _NESTED and isinstance(value, list):
            changed[key] = [change(inner) for inner in value]
        elif key in _NESTED and isinstance(value, dict):
            changed[key] = change(value)
    return changed


def _completed(schema: Any) -> Schema:
    """OpenAI wants `properties` in every object, and one schema as the `items` of every array."""
    schema = _tidy(schema)
    named = schema.get("type")
    kinds = named if isinstance(named, list) else [named]
    if "object" in kinds:
        schema.setdefault("properties", {})
    if "array" in kinds and not isinstance(schema.get("items"), dict):
        members = schema.get("prefixItems") or schema.get("items")
        schema["items"] = {"anyOf": members} if members and isinstance(members, list) else {}
    return _with_inner(schema, _completed)


def _for_gemini(schema: Any, root: Schema, followed: tuple[str, ...] = ()) -> Schema:
    """Gemini knows only `type` and `anyOf`. LiteLLM drops the rest, and then says "object"."""
    schema, followed = _resolved(schema, root, followed)
    for key in ("$defs", "definitions", "additionalProperties", "patternProperties"):
        schema.pop(key, None)
    for branch in schema.pop("allOf", ()):
        schema = _merged(schema, _for_gemini(branch, root, followed))
    if "const" in schema:
        schema["enum"] = [schema.pop("const")]
    branches = [branch for key in _UNIONS for branch in schema.pop(key, ())]
    if not branches and len(kinds := _kinds(schema)) != 1:
        schema.pop("type", None)
        branches = [{"type": kind} for kind in kinds] or _any_value()
    if not branches:
        schema = _completed(schema | {"type": kinds[0]})
        return _with_inner(schema, lambda inner: _for_gemini(inner, root, followed))
    # LiteLLM keeps nothing that stands beside an `anyOf`, so each branch gets a copy.
    options = []
    for branch in branches:
        own, further = _resolved(branch, root, followed)
        option = _for_gemini(_merged(own, schema), root, further)
        options += option.get("anyOf", [option])
    return {"anyOf": options}


def _kinds(schema: Schema) -> list[str]:
    """The types that a schema names or implies."""
    if named := schema.get("type"):
        return named if isinstance(named, list) else [named]
    implied = [
        kind for key, kind in (("properties", "object"), ("items", "array")) if key in schema
    ]
    return implied or sorted({_TYPES.get(type(v), "object") for v in schema.get("enum", ())})


def _any_value() -> list[Schema]:
    plain = [{"type": kind} for kind in ("string", "number", "boolean", "object")]
    return [*plain, {"type": "array", "items": {"anyOf": plain}}]
