"""The variables that one Python file reads, and whether it can do without each.

A variable counts as required only where the code shows no way to go on without it.
"""

import ast
import re
from collections.abc import Iterator
from functools import cache, cached_property
from typing import NamedTuple

from reconciler.doctor.library_reads import Read, client_reads, last_name, settings_reads
from reconciler.model.grants import is_secret_variable

_ABSENCE_ERRORS = {"KeyError", "LookupError", "Exception", "BaseException"}
_REPORTS_FAILURE = re.compile(r"error|fail|missing|not (set|configured)", re.IGNORECASE)
_SCOPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda)


class Usage(NamedTuple):
    reads: tuple[Read, ...]
    writes: frozenset[str]


@cache
def usage_of(source: bytes) -> Usage:
    try:
        tree = ast.parse(source)
        file = _File(tree)
        reads = (*file.reads(), *settings_reads(tree), *client_reads(tree))
    except (SyntaxError, ValueError, RecursionError):  # it does not parse, or is nested too deep
        return Usage((), frozenset())
    return Usage(reads, frozenset(file.written))


class _File:
    def __init__(self, tree: ast.Module) -> None:
        tree.body = [statement for statement in tree.body if not _is_script_only(statement)]
        self.nodes = list(ast.walk(tree))
        self.parents = {child: node for node in self.nodes for child in ast.iter_child_nodes(node)}
        self.constants = {
            ast.unparse(statement.targets[0]): statement.value
            for statement in tree.body
            if isinstance(statement, ast.Assign)
        }
        self.written: dict[str, int] = {}  # the line on which each variable's first write ends
        for node in self.nodes:
            for name in filter(None, self._set_by(node)):
                line = getattr(node, "end_lineno", 0)
                self.written[name] = min(line, self.written.get(name, line))

    def reads(self) -> Iterator[Read]:
        for node in self.nodes:
            name = self._read_by(node)
            if not name or not isinstance(node, ast.expr):
                continue
            if self.written.get(name, node.lineno) < node.lineno:
                continue
            choice = self.parents[node]
            options = choice.values if isinstance(choice, ast.BoolOp) and _is_or(choice) else []
            if options and all(names := tuple(map(self._read_by, options))):
                yield Read(names, self._is_required(options[-1], names[-1]))
            elif options:  # something other than a variable may give the value
                yield Read((name,), node is options[0] and self._is_required(node, name))
            else:
                yield Read((name,), self._is_required(node, name))

    def _text(self, node: ast.AST | None) -> str:
        if isinstance(node, ast.Name):
            node = self.constants.get(node.id)
        return node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else ""

    def _read_by(self, node: ast.AST) -> str:
        match node:
            case ast.Subscript(value=holder, slice=key, ctx=ast.Load()) if _is_environ(holder):
                return self._text(key)
            case ast.Compare(left=key, ops=[ast.In() | ast.NotIn()], comparators=[holder]):
                return self._text(key) if _is_environ(holder) else ""
            case ast.Call(func=called, args=[key, *_]):
                is_read = last_name(called) == "getenv" or _environ_method(called) == "get"
                return self._text(key) if is_read else ""
        return ""

    def _set_by(self, node: ast.AST) -> list[str]:
        match node:
            case ast.Assign(targets=targets):
                items = (target for target in targets if isinstance(target, ast.Subscript))
                return [self._text(item.slice) for item in items if _is_environ(item.value)]
            case ast.Call(func=called, args=[key, *_]) if _environ_method(called) == "setdefault":
                return [self._text(key)]
            case ast.Call(func=called) if _environ_method(called) == "update":
                keys = (key for a in node.args if isinstance(a, ast.Dict) for key in a.keys)
                return [*map(self._text, keys), *(keyword.arg or "" for keyword in node.keywords)]
        return []

    def _is_required(self, read: ast.AST, name: str) -> bool:
        if isinstance(read, ast.Subscript):
            return not (self._is_caught(read) or name in self._looked_for)
        if isinstance(read, ast.Call):
            defaults = [*read.args[1:], *(keyword.value for keyword in read.keywords)]
            if any(ast.unparse(default) != "None" for default in defaults):
                return False
        uses = self._later_uses(read)
        verdicts = [self._insists(use) for use in (read, *uses)]
        if True in verdicts:
            return True
        # Other files may test a setting, and a keyword argument may well take None.
        is_handed_on = len(uses) == 1 or isinstance(self.parents[read], ast.keyword)
        may_be_unset = is_handed_on and not is_secret_variable(name)
        return not (False in verdicts or name in self._looked_for or may_be_unset)

    def _later_uses(self, read: ast.AST) -> list[ast.AST]:
        """The assignment that keeps the value, and then each use of its name or attribute."""
        while _is_or(holder := self.parents[read]):
            read = holder
        if not isinstance(holder, ast.Assign | ast.AnnAssign | ast.NamedExpr):
            return []
        target = holder.targets[0] if isinstance(holder, ast.Assign) else holder.target
        scope = self.nodes[0]
        if isinstance(target, ast.Name):
            scope = next((up for up in self._above(holder) if isinstance(up, _SCOPES)), scope)
        name = last_name(target)
        uses = (n for n in ast.walk(scope) if name and last_name(n) == name and n is not target)
        return [holder, *uses]

    def _insists(self, value: ast.AST) -> bool | None:
        """True if a test of the value fails when it is unset, False if the code goes on then.

        None if the value is used here without a test.
        """
        tested, when_unset = isinstance(value, ast.Compare), False
        if isinstance(value, ast.Compare):
            when_unset = isinstance(value.ops[0], ast.NotIn)
        for above in self._above(value):
            match above:
                case ast.Assert(test=test) if test is value:
                    return not when_unset
                case ast.If(test=test) if test is value:
                    return _gives_up(above.body if when_unset else above.orelse)
                case ast.IfExp(test=test) | ast.While(test=test) if test is value:
                    return False
                case ast.UnaryOp(op=ast.Not()):
                    tested, when_unset = True, not when_unset
                case ast.Compare(ops=[operator], comparators=[ast.Constant(value=None)]):
                    tested, when_unset = True, isinstance(operator, ast.Is | ast.Eq)
                case ast.BoolOp(op=operator, values=values):
                    if value is not values[-1] or tested:
                        if isinstance(operator, ast.Or) != when_unset:
                            return False  # the other operands decide
                        tested = True
                case ast.Compare() | ast.Call(func=ast.Name(id="bool")):
                    return False
                case ast.List() | ast.Tuple() if _is_tested_together(self.parents[above]):
                    pass
                case ast.Call(func=ast.Name(id="all")):
                    tested = True
                case _:
                    break
            value = above
        return False if tested else None

    def _is_caught(self, read: ast.AST) -> bool:
        for above in self._above(read):
            if isinstance(above, _SCOPES):
                break
            if isinstance(above, ast.Try) and read in above.body:
                for handler in above.handlers:
                    if not handler.type or _names_absence(handler.type):
                        return not _gives_up(handler.body, handler.name)
            if isinstance(above, ast.With):
                managers = (item.context_expr for item in above.items)
                if any(map(_names_absence, managers)):  # as in `with suppress(KeyError)`
                    return True
            read = above
        return False

    @cached_property
    def _looked_for(self) -> set[str]:
        """The variables that the file tests for somewhere, going on if they are unset."""
        tests = (n for n in self.nodes if not isinstance(n, ast.Subscript) and self._read_by(n))
        return {self._read_by(test) for test in tests if self._insists(test) is False}

    def _above(self, node: ast.AST) -> Iterator[ast.AST]:
        while node in self.parents:
            yield (node := self.parents[node])


