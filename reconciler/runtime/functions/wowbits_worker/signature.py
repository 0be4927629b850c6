"""A function's parameters: what the model is told of them, and how its arguments reach them."""

import inspect
import json
from collections.abc import Awaitable, Callable
from contextlib import suppress
from importlib import import_module
from typing import Annotated, Any, NamedTuple, get_args, get_origin

from . import WorkerError
from .hints import Schema, Shapes, described, is_pydantics, resolve
from .replies import plain
from .tool_context import ToolContext, is_context

_ABSENT: Any = inspect.Parameter.empty


class _Argument(NamedTuple):
    key: str  # the model's name for it
    schema: Schema
    is_required: bool
    convert: Callable[[Any], Any]  # for `_ABSENT`, it returns that or a `Field`'s default


class Signature:
    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function
        self._shapes = Shapes()
        every = inspect.signature(function).parameters.values()
        self._takes_any = any(p.kind is p.VAR_KEYWORD for p in every)
        self._named = [p for p in every if p.kind not in (p.VAR_KEYWORD, p.VAR_POSITIONAL)]
        scope = getattr(inspect.unwrap(function), "__globals__", {})
        hints = {p.name: resolve(p.annotation, scope) for p in self._named}
        self._contexts = [
            name
            for name, hint in hints.items()
            if name == "tool_context" or any(map(is_context, (hint, *get_args(hint))))
        ]
        self._arguments = {
            p.name: self._argument(p, hints[p.name])
            for p in self._named
            if p.name not in self._contexts
        }

    def describe(self) -> dict[str, Any]:
        arguments, definitions = self._arguments.values(), self._shapes.definitions
        schema = {
            "type": "object",
            "properties": {argument.key: argument.schema for argument in arguments},
            "required": [argument.key for argument in arguments if argument.is_required],
            "additionalProperties": self._takes_any,
        } | ({"$defs": definitions} if definitions else {})
        docstring = inspect.getdoc(self._function) or ""
        return {"schema": schema, "docstring": docstring, "takes_context": bool(self._contexts)}

    def call(self, given: dict[str, Any], caller: dict[str, Any] | None) -> Any:
        """The result and the changes to the state, or an awaitable that gives them."""
        context = ToolContext(caller) if caller else None
        keys = {argument.key for argument in self._arguments.values()}
        keywords = {key: value for key, value in given.items() if key not in keys}
        for name, argument in self._arguments.items():
            try:
                if (value := argument.convert(given.get(argument.key, _ABSENT))) is not _ABSENT:
                    keywords[name] = value
            except (TypeError, ValueError) as error:
                message = f"cannot take that {argument.key}: {error}"
                raise WorkerError(message, "InvalidArguments", "not_run") from None
        keywords |= dict.fromkeys(self._contexts, context)  # last, so that no argument replaces it
        leading = [
            keywords.pop(p.name, p.default) for p in self._named if p.kind is p.POSITIONAL_ONLY
        ]
        result = self._function(*leading, **keywords)

        def returned(value: Any) -> dict[str, Any]:
            return {"value": value, "state_changes": context.state_changes() if context else {}}

        async def awaited(pending: Awaitable[Any]) -> dict[str, Any]:
            return returned(await pending)

        return awaited(result) if inspect.isawaitable(result) else returned(result)

    def _argument(self, parameter: inspect.Parameter, hint: Any) -> _Argument:
        default = parameter.default
        notes = get_args(hint)[1:] if get_origin(hint) is Annotated else ()
        if any(is_pydantics(n) and hasattr(n, "default_factory") for n in (default, *notes)):
            return self._field(parameter, hint)
        shape = self._shapes.of(hint)
        schema = dict(shape.schema)
        if default is not None:
            with suppress(WorkerError):  # no default, or one that JSON cannot hold
                schema["default"] = plain(default)
        return _Argument(
            parameter.name,
            schema,
            default is _ABSENT,
            lambda value: value if value is _ABSENT else shape.convert(value),
        )

    def _field(self, parameter: inspect.Parameter, hint: Any) -> _Argument:
        """A parameter with a `Field` means what the same field of a Pydantic model means."""
        default = ... if parameter.default is _ABSENT else parameter.default
        pydantic = import_module("pydantic")

        def modelled(hint: Any) -> tuple[Any, Schema]:
            model = pydantic.create_model("Argument", wowbits_value=(hint, default))
            return model, model.model_json_schema()

        try:
            model, whole = modelled(Any if hint is _ABSENT else hint)
        except pydantic.PydanticUserError:  # a type that it does not know takes any JSON value
            notes = get_args(hint)[1:] if get_origin(hint) is Annotated else ()
            model, whole = modelled(Annotated[Any, *notes] if notes else Any)
        self._shapes.definitions |= whole.get("$defs", {})
        ((key, schema),) = whole["properties"].items()

        def convert(value: Any) -> Any:
            given = {} if value is _ABSENT else {key: value}
            return model.model_validate_json(json.dumps(given)).wowbits_value

        return _Argument(
            parameter.name if key == "wowbits_value" else key,  # it may have an alias
            described(hint) | {k: v for k, v in schema.items() if k != "title"},
            "required" in whole,
            convert,
        )
