"""Warnings of secrets that are written into a project's files. None of them quotes the secret."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from reconciler.loading.yaml_source import Spot, YamlFile
from reconciler.model.errors import Diagnostic, Place, warning
from reconciler.model.kinds.skill import Config
from reconciler.model.kinds.spec import FieldPath
from reconciler.model.secrets import KEEP, find_secrets, hide_setting, is_script, is_secret_name

_SETTINGS = ("config", "mcp_config", "url")
_NO_SETTINGS = set(Config.__struct_fields__) - {"model_config"}  # of what a skill's `config` has
_WHY = "Plans mask it, but whoever can read the repository or the database can read it."


def secrets_in_file(path: Path, content: bytes) -> list[Diagnostic]:
    """For a prompt, code or data. A binary file is never shown, and is not looked into."""
    if b"\0" in content:
        return []
    text, python = content.decode(errors="replace"), path.suffix == ".py"
    way_out = "Read it from an environment variable" if python else "Take it out of the file"
    message = f"This looks like a secret. {_WHY} {way_out}."
    warnings, line, counted = [], 1, 0
    for start, _, certain in find_secrets(text, python=python, script=is_script(path, text)):
        if certain:
            line, counted = line + text.count("\n", counted, start), start
            column = start - text.rfind("\n", 0, start)
            warnings.append(warning("literal-secret", message, Place(path, line, column)))
    return warnings


def secrets_in_yaml(file: YamlFile) -> list[Diagnostic]:
    """For a file of definitions that is still loaded. A line of it is warned of once."""
    found = [
        warning(
            "literal-secret",
            f"`{'.'.join(path)}` holds a literal value where a secret may be. {_WHY} "
            "Write ${env:NAME} in its place.",
            spot.at(*path),
        )
        for number, document in enumerate(file.documents)
        if isinstance(document, dict)
        for spot, path in _secret_settings(document, Spot(file, number))
    ]
    lines = {diagnostic.place.line for diagnostic in found if diagnostic.place}
    others = secrets_in_file(file.path, file.content)
    return found + [other for other in others if other.place and other.place.line not in lines]


def _secret_settings(value: Any, spot: Spot) -> Iterator[tuple[Spot, FieldPath]]:
    """Settings are found by their keys, so that every format and every override is covered."""
    for key, item in value.items() if isinstance(value, dict) else enumerate(value):
        if key in _SETTINGS:
            yield from ((spot, path) for path in _secret_paths(item, str(key)))
        elif key == "default" and spot.path and is_secret_name(str(spot.path[-1])):
            yield from ((spot, path) for path in _secret_paths(item, "default", secret=True))
        elif isinstance(item, dict | list):
            yield from _secret_settings(item, spot.inside(key))


def _secret_paths(value: Any, key: str, *, secret: bool = False) -> list[FieldPath]:
    if isinstance(value, dict):
        value = {name: item for name, item in value.items() if name not in _NO_SETTINGS}
    if not value:
        return []
    paths: dict[FieldPath, None] = {}

    def note(_value: Any, shown: str, path: FieldPath) -> None:
        if shown != KEEP:
            paths[key, *path[1:]] = None

    hide_setting(value, ("config" if key == "mcp_config" else key,), note, secret)
    return list(paths)