def _gives_up(statements: list[ast.stmt], error: str | None = None) -> bool:
    """Whether they raise, or return the caught `error` or a report of failure."""
    returned = [statement for statement in statements if isinstance(statement, ast.Return)]
    return (
        any(isinstance(statement, ast.Raise) for statement in statements)
        or any(_REPORTS_FAILURE.search(ast.unparse(statement)) for statement in returned)
        or any(last_name(node) == error for statement in returned for node in ast.walk(statement))
    )


def _is_environ(node: ast.AST) -> bool:
    return last_name(node) == "environ"


def _environ_method(called: ast.AST) -> str:
    return called.attr if isinstance(called, ast.Attribute) and _is_environ(called.value) else ""


def _is_or(node: ast.AST) -> bool:
    return isinstance(node, ast.BoolOp) and isinstance(node.op, ast.Or)


def _is_tested_together(node: ast.AST) -> bool:
    return isinstance(node, ast.Call) and last_name(node.func) == "all"


def _is_script_only(statement: ast.stmt) -> bool:
    is_if = isinstance(statement, ast.If) and not statement.orelse
    return is_if and ast.unparse(statement).startswith("if __name__ == '__main__':")


def _names_absence(node: ast.AST) -> bool:
    return any(last_name(part) in _ABSENCE_ERRORS for part in ast.walk(node))
