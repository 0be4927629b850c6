"""What a condition comes to at the first call, if it reads only constants and the environment."""

import ast
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from functools import cache, cached_property
from typing import Any

from reconciler.model.syntax import DEF, dotted, otherwise_bound, outside_defs, walk

_TEXT_METHODS = {"lower", "upper", "casefold", "strip"}
SELF = frozenset({"self", "cls"})

Bindings = dict[str, list[tuple[int, ast.expr | None]]]  # each line, with the value if it is plain


class _Unknown(Exception):
    """Only running the code would tell."""


class Definitions:
    """Where the names of one file get their values."""

    def __init__(self, tree: ast.Module, changed: frozenset[str]) -> None:
        self._tree, self.changed = tree, changed
        self._in_def = cache(lambda scope: _bindings(ast.walk(scope)))

    def value_of(self, name: ast.Name, scope: ast.AST) -> ast.expr | None:
        """The value of a name in a `def`, if just one assignment can have run before it is read."""
        assert isinstance(scope, DEF)
        is_inside = scope.lineno <= name.lineno <= (scope.end_lineno or 0)
        found = [v for line, v in self._in_def(scope)[name.id] if is_inside and line <= name.lineno]
        if not found and self._declared_global[name.id] <= {scope} and not self._in_module["*"]:
            if name.id not in self.changed and name.id not in self._filled:
                found = [value for _, value in self._in_module[name.id]]
        return found[0] if len(found) == 1 else None

    def attribute(self, read: ast.Attribute, scope: ast.AST) -> ast.expr | None:
        """The value of `self.name`, if just one assignment can have run before it is read."""
        assert isinstance(scope, DEF)
        later = range(read.lineno + 1, (scope.end_lineno or 0) + 1)
        found = [value for line, value in self._attributes[read.attr] if line not in later]
        return found[0] if len(found) == 1 else None

    @cached_property
    def _attributes(self) -> Bindings:
        found: Bindings = defaultdict(list)
        values: dict[ast.AST, ast.expr | None] = {}
        for node in ast.walk(self._tree):
            match node:
                case ast.ClassDef(body=body):
                    fields = (each for each in body if isinstance(each, ast.Assign | ast.AnnAssign))
                    for name, bound in _bindings(walk(fields)).items():
                        found[name] += bound
                case ast.Assign([target], value) | ast.AnnAssign(target, _, value):
                    # A name there may be an argument, and mean nothing where this is read.
                    values[target] = None if isinstance(value, ast.Name) else value
                case ast.Attribute(_, name, ast.Store()) | ast.keyword(str(name)):
                    found[name].append((node.lineno, values.get(node)))
        return found

    @cached_property
    def _filled(self) -> set[str]:
        """The collections that the module's own code puts something into."""
        found = set()
        for node in outside_defs(self._tree):
            match node:
                case ast.Subscript(ast.Name(name), _, ast.Store()) | ast.Expr(
                    ast.Call(ast.Attribute(ast.Name(name)))
                ):
                    found.add(name)
        return found

    @cached_property
    def _in_module(self) -> Bindings:
        return _bindings(outside_defs(self._tree))

    @cached_property
    def _declared_global(self) -> dict[str, set[ast.AST]]:
        found: dict[str, set[ast.AST]] = defaultdict(set)
        for scope in (node for node in outside_defs(self._tree) if isinstance(node, DEF)):
            for node in ast.walk(scope):
                for name in node.names if isinstance(node, ast.Global) else ():
                    found[name].add(scope)
        return found


class Evaluation:
    """One condition of a `def`, where each variable without a default has the value `variable`."""

    def __init__(
        self, condition: ast.expr, scope: ast.AST, definitions: Definitions, variable: str | None
    ) -> None:
        self._scope, self._definitions, self._variable = scope, definitions, variable
        self.reads_collection = False  # one that starts empty, and that the code may have filled
        self.reads_mode = False  # a variable with a default, which some call interprets
        self.truth = self._truth(condition)  # None if it cannot be told

    def _truth(self, condition: ast.expr) -> bool | None:
        with suppress(_Unknown, TypeError, ValueError, RecursionError):
            return bool(self._value(condition))
        return None

    def _value(self, node: ast.expr) -> Any:
        match node:
            case ast.Name() if definition := self._definitions.value_of(node, self._scope):
                value = self._value(definition)
                self.reads_collection |= value in ([], {}, set())
                return value
            case ast.Attribute(ast.Name(owner)) if owner in SELF:
                if definition := self._definitions.attribute(node, self._scope):
                    value = self._value(definition)
                    self.reads_collection |= value in ([], {}, set())
                    return value
            case ast.UnaryOp(ast.Not(), operand):
                return not self._value(operand)
            case ast.BoolOp(operator, operands):
                decisive = isinstance(operator, ast.Or)
                truths = [self._truth(operand) for operand in operands]
                if decisive in truths:
                    return self._value(operands[truths.index(decisive)])
                if None not in truths:
                    return self._value(operands[-1])
            case ast.Compare(left, [operator], [right]):
                is_negated = isinstance(operator, ast.NotEq | ast.IsNot | ast.NotIn)
                return self._holds(left, operator, right) != is_negated
            case ast.Call(ast.Name("bool"), [operand]):
                return bool(self._value(operand))
            case ast.Call(ast.Attribute(text, method), []) if method in _TEXT_METHODS:
                return getattr(str, method)(self._value(text))
            case ast.Call(function, [key, *rest], keywords) if _reads_variable(function):
                if isinstance(key, ast.Constant) and key.value in self._definitions.changed:
                    raise _Unknown
                given = [*rest, *(keyword.value for keyword in keywords)]
                default = self._value(given[0]) if given else None
                return default or self._variable or default
            case ast.Call(_, [ast.Call(function, [_, default])]) if _reads_variable(function):
                self.reads_mode |= self._value(default) not in (None, "")
            case _:
                return ast.literal_eval(node)
        raise _Unknown

    def _holds(self, left: ast.expr, operator: ast.cmpop, right: ast.expr) -> bool:
        if isinstance(operator, ast.In | ast.NotIn):
            if dotted(right)[-1] == "environ":
                return self._variable is not None
            return self._value(left) in self._value(right)
        if isinstance(operator, ast.Eq | ast.NotEq | ast.Is | ast.IsNot):
            return bool(self._value(left) == self._value(right))
        self._value(left)  # it may read a mode
        raise _Unknown


def _bindings(nodes: Iterable[ast.AST]) -> Bindings:
    """A statement has to come before the names in it."""
    found: Bindings = defaultdict(list)
    values: dict[ast.AST, ast.expr | None] = {}
    for node in nodes:
        line = getattr(node, "lineno", 0)
        match node:
            case ast.Assign([target]) | ast.AnnAssign(target):
                values[target] = node.value
            case ast.alias(name, other):
                found[other or name].append((line, None))
            case _:
                for name in otherwise_bound([node]):
                    found[name].append((line, values.get(node)))
    return found


def _reads_variable(function: ast.expr) -> bool:
    path = dotted(function)
    return path[-1] == "getenv" or path[-2:] == ["environ", "get"]
