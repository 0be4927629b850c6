"""The names that a module has: those that it binds, and those that other code may give it."""

import ast
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from reconciler.model.code import bindings
from reconciler.model.syntax import dotted, imported_names, outside_defs, parents_in, parse

_ANY = "*"  # a name or a module that is worked out as the code runs
_MAY_BE_DYNAMIC = re.compile(rb"global|locals|exec|vars|modules|__path__")
_LOOKS_INTO = {"hasattr", "getattr", "setattr", "dir", "vars"}

Parents = dict[ast.AST, ast.AST]


class Assignments(NamedTuple):
    """What a file does that could give a name to a module. A module is known by its last name."""

    attributes: set[tuple[str, str]]  # the owner and the name. An owner of "" is a variable
    passed: set[str]  # the modules that are used as values, so that a variable may hold them
    aliases: set[tuple[str, str]]  # `import a.b as c` is (b, c)


def offered_names(source: bytes) -> frozenset[str] | None:
    """The names that a module has once it is imported, or None if only running it would tell."""
    if (tree := parse(source)) is None:
        return None
    names = {name.partition(".")[0] for name, _ in bindings(tree.body)}
    if _MAY_BE_DYNAMIC.search(source):
        if _makes_names(tree):
            return None
        names.update(
            n for node in ast.walk(tree) if isinstance(node, ast.Global) for n in node.names
        )
    return None if names & {"*", "__getattr__"} else frozenset(names)


def may_be_given(files: Sequence[Assignments], module: str, name: str) -> bool:
    """Whether an assignment in one of the files can have this name of this module as its target."""
    known_as, aliases = {module, _ANY}, [pair for file in files for pair in file.aliases]
    while new := {alias for original, alias in aliases if original in known_as} - known_as:
        known_as |= new
    owners = {owner for file in files for owner, given in file.attributes if given in (name, _ANY)}
    is_passed = any(file.passed & known_as for file in files)
    return bool(owners & known_as) or (is_passed and bool(owners))


def assignments(source: bytes) -> Assignments:
    found = Assignments(set(), set(), set())
    if (tree := parse(source)) is None:
        return found
    parents = parents_in(tree)
    imported = imported_names(parents)
    for node, parent in parents.items():
        if isinstance(node, ast.alias) and node.asname:
            found.aliases.add((node.name.rpartition(".")[2], node.asname))
        elif module := _module_in(node, imported):
            if _is_value(node, parent):
                found.passed.add(module)
        for owner, name in _targets(node, parents):
            if owner is None:
                found.attributes.add((_ANY, name))
            elif dotted(owner) not in (["self"], ["cls"]):
                is_plain = isinstance(owner, ast.Name) and "*" not in imported
                module = _module_in(owner, imported) or ("" if is_plain else dotted(owner)[-1])
                found.attributes.add((module, name))
    return found


def _is_value(node: ast.AST, parent: ast.AST) -> bool:
    """Whether an object is handed on, rather than called or looked into."""
    if isinstance(parent, ast.Call):
        is_owner = dotted(parent.func)[-1] in _LOOKS_INTO and node in parent.args[:1]
        return node is not parent.func and not is_owner
    return not isinstance(parent, ast.Attribute | ast.Expr)


def _module_in(node: ast.AST, imported: dict[str, str]) -> str:
    """The module that an expression may stand for, or "" if it neither imports nor names one."""
    match node:
        case ast.Name() | ast.Attribute() if (path := dotted(node))[0] in imported:
            return path[-1] if path[1:] else imported[path[0]]
        case ast.Subscript(table, key) if dotted(table)[-1] == "modules":
            return _text(key).rpartition(".")[2]
        case ast.Call(function, [key, *_]):
            path = dotted(function)
            if path[-1] == "getmodule":
                return _ANY
            if path[-1] in ("import_module", "__import__") or path[-2:-1] == ["modules"]:
                return _text(key).rpartition(".")[2]
    return ""


def _targets(node: ast.AST, parents: Parents) -> Iterator[tuple[ast.expr | None, str]]:
    """The object that a node may set a name on, and that name. None is any module at all."""
    match node:
        case ast.Attribute(owner, name, ast.Store()):
            yield owner, _ANY if name in ("__class__", "__getattr__") else name
        case ast.Call(function, [owner, key, *_]) if "setattr" in dotted(function)[-1]:
            yield owner, _text(key)
        case ast.Attribute(owner, "__dict__") | ast.Call(ast.Name("vars"), [owner]):
            yield from ((owner, name) for name in _written(node, parents))
        case ast.Subscript(table, ast.Constant(), ast.Store()) if dotted(table)[-1] == "modules":
            yield node, _ANY
        case ast.Attribute(_, "f_globals" | "__globals__"):
            yield from ((None, name) for name in _written(node, parents))


def _written(namespace: ast.AST, parents: Parents) -> list[str]:
    """The names that the code around a dictionary may put into it."""
    match parents[namespace]:
        case ast.Subscript(_, key, context):
            return [_text(key)] if isinstance(context, ast.Store) else []
        case ast.Attribute(_, "get" | "items" | "keys" | "values" | "copy"):
            return []
        case ast.Compare() | ast.keyword(None) | ast.For() | ast.comprehension() | ast.BinOp():
            return []
    return [_ANY]


def _makes_names(tree: ast.Module) -> bool:
    """Whether a module may get names or submodules that its text does not show."""
    parents, outside = parents_in(tree), set(outside_defs(tree))
    imported = imported_names(parents)
    for node in parents:
        match node:
            case ast.Call(ast.Name("globals" | "locals" | "vars" as function), []):
                if (function == "globals" or node in outside) and _written(node, parents):
                    return True
            case ast.Call(ast.Name("exec"), [_], []):
                return True
            case ast.Name() | ast.Attribute():
                first, *chain = dotted(node)
                path = [imported.get(first, first), *chain]
                if path[-1] in ("__path__", "global_enum"):
                    return True
                is_table = path[-2:] == ["sys", "modules"] or (
                    path == ["modules"] and first in imported
                )
                if is_table and not isinstance(parents[node], ast.Compare):
                    return True
    return False


def _text(node: ast.expr) -> str:
    return node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else _ANY
