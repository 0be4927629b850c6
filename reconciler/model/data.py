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


def to_data(spec: Spec) -> Data:
    data: Data = msgspec.to_builtins(spec)
    _tidy(type(spec), data)
    return data


def _tidy(group: type[Group], data: Data) -> None:
    """Turn tuples into lists, and leave out the later fields that are at their defaults."""
    tuples, inner, omissible = _layout(group)
    for name in tuples:
        if name in data:
            data[name] = list(data[name])
    for name, default in omissible:
        if name in data and (tuple(data[name]) if name in tuples else data[name]) == default:
            del data[name]
    for name, inner_group in inner:
        if name in data:
            _tidy(inner_group, data[name])


@cache
def _layout(group: type[Group]) -> tuple[list[str], list[tuple[str, type[Group]]], list[Any]]:
    always = _ALWAYS_WRITTEN.get(group, "").split()
    defaults = msgspec.structs.asdict(group())
    return (
        [name for name, value in defaults.items() if isinstance(value, tuple)],
        [(name, inner) for name, inner in inner_groups(group).items() if inner],
        [
            (name, msgspec.to_builtins(value))
            for name, value in defaults.items()
            if name not in always
        ],
    )


def sorted_keys(value: Any) -> Any:
    """The value with the keys of every mapping in it sorted."""
    return msgspec.to_builtins(value, order="deterministic")


def value_at(data: Any, path: FieldPath) -> Any:
    """None where there is no such value."""
    for key in path:
        data = data.get(key) if isinstance(data, dict) else None
    return data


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
