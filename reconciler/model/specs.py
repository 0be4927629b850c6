"""The one form that YAML and database rows are both brought to before they are compared.

A spec is JSON data shaped like the YAML, with every key present, defaults filled in and unordered
lists sorted. It holds no name, id, time or position. Specs are never changed in place.
"""

import hashlib
import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

from reconciler.model.address import Address

Spec = dict[str, Any]
Fields = Mapping[str, Any]
FieldPath = tuple[str, ...]

REQUIREMENTS = "requirements.txt"

canonical: Callable[[Any], str] = json.JSONEncoder(
    sort_keys=True, separators=(",", ":"), check_circular=False
).encode


def content_digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def digest(value: Any) -> str:
    """SHA-256 of JSON data, whatever the order of its keys."""
    return content_digest(canonical(value).encode())


def function_digest(spec: Spec) -> str:
    return digest([spec["entrypoint"], spec["files"]])


def entry(spec: Spec) -> tuple[str, str]:
    """A function's entry file, and the name of the function or class in it."""
    file, _, name = spec["entrypoint"].rpartition(":")
    return file, name


def entry_digest(spec: Spec | None) -> str:
    """The digest of what `python_functions.code` holds for a function, if there is one."""
    return spec["files"][entry(spec)[0]] if spec else ""


def files_of(specs: Iterable[Spec | None]) -> set[str]:
    """The digests of all files in these specs."""
    return {digest for spec in specs if spec for digest in spec.get("files", {}).values()}


def _function(name: str, fields: Fields) -> Spec:
    return {
        "entrypoint": fields.get("entrypoint") or f"{name}.py:{name}",
        # Relative POSIX path to content digest. The requirements in force are one of the files.
        "files": fields.get("files") or {},
        # Git-ignored files that were brought back. Their contents are never shown.
        "private_files": sorted(fields.get("private_files") or ()),
    }


def _mcp(name: str, fields: Fields) -> Spec:
    return {"url": fields.get("url") or "", "config": _settings(fields.get("config"))}


def _connector(name: str, fields: Fields) -> Spec:
    return {
        "provider": fields.get("provider") or "",
        "status": (fields.get("status") or "ACTIVE").upper(),
        "config": _settings(fields.get("config")),
    }


def _tool(name: str, fields: Fields) -> Spec:
    return {
        "description": fields.get("description") or f"{name} tool",
        "type": (fields.get("type") or "PYTHON_FUNCTION").upper(),
        "python_function_name": fields.get("python_function_name"),
        "mcp_config_name": fields.get("mcp_config_name"),
        "apm": bool(fields.get("apm")),
        # For a Weni tool: name, key, and parameters as {name: {description, type, ...}}.
        "weni": fields.get("weni") or {},
    }


def _skill(name: str, fields: Fields) -> Spec:
    config = fields.get("config") or {}
    mode = (config.get("exec_mode") or "llm").lower()
    temperature = config.get("temperature")
    if isinstance(temperature, int | float):
        temperature += 0.0  # the column is a float, and has no negative zero on SQLite
    most_tokens = config.get("max_output_tokens") or 32000
    skills = fields.get("skills") or ()
    return {
        "description": fields.get("description") or "",
        "instructions": fields.get("instructions") or "",
        "guardrails": list(fields.get("guardrails") or ()),
        "tools": sorted(set(fields.get("tools") or ())),
        "skills": list(skills) if mode == "sequential" else sorted(set(skills)),
        "config": {
            "exec_mode": mode,
            "model": config.get("model") or "gpt-4.1",
            "temperature": 0.2 if temperature is None else temperature,
            "max_output_tokens": int(most_tokens)
            if isinstance(most_tokens, float)
            else most_tokens,
            "output_key": config.get("output_key") or None,
            "model_config": config.get("model_config") or {},
            "safety_settings": config.get("safety_settings") or [],
        },
    }


def _agent(name: str, fields: Fields) -> Spec:
    routing = fields.get("routing") or {}
    spec = _skill(name, fields)
    spec["status"] = (fields.get("status") or "ACTIVE").upper()
    spec["routing"] = {
        "keywords": sorted(set(routing.get("keywords") or ())),
        "default": bool(routing.get("default")),
    }
    # For a Weni agent, whichever it has of: name, credentials, constants, components, language,
    # rules (a list, in order, each with `key` and `function`) and pre_processing (with `function`).
    spec["weni"] = fields.get("weni") or {}
    return spec


def _settings(config: Any) -> Any:
    if not isinstance(config, dict):
        return config or {}
    return {key: value for key, value in config.items() if value not in (None, [], {})}


_BUILDERS: dict[str, Callable[[str, Fields], Spec]] = {
    "function": _function,
    "mcp": _mcp,
    "connector": _connector,
    "tool": _tool,
    "skill": _skill,
    "agent": _agent,
}


def make_spec(address: Address, fields: Fields) -> Spec:
    """Bring fields to the common form. Absent, null and empty all mean the default."""
    spec = _BUILDERS[address.kind](address.name, fields)
    spec["protect"] = bool(fields.get("protect"))
    return spec


def same(one: Spec, other: Spec) -> bool:
    """Equality that tells `true` from `1` in the parts where users may write either."""
    if one != other:
        return False
    mine = _free_form(one)
    return not any(mine) or canonical(mine) == canonical(_free_form(other))


def _free_form(spec: Spec) -> tuple[Any, Any]:
    config: Any = spec.get("config")
    return config["model_config"] if "skills" in spec else config, spec.get("weni")


def without_flaws(spec: Spec) -> Spec:
    """A row's spec without the keys that tell how it is badly stored, which no file can say."""
    return {
        k: value for k, value in spec.items() if k not in ("stray_links", "malformed_exec_mode")
    }


def is_active_weni(spec: Spec) -> bool:
    """Whether an agent is driven by rules and a payload rather than by conversation."""
    return bool(spec["weni"].get("rules"))


def references(kind: str, spec: Fields) -> Iterator[tuple[tuple[str | int, ...], Address]]:
    """Everything that a spec refers to, each with the path of the field that names it."""
    if kind == "tool":
        for key, target in (("python_function_name", "function"), ("mcp_config_name", "mcp")):
            if spec.get(key):
                yield (key,), Address(target, spec[key])
    elif kind in ("skill", "agent"):
        for key, target in (("tools", "tool"), ("skills", "skill")):
            for index, name in enumerate(spec.get(key) or ()):
                yield (key, index), Address(target, name)
        for step in _weni_steps(spec) if spec.get("weni") else ():
            yield ("weni",), Address("function", step["function"])
        for name in spec.get("stray_links", ()):
            yield ("stray_links", name), Address("skill", name)


def _weni_steps(spec: Fields) -> list[dict[str, Any]]:
    weni = spec.get("weni") or {}
    return [step for step in (weni.get("pre_processing"), *weni.get("rules", ())) if step]


def with_renamed(address: Address, spec: Spec, names: Mapping[Address, str]) -> Spec:
    """The spec as it reads once the resources it refers to have taken their new names."""
    if not names or not any(target in names for _, target in references(address.kind, spec)):
        return spec
    renamed: Spec = json.loads(canonical(spec))
    for path, target in references(address.kind, spec):
        match path:
            case (str(key), int(index)):
                renamed[key][index] = names.get(target, target.name)
            case (str(key),) if key != "weni":
                renamed[key] = names.get(target, target.name)
    for step in _weni_steps(renamed):
        step["function"] = names.get(Address("function", step["function"]), step["function"])
    return renamed | make_spec(address, renamed)
