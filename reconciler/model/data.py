"""A spec as JSON data, which is the form that is digested, stored, compared and shown.

A field at its default is left out, so adding a field to a kind changes no digest.
"""

from collections.abc import Iterator
from functools import cache
from typing import Any

import msgspec

from reconciler.model.digests import canonical
from reconciler.model.kinds import Agent, Connector, Function, Mcp, Skill, Spec, Tool
from reconciler.model.kinds.agent import Routing
from reconciler.model.kinds.skill import Config
from reconciler.model.kinds.spec import FieldPath, Group, inner_groups

Data = dict[str, Any]

# The first release wrote these even at their defaults, and saved plans hold digests of that form.
# This table is therefore complete: no later field belongs in it.
_NODE = "description instructions guardrails tools skills config protect"
_ALWAYS_WRITTEN: dict[type[Group], str] = {
    Function: "entrypoint files private_files protect",
    Mcp: "url config protect",
    Connector: "provider status config protect",
    Tool: "description type python_function_name mcp_config_name apm weni protect",
    Skill: _NODE,
    Agent: f"{_NODE} status routing weni",
    Config: "exec_mode model temperature max_output_tokens output_key model_config safety_settings",
    Routing: "keywords default",
}

_encode, _decode = msgspec.json.Encoder().encode, msgspec.json.Decoder().decode


def to_data(spec: Spec) -> Data:
    data: Data = _decode(_encode(spec))  # by way of JSON text, so that every sequence is a list
    for path, default in _omissible(type(spec)):
        holder = value_at(data, path[:-1])
        if path[-1] in holder and holder[path[-1]] == default:
            del holder[path[-1]]
    return data


@cache
def _omissible(group: type[Group]) -> list[tuple[FieldPath, Any]]:
    """The path and the default of each field that is left out when it is at its default."""
    always = _ALWAYS_WRITTEN.get(group, "").split()
    found: list[tuple[FieldPath, Any]] = []
    for name, default in _decode(_encode(group())).items():
        if name not in always:
            found.append(((name,), default))
        elif inner := inner_groups(group)[name]:
            found += [((name, *path), value) for path, value in _omissible(inner)]
    return found


def value_at(data: Any, path: FieldPath) -> Any:
    """None where there is no such value."""
    for key in path:
        data = data.get(key) if isinstance(data, dict) else None
    return data


def with_value(data: Data, path: FieldPath, value: Any) -> Data:
    """A copy of the data with another value at the path."""
    key, rest = path[0], path[1:]
    return data | {key: with_value(data[key], rest, value) if rest else value}


def leaves(data: Data, path: FieldPath = ()) -> Iterator[tuple[FieldPath, Any]]:
    """Every value that is not a mapping with something in it, with its path."""
    for key, item in data.items():
        if isinstance(item, dict) and item:
            yield from leaves(item, (*path, key))
        else:
            yield (*path, key), item


def differs_at(one: Data | None, other: Data | None, path: FieldPath) -> bool:
    return canonical(value_at(one, path)) != canonical(value_at(other, path))


def differing(before: Data, after: Data) -> list[FieldPath]:
    """The paths at which two specs differ. Mappings are looked into; a list is one value.

    No field is known by name here, so none can be missed.
    """
    paths: list[FieldPath] = []
    for key in after | before:
        old, new = before.get(key), after.get(key)
        if old == new and canonical(old) == canonical(new):
            continue
        if isinstance(old, dict) and isinstance(new, dict):
            paths += [(key, *path) for path in _inside(old, new)]
        else:
            paths.append((key,))
    return paths


def _inside(before: Data, after: Data) -> list[FieldPath]:
    # Imported here: DeepDiff is slow to load, and only a changed mapping needs it.
    from deepdiff import DeepDiff

    found = DeepDiff(
        _leaves_as_text(before),
        _leaves_as_text(after),
        view="tree",
        threshold_to_diff_deeper=0,
        ignore_private_variables=False,  # or it would pass over __init__.py
    )
    return sorted(tuple(hit.path(output_format="list")) for hits in found.values() for hit in hits)


def _leaves_as_text(value: Any) -> Any:
    """With every value but a mapping turned to one line of text, DeepDiff compares each whole."""
    if isinstance(value, dict):
        return {key: _leaves_as_text(item) for key, item in value.items()}
    return canonical(value)
