"""Type hints, read both ways: as a JSON Schema, and as the way from JSON to the hinted type."""

import dataclasses
import inspect
import json
import sys
import typing
from collections import abc
from collections.abc import Callable
from datetime import date, datetime, time
from decimal import Decimal
from enum import Enum
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from types import NoneType, SimpleNamespace, UnionType
from typing import Annotated, Any, Literal, NamedTuple, Union, get_args, get_origin
from uuid import UUID

from .replies import plain

Schema = dict[str, Any]


class Shape(NamedTuple):
    schema: Schema
    convert: Callable[[Any], Any] = lambda value: value


_SIMPLE: dict[Any, Shape] = {
    NoneType: Shape({"type": "null"}),
    bool: Shape({"type": "boolean"}),
    int: Shape({"type": "integer"}, int),  # JSON Schema counts 2.0 as an integer
    float: Shape({"type": "number"}, float),
    str: Shape({"type": "string"}),
    bytes: Shape({"type": "string"}, str.encode),
    Path: Shape({"type": "string"}, Path),
    Decimal: Shape({"type": "number"}, lambda number: Decimal(str(number))),
    UUID: Shape({"type": "string", "format": "uuid"}, UUID),
    date: Shape({"type": "string", "format": "date"}, date.fromisoformat),
    time: Shape({"type": "string", "format": "time"}, time.fromisoformat),
    datetime: Shape({"type": "string", "format": "date-time"}, datetime.fromisoformat),
}
_JSON_TYPES: dict[str, tuple[type, ...]] = {
    "null": (NoneType,),
    "boolean": (bool,),
    "integer": (int,),
    "number": (int, float),
    "string": (str,),
    "array": (list,),
    "object": (dict,),
}
_COLLECTIONS = (list, set, frozenset, tuple, abc.Sequence, abc.Collection, abc.Iterable)


class Shapes:
    """Reads hints. `definitions` collects the schemas that Pydantic's refer to."""

    def __init__(self) -> None:
        self.definitions: Schema = {}
        self._open: list[Any] = []  # the types being described, to stop at a recursive one

    def of(self, hint: Any) -> Shape:
        if hint in self._open:
            return Shape({})
        self._open.append(hint)
        shape = self._new_shape(NoneType if hint is None else hint)
        self._open.pop()
        return shape

    def _new_shape(self, hint: Any) -> Shape:
        origin, arguments = get_origin(hint) or hint, get_args(hint)
        if origin is Annotated:
            constrained = any(map(is_pydantics, arguments[1:]))
            inner = self._by_pydantic(hint) if constrained else self.of(arguments[0])
            return Shape(inner.schema | described(hint), inner.convert)
        if origin is Literal:
            return _choice(arguments)
        if origin in (Union, UnionType):
            return _union([self.of(member) for member in arguments])
        if origin is tuple and arguments and arguments[-1] is not ...:
            return _fixed_tuple([self.of(member) for member in arguments])
        if origin in _COLLECTIONS:
            item = self.of(arguments[0] if arguments else Any)
            build = list if inspect.isabstract(origin) else origin
            schema = {"type": "array", "items": item.schema}
            return Shape(schema, lambda values: build(map(item.convert, values)))
        if origin in (dict, abc.Mapping, abc.MutableMapping):
            key, item = map(self.of, arguments if len(arguments) == 2 else (Any, Any))
            return Shape(
                {"type": "object", "additionalProperties": item.schema or True},
                lambda values: {key.convert(k): item.convert(v) for k, v in values.items()},
            )
        if isinstance(origin, type):
            return self._class_shape(origin)
        for alias in ("__supertype__", "__value__"):  # NewType, and the `type` statement
            if hasattr(hint, alias):
                return self.of(getattr(hint, alias))
        return Shape({})

    def _class_shape(self, cls: Any) -> Shape:
        if cls in _SIMPLE:
            return _SIMPLE[cls]
        if issubclass(cls, Enum):
            return _choice(tuple(cls))
        if hasattr(cls, "model_json_schema"):
            schema = cls.model_json_schema()
            self.definitions |= schema.pop("$defs", {})
            return Shape(schema, cls.model_validate)
        if hasattr(cls, "__get_pydantic_core_schema__") or hasattr(cls, "__pydantic_validator__"):
            return self._by_pydantic(cls)
        if dataclasses.is_dataclass(cls):
            parameters = inspect.signature(cls).parameters  # type: ignore[arg-type]
            required = [name for name, p in parameters.items() if p.default is p.empty]
            return self._record(cls, list(parameters), required)
        if hasattr(cls, "__required_keys__"):  # a TypedDict
            return self._record(cls, list(cls.__annotations__), sorted(cls.__required_keys__))
        return Shape({})

    def _by_pydantic(self, hint: Any) -> Shape:
        adapter = import_module("pydantic").TypeAdapter(hint)
        schema = adapter.json_schema()
        self.definitions |= schema.pop("$defs", {})
        return Shape(schema, lambda value: adapter.validate_json(json.dumps(value)))

    def _record(self, cls: Any, names: list[str], required: list[str]) -> Shape:
        scope = vars(sys.modules[cls.__module__])
        written = {k: v for c in cls.__mro__[::-1] for k, v in inspect.get_annotations(c).items()}
        fields = {}
        for name in names:
            hint = resolve(written.get(name, Any), scope)
            # Under `from __future__ import annotations`, the class cannot tell these two itself.
            if (marker := get_origin(hint)) in (typing.Required, typing.NotRequired):
                required = [n for n in required if n != name] + [name] * (marker is typing.Required)
                (hint,) = get_args(hint)
            fields[name] = self.of(hint)
        schema = {
            "type": "object",
            "properties": {name: shape.schema for name, shape in fields.items()},
            "required": required,
            "additionalProperties": False,
        }
        return Shape(schema, lambda data: cls(**{k: fields[k].convert(v) for k, v in data.items()}))


