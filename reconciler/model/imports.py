"""What a Python file takes from other modules. Nothing is run."""

import ast
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from reconciler.model.guards import Surroundings, surrounded
from reconciler.model.probes import Flags
from reconciler.model.syntax import DEF, IMPORT, dotted, otherwise_bound, outside_defs, parse

SOMETIMES = "if"  # in place of the name of a `def`, which cannot be this


class Use(NamedTuple):
    """An import, or an attribute that is read from an imported name."""

    level: int  # the number of dots before a relative import
    path: tuple[str, ...]  # `from a.b import c` is (a, b, c)
    modules: int  # how many parts of the path have to be modules
    is_import: bool = True
    line: int = 1
    column: int = 1
    within: str = ""  # the `def` that has to be called for it to run, or SOMETIMES
    after: tuple[str, ...] = ()  # it runs only if these import statements succeed

    def attribute(self, chain: Iterable[str]) -> "Use":
        return self._replace(path=(*self.path, *chain), is_import=False)


def certain_uses(source: bytes) -> list[Use]:
    """The uses whose failure the code is not ready for."""
    return _uses(source, Flags(), passes_checks=False)


@dataclass(frozen=True)
class ExpectedUses:
    """Finds the same uses, for a call that gets past checks such as that of a missing key."""

    flags: Flags

    def __call__(self, source: bytes) -> list[Use]:
        return _uses(source, self.flags, passes_checks=True)


def _uses(source: bytes, flags: Flags, *, passes_checks: bool) -> list[Use]:
    if (tree := parse(source)) is None:
        return []
    nodes = list(surrounded(tree, flags))
    imports, meanings = [], {}
    for node, around in nodes:
        for name, meaning, use in () if around.guards_imports else imports_among([node]):
            if around.probed.isdisjoint(use.path):
                meanings[name] = meaning
                imports.append((use, around))
    unclear, probed = set(_unclear_names(tree, meanings)), set(_probed_names(tree))
    examined = {
        (meanings[name].level, (*meanings[name].path, *chain))
        for name, *chain in (dotted(node) for node in _examined(tree) if node not in unclear)
        if name in meanings
    }

    def is_examined(use: Use, around: Surroundings) -> bool:
        if not (around.is_conditional or around.follows_check or around.follows_condition):
            return False
        owners = ((use.level, use.path[:end]) for end in range(use.modules, len(use.path)))
        return not examined.isdisjoint(owners)

    uses = []
    for use, around in imports:
        if not ((around.is_conditional or around.follows_check) and is_examined(use, around)):
            is_sure = not around.is_conditional and (passes_checks or not around.follows_check)
            within = around.part if is_sure else SOMETIMES
            uses.append(use._replace(within=within, after=around.follows_imports))
    for node, around in nodes:
        if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Load):
            name, *chain = dotted(node)
            if name in meanings and node not in unclear and not around.guards_attributes:
                use = meanings[name].attribute(chain)
                if is_examined(use, around) or not probed.isdisjoint(chain):
                    continue
                if around.probed.isdisjoint(use.path):
                    uses.append(use._replace(line=node.lineno, column=node.col_offset + 1))
    return uses


def imports_among(nodes: Iterable[ast.AST]) -> Iterator[tuple[str, Use, Use]]:
    """For each import: the name that it binds, what that name means, and the import itself."""
    for node in nodes:
        if not isinstance(node, IMPORT):
            continue
        for alias in node.names:
            if isinstance(node, ast.Import):
                path = tuple(alias.name.split("."))
                use = Use(0, path, len(path))
                meaning = use if alias.asname else Use(0, path[:1], 1)
            else:
                module = tuple(node.module.split(".")) if node.module else ()
                use = meaning = Use(node.level, (*module, alias.name), len(module))
            placed = use._replace(line=alias.lineno, column=alias.col_offset + 1)
            yield alias.asname or alias.name.partition(".")[0], meaning, placed


def _unclear_names(tree: ast.Module, meanings: Mapping[str, Use]) -> Iterator[ast.expr]:
    """The names that their module or `def` also binds in another way, and their attributes."""

    def rebound(nodes: list[ast.AST]) -> set[str]:
        imported = (name for name, use, _ in imports_among(nodes) if meanings.get(name) != use)
        return {*imported, *otherwise_bound(nodes)}

    outside = list(outside_defs(tree))
    scopes = [outside, *(list(ast.walk(node)) for node in outside if isinstance(node, DEF))]
    everywhere = rebound(outside)
    for nodes in scopes:
        declared = {name for node in nodes if isinstance(node, ast.Global) for name in node.names}
        everywhere |= declared and declared & rebound(nodes)
    for nodes in scopes:
        names = everywhere | rebound(nodes)
        read = (node for node in nodes if isinstance(node, ast.Name | ast.Attribute))
        yield from (node for node in read if dotted(node)[0] in names)


def _examined(tree: ast.Module) -> Iterator[ast.expr]:
    """What is handed to a call, or has its names listed. A condition may then check any name."""
    for node in ast.walk(tree):
        match node:
            case ast.Call(
                ast.Name("hasattr" | "getattr" | "setattr"), [_, ast.Constant(), *_]
            ) | ast.Call(ast.Name("getattr"), [_, _]):
                pass  # these say nothing about the other names
            case ast.Call(_, arguments, keywords):
                yield from (*arguments, *(keyword.value for keyword in keywords))
            case ast.Attribute(owner, "__all__" | "__dict__"):
                yield owner


def _probed_names(tree: ast.Module) -> Iterator[object]:
    """The attributes that modules are asked about or given, by a call that has their names."""
    imported = {name for name, _, _ in imports_among(ast.walk(tree))}
    for node in ast.walk(tree):
        match node:
            case ast.Call(ast.Name("getattr"), [_, _]):
                pass
            case ast.Call(_, [owner, ast.Constant(name), *_]) if dotted(owner)[0] in imported:
                yield name
