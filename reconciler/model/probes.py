"""Which conditions ask what is installed, as opposed to checking an argument or a setting."""

import ast
import builtins
import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

from reconciler.model.syntax import (
    DEF,
    IMPORT,
    dotted,
    imported_names,
    otherwise_bound,
    outside_defs,
    parse,
    walk,
    words,
)

IMPORT_ERRORS = frozenset({"ImportError", "ModuleNotFoundError"})
_NOT_INSTALLED = IMPORT_ERRORS | {"PackageNotFoundError", "DistributionNotFound"}
_SEARCHES = {"find_spec", "import_module", "__import__", "version_info", "__version__"}
_SYSTEM = {("sys", "modules"), ("sys", "platform"), ("sys", "implementation"), ("os", "name")}
_NAMED_AS_FLAG = re.compile(r"(?i)^_*ha(s|ve)_|available|installed")


class Flags(NamedTuple):
    """What some files have to say about the names that conditions in other files read."""

    installed: frozenset[str] = frozenset()  # they say what is installed, as `HAS_NUMPY` does
    ordinary: frozenset[str] = frozenset()  # `def`s that are only named so, such as `has_stock`
    changed: frozenset[str] = frozenset()  # settings of other modules, and environment variables


def flags_of(source: bytes) -> Flags:
    if (tree := parse(source)) is None:
        return Flags()
    probes = Probes(tree, Flags())
    defined = (node.name for node in tree.body if isinstance(node, DEF))
    ordinary = frozenset(filter(_NAMED_AS_FLAG.search, defined)) - probes.flags
    return Flags(frozenset(probes.flags), ordinary, frozenset(probes.changed()))


class Probes:
    """The conditions of one file. `elsewhere` holds the flags of the modules that it may import."""

    def __init__(self, tree: ast.Module, elsewhere: Flags) -> None:
        self._tree, self._elsewhere = tree, elsewhere
        self._nodes = list(ast.walk(tree))
        self._imported = imported_names(self._nodes)

    def asks_what_exists(self, condition: ast.expr) -> bool:
        return self._searches(condition) or not self.flags.isdisjoint(_passed_on(condition))

    def probed_modules(self, conditions: Iterable[ast.AST]) -> set[str]:
        """The last names of the imported things that `hasattr` and the like look into."""
        found = set()
        for node in walk(conditions):
            match node:
                case ast.Call(ast.Name("hasattr" | "getattr" | "dir" | "vars"), [owner, *_]):
                    name, *chain = dotted(owner)
                    if name in self._imported:
                        found.add(chain[-1] if chain else self._imported[name])
        return found

    def changed(self) -> Iterator[str]:
        """The names of other modules and the environment variables that the file sets."""
        for node in self._nodes:
            match node:
                case ast.Attribute(owner, name, ast.Store()) if dotted(owner)[0] in self._imported:
                    yield name
                case ast.Subscript(owner, ast.Constant(str(name)), ast.Store()) | ast.Call(
                    ast.Attribute(owner, "setdefault"), [ast.Constant(str(name)), _]
                ) if dotted(owner)[-1] == "environ":
                    yield name

    @cached_property
    def flags(self) -> set[str]:
        """The names that are set by trying an import, by a search, or from another such name."""
        found, sources = set(self._set_by_trying()), []
        for names, value in self._definitions():
            if self._searches(value):
                found |= names
            sources.append((names, _passed_on(value)))
        while new := {name for names, read in sources if read & found for name in names} - found:
            found |= new
        return found

    def _set_by_trying(self) -> Iterator[str]:
        """A module's `True` or `False` counts too, since it turns a part of it on or off."""
        for node in outside_defs(self._tree):
            if isinstance(node, DEF):
                if any(map(_tries_import, ast.walk(node))):
                    yield node.name
            elif isinstance(node, ast.Assign | ast.AnnAssign):
                if isinstance(node.value, ast.Constant) and isinstance(node.value.value, bool):
                    yield from _assigned(ast.walk(node))
        for node in self._nodes:
            if isinstance(node, ast.Try) and _tries_import(node):
                yield from imported_names(walk(node.body))
                yield from _assigned(walk(node.handlers))
                yield from _assigned(walk(s for s in node.body + node.orelse if _is_constant(s)))

    def _definitions(self) -> Iterator[tuple[set[str], ast.expr]]:
        """Names with a value that is assigned to them, or that they return when called."""
        for node in self._nodes:
            if isinstance(node, ast.Assign | ast.AnnAssign) and node.value:
                yield _assigned(ast.walk(node)), node.value
            elif isinstance(node, DEF):
                returns = (each for each in ast.walk(node) if isinstance(each, ast.Return))
                yield from (({node.name}, each.value) for each in returns if each.value)

    def _searches(self, value: ast.expr) -> bool:
        for node in _operands(value):
            if isinstance(node, ast.Name | ast.Attribute):
                name, *chain = dotted(node)
                path = (self._imported.get(name, name), *chain)
                if path[-1] in _SEARCHES or path in _SYSTEM:
                    return True
                if name in self._imported or (name and name not in self._bound):
                    if path[-1] in self._elsewhere.installed or path[0] == "platform":
                        return True
                    if _NAMED_AS_FLAG.search(path[-1]) and not _is_given_data(node, value):
                        if path[-1] not in self._elsewhere.ordinary:
                            return True
        return bool(self.probed_modules([value]))

    @cached_property
    def _bound(self) -> set[str]:
        return {*otherwise_bound(self._nodes), *vars(builtins)}


