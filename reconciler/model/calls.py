"""What each part of a Python file may call. Nothing is run."""

import ast
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from reconciler.model.guards import surrounded
from reconciler.model.imports import Use, imports_among
from reconciler.model.probes import Flags
from reconciler.model.syntax import DEF, dotted, otherwise_bound, outside_defs, parse

Name = tuple[str, ...]  # a name of the module with its attributes; "" stands for any other object
Imported = dict[str, set[Use]]


class Way(NamedTuple):
    """What lies on the way to some code."""

    after: tuple[str, ...] = ()  # the import statements that have to succeed

    def then(self, other: "Way") -> "Way":
        return Way(tuple(dict.fromkeys(self.after + other.after)))


class Calls(NamedTuple):
    mentioned: dict[str, list[tuple[Use | Name, Way]]]  # by `def`, with "" for the code outside
    imported: Imported  # the module's names that come from other modules, and "*"


def calls(source: bytes, flags: Flags) -> Calls:
    """Every `def` that has an import is a key of `mentioned`."""
    if (tree := parse(source)) is None:
        return Calls({}, {})
    outside = list(outside_defs(tree))
    imported, local_names = _imported(outside), {}
    for nodes in (list(ast.walk(node)) for node in outside if isinstance(node, DEF)):
        names = {name: set[Use]() for name in otherwise_bound(nodes[1:])} | _imported(nodes)
        for name in (name for node in nodes if isinstance(node, ast.Global) for name in node.names):
            imported[name] |= names.pop(name, set())
        local_names.update(dict.fromkeys(nodes, names))
    aliases = dict(_aliases(tree))
    mentioned: dict[str, dict[tuple[Use | Name, Way], None]] = {}
    for node, around in surrounded(tree, flags):
        mentioned.setdefault(around.part, {})
        if (caller := around.caller) is None:
            continue
        targets: list[Use | Name] = [use for _, _, use in imports_among([node])]
        if isinstance(node, ast.Attribute) or (
            isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load)
        ):
            name, *chain = dotted(node)
            local = local_names.get(node, {}).get(name) if around.within else None
            if local:
                targets += (use.attribute(chain) for use in sorted(local))
            else:
                targets.append((name if local is None else "", *chain))
        way = Way(around.follows_imports)
        found = mentioned.setdefault(aliases.get(node, caller), {})
        found.update({(target, way): None for target in targets})
    return Calls({part: list(found) for part, found in mentioned.items()}, dict(imported))


def _aliases(tree: ast.Module) -> Iterator[tuple[ast.AST, str]]:
    """After `old = new`, it takes a mention of `old` to lead to `new`."""
    for statement in tree.body:
        match statement:
            case ast.Assign([ast.Name(name)], ast.Name() as value):
                yield value, name


def _imported(nodes: list[ast.AST]) -> Imported:
    found: Imported = defaultdict(set)
    for name, meaning, _ in imports_among(nodes):
        found[name].add(meaning)
    return found
