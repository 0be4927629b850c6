"""Settings that satisfy the schemas, and could still not work."""

import re
from collections.abc import Iterator
from typing import Any

from reconciler.loading.checks import Definitions
from reconciler.loading.definitions import Header
from reconciler.model.address import Address
from reconciler.model.digests import canonical
from reconciler.model.errors import Diagnostic, Place
from reconciler.model.kinds import Connector, Mcp, Node, Specs

Path = tuple[str | int, ...]

# How other programs name a variable: ${NAME}, ${NAME:-default}, ${{ secrets.NAME }}, Bearer $NAME.
_OTHER_REFERENCE = re.compile(
    r"""\$\{ (?!env:[^}\s]+\}) \{? \s*
          (?: (?i:env|input|secrets)[:.]\s* (?P<prefixed>[\w-]+) | (?P<plain>[A-Z][A-Z0-9_]*) )
          \s* (?::?-[^}]*)? \}
      | (?<=Bearer\ ) \$(?P<bare>[A-Z][A-Z0-9_]+)$""",
    re.VERBOSE,
)
_SCHEMA = ("config", "output_schema")


class SettingChecks:
    def __init__(self, definitions: Definitions, header: Header, environment: str | None) -> None:
        self.definitions, self.header, self.environment = definitions, header, environment
        self._schema_faults: dict[str, tuple[Path, str] | None] = {}

    def problems(self, specs: Specs) -> Iterator[Diagnostic]:
        for address, spec in specs.items():
            if isinstance(spec, Mcp | Connector):
                yield from self._unresolved_variables(address, spec)
            elif isinstance(spec, Node) and (schema := spec.config.output_schema):
                if (key := canonical(schema)) not in self._schema_faults:
                    self._schema_faults[key] = _schema_fault(schema)
                if fault := self._schema_faults[key]:
                    place = self._place(address, _SCHEMA, fault[0])
                    yield Diagnostic("bad-output-schema", f"`output_schema` {fault[1]}.", place)

    def _unresolved_variables(
        self, address: Address, spec: Mcp | Connector
    ) -> Iterator[Diagnostic]:
        for setting in spec.settings():
            for path, text in _texts(setting.value, setting.path):
                for found in _OTHER_REFERENCE.finditer(text):
                    name = found[found.lastgroup or 0]
                    if not (path[:2] == ("config", "args") and _expands_itself(spec, name)):
                        message = (
                            f"{address} would send this as text, as only ${{env:NAME}} names a "
                            f"variable here. Write ${{env:{name}}}."
                        )
                        yield Diagnostic("bad-variable", message, self._place(address, path))

    def _place(self, address: Address, path: Path, inside: Path = ()) -> Place | None:
        """Where the strongest of the layers that set a value does so."""
        definition, name = self.definitions[address], self.environment or ""
        chosen = self.header.environments.get(name)
        if chosen and _holds(chosen.overrides.get(address), path):
            return self.header.at("environments", name, str(address), *path, *inside)
        if _holds(definition.fields, path):
            return definition.locator.at(*path, *inside)
        above = ("environments", name) if chosen and _holds(chosen.defaults, path) else ()
        return self.header.at(*above, "defaults", *path, *inside)


def _holds(value: Any, path: Path) -> bool:
    for step in path:
        if isinstance(step, str):
            value = value.get(step) if isinstance(value, dict) else None
    return bool(value)


def _texts(value: Any, path: Path) -> Iterator[tuple[Path, str]]:
    if isinstance(value, str):
        yield path, value
    elif isinstance(value, dict | list):
        for step, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _texts(item, (*path, step))


def _expands_itself(spec: Mcp | Connector, name: str) -> bool:
    """Whether the program fills the variable in: a shell, or one that is given it under `env`."""
    config = spec.config if isinstance(spec.config, dict) else {}
    is_shell = str(config.get("command")).endswith("sh")
    return isinstance(spec, Mcp) and (is_shell or name in (config.get("env") or ()))


def _schema_fault(schema: dict[str, Any]) -> tuple[Path, str] | None:
    # Imported here: they are slow to load, and few projects have a schema.
    from jsonschema import Draft202012Validator, SchemaError
    from jsonschema.validators import validator_for
    from referencing import Registry
    from referencing.exceptions import Unresolvable
    from referencing.jsonschema import DRAFT202012

    if not isinstance(schema.get("$schema", ""), str):
        return ("$schema",), "is not a valid JSON Schema: `$schema` must be text"
    try:
        validator_for(schema, Draft202012Validator).check_schema(schema)
    except SchemaError as error:
        return tuple(error.absolute_path), f"is not a valid JSON Schema: {error.message}"
    resolver = Registry[Any]().resolver_with_root(DRAFT202012.create_resource(schema))
    for path, text in _texts(schema, ()):
        if path[-1] in ("$ref", "$dynamicRef"):
            if not text.startswith("#"):
                return path, "may refer only to its own parts. Copy the other schema under `$defs`"
            try:
                resolver.lookup(text)
            except (Unresolvable, ValueError, TypeError):
                return path, f'refers to "{text}", which it does not define'
    return None
