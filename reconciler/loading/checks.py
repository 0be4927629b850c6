"""The checks that no schema can make, because they look at several resources at once."""

from collections.abc import Callable, Iterator, Mapping
from itertools import islice

from reconciler.loading.definitions import Definition, Header
from reconciler.model import routing
from reconciler.model.address import Address
from reconciler.model.errors import Diagnostic
from reconciler.model.graph import MAX_DEPTH, cycles, too_deep, uses
from reconciler.model.kinds import Skill, Specs, of_type
from reconciler.model.wording import did_you_mean

Definitions = Mapping[Address, Definition]

_MOST_SUGGESTIONS = 50  # each one compares a name with every other
_MOST_CYCLES = 20


def unknown_references(
    definitions: Definitions, specs: Specs, header: Header, unread: Callable[[str], bool]
) -> Iterator[Diagnostic]:
    """References that lead nowhere. `unread` tells names that a faulty file may be defining."""
    count = 0
    for address, spec in specs.items():
        for field, target in spec.references():
            if target in specs or target in header.external or target.kind == "mcp":
                continue
            if unread(target.name) or (address.kind == "tool" and definitions[address].has_errors):
                continue
            count += 1
            known = (other.name for other in specs if other.kind == target.kind)
            advice = did_you_mean(target.name, known) if count <= _MOST_SUGGESTIONS else ""
            yield Diagnostic(
                "unknown-reference",
                f'{address} uses the {target.kind} "{target.name}", which is not defined.'
                + (advice or _how_to_define(target)),
                definitions[address].locator.at(field, target.name),
            )


def _how_to_define(target: Address) -> str:
    add = f"Add functions/{target.name}.py, see that no ignore file hides it"
    define = add if target.kind == "function" else "Define it"
    return f" {define}, or list {target} under the project's `external`."


def skill_cycles(definitions: Definitions, specs: Specs) -> Iterator[Diagnostic]:
    parents = (a for a, spec in of_type(Skill, specs) if spec.skills)
    for cycle in islice(cycles(parents, uses(specs)), _MOST_CYCLES):
        place = definitions[cycle[-2]].locator.at("skills", cycle[-1].name)
        path = " -> ".join(skill.name for skill in cycle)
        yield Diagnostic("cycle", f"Skills form a cycle: {path}. Remove one of these links.", place)


def deep_chains(definitions: Definitions, specs: Specs) -> Iterator[Diagnostic]:
    for address in too_deep(specs):
        message = (
            f"{address} has more than {MAX_DEPTH} levels of skills below it, which is the limit. "
            "List some of them side by side."
        )
        yield Diagnostic("over-limit", message, definitions[address].locator.at("skills"))


def mistakes(definitions: Definitions, specs: Specs) -> Iterator[Diagnostic]:
    """Resources that could not run, or that have parts which would do nothing."""
    for address, spec in specs.items():
        if definitions[address].has_errors:
            continue
        for code, field, message, severity in spec.mistakes():
            place = definitions[address].locator.at(field)
            yield Diagnostic(code, f"{address} {message}.", place, severity)


def routing_conflicts(definitions: Definitions, specs: Specs) -> Iterator[Diagnostic]:
    for _, second, message in routing.conflicts(specs):
        yield Diagnostic("routing-conflict", message, definitions[second].locator.at("routing"))


def header_conflicts(definitions: Definitions, header: Header) -> Iterator[Diagnostic]:
    for key, addresses in (("external", header.external), ("forget", header.forget)):
        for address in sorted(addresses & definitions.keys()):
            yield Diagnostic(
                "listed-and-defined",
                f"{address} is under `{key}`, but {definitions[address].locator.at()} defines it. "
                "Keep one of the two.",
                header.at(key, str(address)),
            )


def swapped_names(definitions: Definitions) -> Iterator[Diagnostic]:
    """Renames that form a circle. Each later apply would swap the names again."""
    former = {
        address: [Address(address.kind, definition.renamed_from)]
        for address, definition in definitions.items()
        if definition.renamed_from and definition.renamed_from != address.name
    }
    for circle in cycles(former, lambda address: former.get(address, ())):
        message = (
            f"{' and '.join(map(str, circle[1:]))} cannot swap names in one apply. Give one of "
            "them a third name, apply that, and then give it its final name."
        )
        place = definitions[circle[0]].locator.at("renamed_from")
        yield Diagnostic("rename-conflict", message, place)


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
        yield Diagnostic("rename-conflict", message, definition.locator.at("renamed_from"))