def is_pydantics(note: Any) -> bool:
    """Whether it is a `Field`, a bound or a validator, and Pydantic 2 is there to apply it."""
    package = type(note).__module__.partition(".")[0]
    ours = package in ("pydantic", "annotated_types") or hasattr(
        note, "__get_pydantic_core_schema__"
    )
    return ours and bool(find_spec("pydantic_core"))


def described(hint: Any) -> Schema:
    """The description that `Annotated` gives, as text or in a `Field`."""
    notes = get_args(hint)[1:] if get_origin(hint) is Annotated else ()
    texts = (getattr(note, "description", note) for note in notes)
    words = " ".join(text for text in texts if isinstance(text, str))
    return {"description": words} if words else {}


def resolve(annotation: Any, scope: dict[str, Any]) -> Any:
    """One hint at a time, so that a name imported only for type checkers spoils no other."""
    holder = SimpleNamespace(__annotations__={"hint": annotation})
    try:
        return typing.get_type_hints(holder, scope, include_extras=True)["hint"]
    except Exception:
        return Any


def _choice(options: tuple[Any, ...]) -> Shape:
    values = [plain(option) for option in options]
    kinds = [k for k, types in _JSON_TYPES.items() if all(type(v) in types for v in values)]
    schema = ({"type": kinds[0]} if kinds else {}) | {"enum": values}
    return Shape(schema, lambda value: options[values.index(value)])


def _union(members: list[Shape]) -> Shape:
    def convert(value: Any) -> Any:
        """As the first member that can hold the value; one of the value's JSON type if possible."""
        errors = []
        for member in [m for m in members if _fits(value, m.schema)] or members:
            try:
                return member.convert(value)
            except (TypeError, ValueError, KeyError) as error:
                errors.append(error)
        raise ValueError(errors[0])

    return Shape({"anyOf": [member.schema for member in members]}, convert)


def _fits(value: Any, schema: Schema) -> bool:
    """Whether converting by this schema could be right. `int("7")` works, but is not."""
    if "type" in schema and type(value) not in _JSON_TYPES[schema["type"]]:
        return schema["type"] == "integer" and type(value) is float and value.is_integer()
    if isinstance(value, list):
        return all(_fits(item, schema.get("items", {})) for item in value)
    if isinstance(value, dict):
        rest, named = schema.get("additionalProperties"), schema.get("properties", {})
        rest = rest if isinstance(rest, dict) else {}
        return all(_fits(item, named.get(key, rest)) for key, item in value.items())
    return True


def _fixed_tuple(members: list[Shape]) -> Shape:
    schemas = [member.schema for member in members]
    schema = {"type": "array", "minItems": len(members), "maxItems": len(members)}
    return Shape(
        schema | {"prefixItems": schemas, "items": {"anyOf": schemas}},  # providers need `items`
        lambda values: tuple(m.convert(value) for m, value in zip(members, values, strict=True)),
    )
