"""The checks that no schema can make, because they look at several resources at once."""

from collections.abc import Callable, Iterator, Mapping
from itertools import islice

from reconciler.loading.definitions import Definition, Header
from reconciler.model import routing
from reconciler.model.address import Address
from reconciler.model.errors import Diagnostic, did_you_mean, warning
from reconciler.model.graph import cycles, uses
from reconciler.model.specs import Spec, is_active_weni, references

Definitions = Mapping[Address, Definition]
Specs = Mapping[Address, Spec]

_MOST_SUGGESTIONS = 50  # each one compares a name with every other
_MOST_CYCLES = 20


def unknown_references(
    definitions: Definitions, specs: Specs, header: Header, unread: Callable[[str], bool]
) -> Iterator[Diagnostic]:
    """References that lead nowhere. `unread` tells names that a faulty file may be defining."""
    count = 0
    for address, spec in specs.items():
        for path, target in references(address.kind, spec):
            if target in specs or target in header.external or target.kind == "mcp":
                continue
            if unread(target.name) or (address.kind == "tool" and definitions[address].damaged):
                continue
            count += 1
            known = (other.name for other in specs if other.kind == target.kind)
            advice = did_you_mean(target.name, known) if count <= _MOST_SUGGESTIONS else ""
            yield Diagnostic(
                f'{address} uses the {target.kind} "{target.name}", which is not defined.'
                + (advice or _how_to_define(target)),
                definitions[address].origin.at(path[0], target.name),
            )


def _how_to_define(target: Address) -> str:
    add = f"Add functions/{target.name}.py, see that no ignore file hides it"
    define = add if target.kind == "function" else "Define it"
    return f" {define}, or list {target} under the project's `external`."


def skill_cycles(definitions: Definitions, specs: Specs) -> Iterator[Diagnostic]:
    parents = (a for a, spec in specs.items() if a.kind == "skill" and spec["skills"])
    for cycle in islice(cycles(parents, uses(specs)), _MOST_CYCLES):
        place = definitions[cycle[-2]].origin.at("skills", cycle[-1].name)
        path = " -> ".join(skill.name for skill in cycle)
        yield Diagnostic(f"Skills form a cycle: {path}. Remove one of these links.", place)


def unworkable(definitions: Definitions, specs: Specs) -> Iterator[Diagnostic]:
    """Resources that could not run, or that have parts which would do nothing."""
    for address, spec in specs.items():
        if definitions[address].damaged:
            continue
        for is_error, key, message in _flaws(address.kind, spec):
            place = definitions[address].origin.at(key)
            yield (Diagnostic if is_error else warning)(f"{address} {message}.", place)


def _flaws(kind: str, spec: Spec) -> Iterator[tuple[bool, str, str]]:
    if kind in ("skill", "agent"):
        mode = spec["config"]["exec_mode"]
        if mode == "llm" or (kind == "skill" and not spec["skills"]):
            if not spec["instructions"].strip() and not (kind == "agent" and is_active_weni(spec)):
                yield False, "instructions", "has no instructions for its model"
        elif not spec["skills"]:
            yield True, "config", f"is {mode} but has no skills to run. Add some, or use llm"
        elif spec["tools"]:
            yield False, "tools", f"is {mode}, so it cannot use tools. Give them to its skills"
    elif kind == "tool" and spec["type"] in ("API", "DATABASE"):
        yield False, "type", f"has the type {spec['type']}, which is stored but cannot run"
    elif kind == "mcp":
        command = spec["config"].get("command")
        stdio = spec["config"].get("transport_mode", "stdio" if command else "http") == "stdio"
        if not (command if stdio else spec["url"]):
            yield False, "config", f"cannot be reached without a `{'command' if stdio else 'url'}`"


def routing_conflicts(definitions: Definitions, specs: Specs) -> Iterator[Diagnostic]:
    for _, second, message in routing.conflicts(specs):
        yield Diagnostic(message, definitions[second].origin.at("routing"))


def header_conflicts(definitions: Definitions, header: Header) -> Iterator[Diagnostic]:
    for key, addresses in (("external", header.external), ("forget", header.forget)):
        for address in sorted(addresses & definitions.keys()):
            yield Diagnostic(
                f"{address} is under `{key}`, but {definitions[address].origin.at()} defines it. "
                "Keep one of the two.",
                header.at(key, str(address)),
            )


def rename_conflicts(definitions: Definitions, header: Header) -> Iterator[Diagnostic]:
    heirs: dict[Address, Address] = {}
    for address, definition in definitions.items():
        if not definition.renamed_from:
            continue
        former = Address(address.kind, definition.renamed_from)
        if (heir := heirs.setdefault(former, address)) != address:
            message = f"Both {heir} and {address} are renamed from {former}. Only one can be."
        elif former in header.forget:
            message = f"{address} is renamed from {former}, which is under `forget`."
        else:
            continue
        yield Diagnostic(message, definition.origin.at("renamed_from"))