def only_imports(block: list[ast.stmt]) -> bool:
    """Whether a block imports, and does nothing else that could fail."""
    others = [statement for statement in block if not isinstance(statement, IMPORT)]
    return len(others) < len(block) and all(map(_is_constant, others))


def _is_constant(statement: ast.stmt) -> bool:
    """Whether it assigns or returns a value that takes no call to work out."""
    is_plain = isinstance(statement, ast.Assign | ast.AnnAssign | ast.Return)
    return is_plain and not any(isinstance(node, ast.Call) for node in ast.walk(statement))


def _operands(value: ast.expr) -> Iterator[ast.expr]:
    """What decides whether a value is true. Of a call that is the function, not its arguments."""
    pending = [value]
    for node in pending:
        match node:
            case ast.BoolOp() | ast.UnaryOp() | ast.Compare() | ast.IfExp() | ast.NamedExpr():
                pending += (n for n in ast.iter_child_nodes(node) if isinstance(n, ast.expr))
            case (
                ast.Call(ast.Name("bool" | "all" | "any" | "tuple"), inner)
                | ast.List(inner)
                | ast.Tuple(inner)
            ):
                pending += inner
            case ast.Call(part) | ast.Subscript(part) | ast.Await(part) | ast.GeneratorExp(part):
                pending.append(part)
            case ast.Attribute(owner) if not isinstance(owner, ast.Name):
                pending.append(owner)
                yield node
            case _:
                yield node


def _is_given_data(name: ast.expr, value: ast.expr) -> bool:
    """`has_access(user)` and `size in AVAILABLE` are about data, whatever their names suggest."""
    for node in ast.walk(value):
        match node:
            case ast.Call(asked) | ast.Subscript(asked) | ast.Compare(_, [_], [asked]):
                given = (part for part in ast.iter_child_nodes(node) if part is not asked)
                if asked is name:
                    return not all(word.isupper() for word in words(given))
    return False


def _passed_on(value: ast.expr) -> set[str]:
    """The names whose truth decides that of a value. `json.loads(x)` does not ask about `json`."""
    return {dotted(node)[-1] for node in _operands(value)}


def _tries_import(node: ast.AST) -> bool:
    if not isinstance(node, ast.Try):
        return False
    caught = words(handler.type for handler in node.handlers if handler.type)
    return bool(node.handlers) and (only_imports(node.body) or bool(caught & _NOT_INSTALLED))


def _assigned(nodes: Iterable[ast.AST]) -> set[str]:
    targets = (node for node in nodes if isinstance(node, ast.Name | ast.Attribute))
    return {dotted(node)[-1] for node in targets if isinstance(node.ctx, ast.Store)}
