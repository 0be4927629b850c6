"""Checking an `output_schema`, and a reply against it. No `$ref` is ever fetched.

jsonschema is slow to import, so each function does that when it is first needed.
"""

import json
import re
from collections.abc import Iterator
from typing import Any

_FENCED = re.compile(r"```(?:json)?(.*)```", re.DOTALL | re.IGNORECASE)
_LONGEST_PROBLEM = 300


class UnfitReplyError(Exception):
    """The message says how the reply differs from the schema."""


def schema_problem(schema: dict[str, Any]) -> str | None:
    from jsonschema import SchemaError
    from referencing import Registry
    from referencing.exceptions import Unresolvable
    from referencing.jsonschema import DRAFT202012

    try:
        _validator(schema).check_schema(schema)
    except SchemaError as error:
        return _explained(error)
    resolver = Registry().resolver_with_root(DRAFT202012.create_resource(schema))
    for reference in _references(schema):
        try:
            target = resolver.lookup(reference).contents
        except (Unresolvable, ValueError, TypeError):
            target = None
        if not isinstance(target, dict | bool):
            return f'the $ref "{reference}" leads to no part of this schema'
    return None


def fitted(reply: str, schema: dict[str, Any]) -> str:
    """The JSON text of a reply, without any code fence around it. Raises `UnfitReplyError`."""
    fenced = _FENCED.fullmatch(reply.strip())
    text = (fenced[1] if fenced else reply).strip()
    try:
        value = json.loads(text, parse_constant=_refuse)
        problems = [_explained(error) for error in _validator(schema).iter_errors(value)]
    except (ValueError, RecursionError) as error:
        raise UnfitReplyError(f"it is not JSON ({error})") from None
    if problems:
        raise UnfitReplyError("; ".join(problems[:10]))
    return text


def _validator(schema: dict[str, Any]) -> Any:
    from jsonschema import Draft202012Validator
    from jsonschema.validators import validator_for
    from referencing import Registry

    named = schema if isinstance(schema.get("$schema"), str) else {}
    return validator_for(named, default=Draft202012Validator)(schema, registry=Registry())


def _references(value: Any) -> Iterator[str]:
    if isinstance(value, dict) and isinstance(value.get("$ref"), str):
        yield value["$ref"]
    if isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from _references(inner)


def _explained(error: Any) -> str:
    place = error.json_path.removeprefix("$").removeprefix(".")
    return (f"{place}: " if place else "") + str(error.message)[:_LONGEST_PROBLEM]


def _refuse(constant: str) -> None:
    raise ValueError(f"{constant} is not a JSON value")
