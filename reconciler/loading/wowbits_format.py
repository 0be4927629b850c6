"""Reads `kind:` documents: ours, and those of every WowBits version."""

from collections.abc import Iterator
from functools import cache
from typing import Any

from reconciler.loading.definitions import Definition, Source, given
from reconciler.loading.schema import schema
from reconciler.loading.yaml_source import Spot
from reconciler.model.address import Address
from reconciler.model.errors import Diagnostic, warning
from reconciler.model.kinds import KINDS, Tool
from reconciler.model.kinds.spec import Fields, inner_groups

_ALIASES = {"default_model": "model", "default_model_config": "model_config"}
_KEYS_OF_TYPE = {
    "PYTHON_FUNCTION": ("python_function_name", "source", "env"),
    "MCP_SERVER": ("mcp_config_name", "url", "mcp_config"),
}


@cache
def field_keys(kind: str) -> tuple[str, ...]:
    """The keys that become fields, which are also those that an environment may override."""
    return tuple(key for key in schema(kind)["properties"] if key in inner_groups(KINDS[kind]))


def in_our_case(kind: str, document: Fields) -> dict[str, Any]:
    """The document with `type`, `status` and `exec_mode` in the case that the schemas use."""
    found = dict(document)
    for key in ("type", "status"):
        if isinstance(found.get(key), str):
            found[key] = found[key].upper()
    config = found.get("config")
    if kind in ("skill", "agent") and isinstance(config, dict):
        mode = config.get("exec_mode")
        if isinstance(mode, str):
            found["config"] = config | {"exec_mode": mode.lower()}
    if kind == "project":
        found = _defaults_in_our_case(found)
        if isinstance(environments := found.get("environments"), dict):
            found["environments"] = {n: _defaults_in_our_case(e) for n, e in environments.items()}
    return found


def _defaults_in_our_case(holder: Any) -> Any:
    if isinstance(holder, dict) and isinstance(holder.get("defaults"), dict):
        return holder | {"defaults": in_our_case("skill", holder["defaults"])}
    return holder


def read_defaults(holder: Fields) -> Fields:
    """The `defaults` of the project or of an environment."""
    known = schema("project")["properties"]["defaults"]["properties"]
    fields = read_fields("skill", holder.get("defaults") or {})
    return {key: value for key, value in fields.items() if key in known}


def read_fields(kind: str, document: Fields) -> dict[str, Any]:
    fields = {key: document[key] for key in field_keys(kind) if key in document}
    if kind in ("skill", "agent") and (config := fields.get("config")):
        for alias, ours in _ALIASES.items():
            if alias in config and (config[alias] or ours not in config):
                fields["config"] = fields["config"] | {ours: config[alias]}
    return fields


def read(
    kind: str, document: Fields, spot: Spot, has_errors: bool, problems: list[Diagnostic]
) -> Iterator[Definition]:
    """The resource that a document defines, and any function or server that it defines inline."""
    if kind == "mcp_config":
        kind, spot = "mcp", spot.inside("config")
        document = document["config"] | given(document, "protect", "renamed_from")
    address = Address(kind, document["name"])
    file = spot.file.path
    has_source = kind in ("function", "tool") and document.get("source")
    source = read_source(document["source"], spot) if has_source else None
    fields = read_fields(kind, document)
    own_source = source if kind == "function" else None
    yield Definition(
        address, fields, spot, file, document.get("renamed_from"), own_source, has_errors
    )
    if kind != "tool":
        return
    has_function = source or document.get("env") is not None
    if has_function and (function := Tool.from_file(address.name, fields).python_function_name):
        env = given(document, "env")
        yield Definition(Address("function", function), env, spot, file, source=source)
    has_server = document.get("url") or document.get("mcp_config")
    if has_server and (server := Tool.from_file(address.name, fields).mcp_config_name):
        inline = {"url": document.get("url"), "config": document.get("mcp_config")}
        yield Definition(Address("mcp", server), inline, spot, file, has_errors=has_errors)
    if not has_errors:
        problems += _unused_keys(document, spot)


def read_source(source: Fields, spot: Spot, *, is_class: bool = False) -> Source:
    where = spot.inside("source")
    return Source(source["path"], source["entrypoint"], where, source.get("path_test"), is_class)


def _unused_keys(tool: Fields, spot: Spot) -> Iterator[Diagnostic]:
    type_ = tool.get("type") or "PYTHON_FUNCTION"
    for other, keys in _KEYS_OF_TYPE.items():
        for key in keys:
            if other != type_ and tool.get(key):
                message = f"`{key}` has no effect unless `type` is {other}."
                yield warning("unused-key", message, spot.at(key))
