"""What a condition comes to at the first call, if it reads only constants and the environment."""

import ast
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from functools import cache, cached_property
from typing import Any

from reconciler.model.syntax import DEF, dotted, otherwise_bound, outside_defs

_TEXT_METHODS = {"lower", "upper", "casefold", "strip"}

Bindings = dict[str, list[tuple[int, ast.expr | None]]]  # each line, with the value if it is plain


class _Unknown(Exception):
    """Only running the code would tell."""


class Definitions:
    """Where the names of one file get their values."""

    def __init__(self, tree: ast.Module) -> None:
        self._tree = tree
        self._in_def = cache(lambda scope: _bindings(ast.walk(scope)))

    def value_of(self, name: ast.Name, scope: ast.AST) -> ast.expr | None:
        """The value of a name in a `def`, if just one assignment can have run before it is read."""
        assert isinstance(scope, DEF)
        is_inside = scope.lineno <= name.lineno <= (scope.end_lineno or 0)
        found = [v for line, v in self._in_def(scope)[name.id] if is_inside and line <= name.lineno]
        if not found and self._declared_global[name.id] <= {scope} and not self._in_module["*"]:
            found = [value for _, value in self._in_module[name.id]]
        return found[0] if len(found) == 1 else None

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
            case ast.Call(function, [_, *rest], keywords) if _reads_variable(function):
                given = [*rest, *(keyword.value for keyword in keywords)]
                default = self._value(given[0]) if given else None
                return default or self._variable or default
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
