"""Settings that name a variable as other programs do, and so would be sent as text."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from reconciler.loading.checks import Definitions
from reconciler.loading.definitions import Definition, Header
from reconciler.loading.schema import DataPath
from reconciler.model.errors import Diagnostic, Place
from reconciler.model.kinds import Mcp, Spec, Specs

# How other programs name a variable: ${NAME}, ${NAME:-default}, ${{ secrets.NAME }}, Bearer $NAME.
_OTHER_REFERENCE = re.compile(
    r"""\$\{ (?!env:[^}\s]+\}) \{? \s*
          (?: (?i:env|input|secrets)[:.]\s* (?P<prefixed>[\w-]+) | (?P<plain>[A-Z][A-Z0-9_]*) )
          \s* (?::?-[^}]*)? \}
      | (?<=Bearer\ ) \$(?P<bare>[A-Z][A-Z0-9_]+)$""",
    re.VERBOSE,
)


def unresolved_variables(
    definitions: Definitions, specs: Specs, header: Header, environment: str | None
) -> Iterator[Diagnostic]:
    for address, spec in specs.items():
        for setting in spec.settings():
            # Weni's constants and parameters are plain values, in which no variable is filled in.
            texts = () if setting.path[0] == "weni" else _texts(setting.value, setting.path)
            for path, name in _references(spec, texts):
                message = (
                    f"{address} would send this as text, as only ${{env:NAME}} names a variable "
                    f"here. Write ${{env:{name}}}."
                )
                place = _place(definitions[address], header, environment or "", path)
                yield Diagnostic("bad-variable", message, place)


def _references(
    spec: Spec, texts: Iterable[tuple[DataPath, str]]
) -> Iterator[tuple[DataPath, str]]:
    for path, text in texts:
        for found in _OTHER_REFERENCE.finditer(text):
            name = found[found.lastgroup or 0]
            if not (isinstance(spec, Mcp) and "args" in path and _expands_itself(spec, name)):
                yield path, name


def _place(
    definition: Definition, header: Header, environment: str, path: DataPath
) -> Place | None:
    """Where the strongest of the layers that set a value does so."""
    chosen, above = header.environments.get(environment), ("environments", environment)
    if chosen and _holds(chosen.overrides.get(definition.address), path):
        return header.at(*above, str(definition.address), *path)
    if _holds(definition.fields, path):
        return definition.locator.at(*path)
    if chosen and _holds(chosen.defaults, path):
        return header.at(*above, "defaults", *path)
    return header.at("defaults", *path)


def _holds(value: Any, path: DataPath) -> bool:
    for step in path:
        if isinstance(step, str):
            value = value.get(step) if isinstance(value, dict) else None
    return bool(value)


def _texts(value: Any, path: DataPath) -> Iterator[tuple[DataPath, str]]:
    if isinstance(value, str):
        yield path, value
    elif isinstance(value, dict | list):
        for step, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _texts(item, (*path, step))


def _expands_itself(spec: Mcp, name: str) -> bool:
    """Whether the program fills the variable in: a shell, or one that is given it under `env`."""
    config = spec.config if isinstance(spec.config, dict) else {}
    is_shell = str(config.get("command")).endswith("sh")
    return is_shell or name in (config.get("env") or ())
