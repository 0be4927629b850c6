"""The variables that one Python file reads, and whether it can do without each.

A variable counts as required only where the code shows no way to go on without it.
"""

import ast
from collections.abc import Iterator
from functools import cache, cached_property
from typing import NamedTuple

from reconciler.doctor.giving_up import raises, returns_no_result
from reconciler.doctor.library_reads import Read, client_reads, settings_reads
from reconciler.model.grants import is_secret_variable
from reconciler.model.syntax import DEF, last_name, leaves, parents_in, walk, words

_ABSENCE_ERRORS = {"KeyError", "LookupError", "Exception", "BaseException"}
_SCOPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda)


class Usage(NamedTuple):
    reads: tuple[Read, ...]
    writes: frozenset[str]


@cache
def usage_of(source: bytes, answering: frozenset[str]) -> Usage:
    """`answering` names the functions whose result is the tool's."""
    try:
        tree = ast.parse(source)
        file = _File(tree, answering)
        reads = (*file.reads(), *settings_reads(tree), *client_reads(tree))
    except (SyntaxError, ValueError, RecursionError):  # it does not parse, or is nested too deep
        return Usage((), frozenset())
    return Usage(reads, frozenset(file.written))


class _File:
    def __init__(self, tree: ast.Module, answering: frozenset[str]) -> None:
        self.answering = answering
        tree.body = [statement for statement in tree.body if not _is_script_only(statement)]
        self.nodes = list(ast.walk(tree))
        self.parents = parents_in(tree)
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
        if _default_of(read) not in (None, "") or self._is_switched_off(read):
            return False
        if isinstance(read, ast.Subscript):
            return not (self._is_caught(read, name) or name in self._looked_for)
        uses = self._later_uses(read)
        verdicts = [self._insists(use, read) for use in (read, *uses)]
        if True in verdicts or _default_of(read) == "":
            return True in verdicts
        # Other files may test a setting, and a keyword argument may well take None.
        is_handed_on = len(uses) == 1 or isinstance(self.parents[read], ast.keyword)
        may_be_unset = is_handed_on and not is_secret_variable(name)
        return not (False in verdicts or name in self._looked_for or may_be_unset)

    def _later_uses(self, read: ast.AST) -> list[ast.AST]:
        """The assignment that keeps the value, and then each use of its name or attribute."""
        holder, is_text = self.parents[read], _default_of(read) == ""
        while True:
            if isinstance(holder, ast.BoolOp) and _is_or(holder):
                if not (self._read_by(last := holder.values[-1]) or ast.unparse(last) == "''"):
                    return []  # the name keeps something else if the variable is unset
                is_text |= isinstance(last, ast.Constant)
            elif not (is_text and _is_trimming(holder)):
                break
            holder = self.parents[holder]
        if not isinstance(holder, ast.Assign | ast.AnnAssign | ast.NamedExpr):
            return []
        target = holder.targets[0] if isinstance(holder, ast.Assign) else holder.target
        scope = self.nodes[0]
        if isinstance(target, ast.Name):
            scope = next((up for up in self._above(holder) if isinstance(up, _SCOPES)), scope)
        name = last_name(target)
        uses = (n for n in ast.walk(scope) if name and last_name(n) == name and n is not target)
        return [holder, *uses]

    def _insists(self, value: ast.AST, read: ast.AST) -> bool | None:
        """True if a test of the value fails when it is unset, False if the code goes on then.

        None if the value is used here without a test.
        """
        tested, when_unset, unset = isinstance(value, ast.Compare), False, _default_of(read)
        if isinstance(value, ast.Compare):
            when_unset = isinstance(value.ops[0], ast.NotIn)
        for above in self._above(value):
            match above:
                case ast.Assert(test=test) if test is value:
                    return not when_unset and self._is_on_main_path(above)
                case ast.If(test=test) if test is value:
                    branch = above.body if when_unset else above.orelse
                    return self._gives_up(above, branch, {self._read_by(read)})
                case ast.IfExp(test=test) | ast.While(test=test) if test is value:
                    return False
                case ast.UnaryOp(op=ast.Not()):
                    tested, when_unset = True, not when_unset
                case ast.Compare(ops=[operator], comparators=[ast.Constant(value=to)]) if (
                    to == unset
                ):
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
                case _ if unset == "" and _is_trimming(above):
                    pass
                case ast.Call(func=ast.Name(id="all")):
                    tested = True
                case _:
                    break
            value = above
        return False if tested else None

    def _gives_up(self, at: ast.stmt, branch: list[ast.stmt], cause: set[str]) -> bool:
        """A helper may return what it likes, as its caller can still go on."""
        if raises(branch):
            return self._is_on_main_path(at)
        scope = next((above for above in self._above(at) if isinstance(above, _SCOPES)), None)
        if not isinstance(scope, DEF) or scope.name not in self.answering:
            return False
        return self._is_on_main_path(at) and returns_no_result(branch, scope, cause)

    def _is_on_main_path(self, node: ast.AST) -> bool:
        """Whether it lies in no handler, and in no branch that a call can succeed without."""
        for above in self._above(node):
            if isinstance(above, ast.ExceptHandler | ast.match_case):
                return False
            if isinstance(above, ast.If) and not self._must_take(above, node in above.body):
                return False
            node = above
        return True

    def _must_take(self, choice: ast.If, outcome: bool) -> bool:
        if self._by_default(choice) is outcome or _sets_what_it_tests(choice):
            return True
        other = choice.orelse if outcome else choice.body
        block = getattr(self.parents[choice], "body", [])
        if not other and leaves(choice.body) and choice in block:
            other = block[block.index(choice) + 1 :][:1]
        scope = next((above for above in self._above(choice) if isinstance(above, DEF)), None)
        return raises(other) or bool(scope and returns_no_result(other, scope, set()))

    def _is_switched_off(self, node: ast.AST) -> bool:
        """Whether it is reached only in a mode that another variable has to turn on."""
        for above in self._above(node):
            is_in_body = isinstance(above, ast.If) and node in above.body
            if is_in_body and self._by_default(above) is False:
                return True
            node = above
        return False

    def _by_default(self, choice: ast.AST) -> bool | None:
        """The outcome of `if os.getenv("MODE") == "x"` while MODE is unset, if it may be."""
        match choice:
            case ast.If(ast.Compare(switch, [ast.Eq()], [ast.Constant(value=wanted)]), _, orelse):
                switch = self.constants.get(last_name(switch), switch)
                if isinstance(switch, ast.Call) and self._read_by(switch) and not raises(orelse):
                    return None if (default := _default_of(switch)) is ... else default == wanted
        return None

    def _is_caught(self, read: ast.AST, name: str) -> bool:
        for above in self._above(read):
            if isinstance(above, _SCOPES):
                break
            if isinstance(above, ast.Try) and read in above.body:
                for handler in above.handlers:
                    if not handler.type or _names_absence(handler.type):
                        return not self._gives_up(above, handler.body, {name, handler.name or name})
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
        return {self._read_by(test) for test in tests if self._insists(test, test) is False}

    def _above(self, node: ast.AST) -> Iterator[ast.AST]:
        while node in self.parents:
            yield (node := self.parents[node])


def _default_of(read: ast.AST) -> object:
    """What a read gives if the variable is unset, or `...` if only running the code would tell."""
    match read:
        case ast.Call(args=[_, default]) | ast.Call(keywords=[ast.keyword(value=default)]):
            return default.value if isinstance(default, ast.Constant) else ...
    return None


def _is_trimming(node: ast.AST) -> bool:
    method = node.func if isinstance(node, ast.Call) else node
    return isinstance(method, ast.Attribute) and method.attr in ("strip", "lstrip", "rstrip")


def _sets_what_it_tests(choice: ast.If) -> bool:
    """Such as `if client is None: client = ...`, which the first call enters."""
    assignments = (node for node in walk(choice.body) if isinstance(node, ast.Assign))
    return not words([choice.test]).isdisjoint(last_name(a.targets[0]) for a in assignments)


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
