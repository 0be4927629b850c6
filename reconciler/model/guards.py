"""Under which conditions each part of a Python file runs, and which failures it is ready for."""

import ast
from collections.abc import Iterator
from typing import NamedTuple

from reconciler.model.probes import IMPORT_ERRORS, Probes, only_imports
from reconciler.model.syntax import imported_names, otherwise_bound, walk, words

_ANY_ERROR = {"Exception", "BaseException"}
_REPORTERS = {"traceback", "logging", "sys", "warnings"}  # a handler imports these to report


class Surroundings(NamedTuple):
    """What a node lies in."""

    within: str = ""  # the outermost `def`: "name", "Class.method", or for `__init__` its class
    in_class: str = ""
    is_conditional: bool = False
    follows_check: bool = False  # an earlier `if` leaves the `def` on a setting or the like
    follows_search: bool = False  # whether it runs depends on what is installed
    probed: frozenset[str] = frozenset()  # the modules that a condition around it looks into
    caught: frozenset[str] = frozenset()  # the exceptions that are handled, by name
    inputs: frozenset[str] = frozenset()  # the arguments of the `def`, and what it makes of them

    @property
    def expects_no_module(self) -> bool:
        return not self.caught.isdisjoint(IMPORT_ERRORS)

    @property
    def guards_imports(self) -> bool:
        return self.expects_no_module or self._expects_any_error

    @property
    def guards_attributes(self) -> bool:
        return "AttributeError" in self.caught or self._expects_any_error

    @property
    def _expects_any_error(self) -> bool:
        """In a `def`, `except Exception` is meant for other failures, and would hide these."""
        return not self.within and not self.caught.isdisjoint(_ANY_ERROR)


Placed = tuple[ast.AST, Surroundings]


def surrounded(tree: ast.Module, flags: frozenset[str]) -> Iterator[Placed]:
    """The nodes in order, but for annotations and code that is only for a script or type checker.

    `flags` are the names in other modules that say what is installed.
    """
    probes = Probes(tree, flags)
    pending: list[Placed] = [(tree, Surroundings())]
    while pending:
        node, around = pending.pop()
        conditions = _conditions(node)
        if any(map(_asks_how_it_is_run, walk(conditions))):
            continue
        yield node, around
        decided = around
        if any(map(probes.asks_what_exists, conditions)):
            probed = around.probed | probes.probed_modules(conditions)
            decided = around._replace(follows_search=True, probed=probed)
        for field, value in reversed(list(ast.iter_fields(node))):
            values = value if isinstance(value, list) else [value]
            children = [child for child in values if isinstance(child, ast.AST)]
            if children and field not in ("annotation", "returns"):
                inside = _inside(node, field, around if field == "test" else decided)
                pending += reversed(list(_in_turn(children, inside, probes)))


def _in_turn(nodes: list[ast.AST], around: Surroundings, probes: Probes) -> Iterator[Placed]:
    """In a `def`, an `if` that returns or raises bears on what follows it.

    A check of the arguments does not, since a valid call is expected to get past it.
    """
    for node in nodes:
        yield node, around
        if not around.within:
            continue
        match node:
            case ast.Assign(value=value) | ast.AnnAssign(value=ast.expr() as value):
                if _reads_input(value, around):
                    targets = node.targets if isinstance(node, ast.Assign) else [node.target]
                    around = around._replace(inputs=around.inputs | words(targets))
            case ast.If(test, body, orelse) if _leaves(body) or _leaves(orelse):
                if probes.asks_what_exists(test):
                    around = around._replace(is_conditional=True, follows_search=True)
                elif not _reads_input(test, around):
                    around = around._replace(follows_check=True)


def _leaves(block: list[ast.stmt]) -> bool:
    return any(isinstance(statement, ast.Return | ast.Raise) for statement in block)


def _reads_input(value: ast.expr, around: Surroundings) -> bool:
    return not around.inputs.isdisjoint(words([value]))


def _inside(node: ast.AST, field: str, around: Surroundings) -> Surroundings:
    match node, field:
        case ast.FunctionDef(name, arguments) | ast.AsyncFunctionDef(name, arguments), "body":
            if around.in_class:
                name = around.in_class if name.startswith("__") else f"{around.in_class}.{name}"
            inputs = {each.arg for each in ast.walk(arguments) if isinstance(each, ast.arg)}
            return around._replace(within=around.within or name, inputs=around.inputs | inputs)
        case ast.ClassDef(name=name), "body":
            return around._replace(in_class=name)
        case ast.Try(body, handlers) | ast.TryStar(body, handlers), "body":
            for handler in handlers:
                caught = words([handler.type or ast.Name("BaseException")])
                around = _catching(around, caught, _does_without_import(body, handler))
            return around
        case ast.With(items, body), "body" if "suppress" in (caught := words(items)):
            return _catching(around, caught, only_imports(body))
        case (ast.If() | ast.Match() | ast.Try() | ast.TryStar(), "body" | "orelse" | "cases"):
            return around._replace(is_conditional=True)
        case ast.ExceptHandler(type=handled), "body":  # the way out if something else is missing
            caught = words(filter(None, [handled]))
            return around._replace(is_conditional=True, caught=around.caught | caught)
    return around


def _catching(around: Surroundings, caught: set[str], is_for_import: bool) -> Surroundings:
    meant = IMPORT_ERRORS if is_for_import and caught & _ANY_ERROR else frozenset()
    return around._replace(caught=around.caught | caught | meant)


def _does_without_import(body: list[ast.stmt], handler: ast.ExceptHandler) -> bool:
    """Whether a handler carries on without what the `try` imports, or puts another in its place."""
    if not (tried := imported_names(walk(body))):
        return False
    instead = imported_names(walk(handler.body))
    if tried.keys() & {*instead, *otherwise_bound(walk(handler.body))}:
        return True
    if instead.keys() - _REPORTERS and not handler.name:
        return True
    answers_whether = any(isinstance(statement, ast.Return) for statement in body)
    return only_imports(body) and (answers_whether or not _gives_up(handler.body))


def _gives_up(block: list[ast.stmt]) -> bool:
    """A bare `return`, or one of `None` or `False`, only says that the module is not there."""
    match block[-1]:
        case ast.Return(None | ast.Constant(None | False)):
            return False
    return _leaves(block)


def _conditions(node: ast.AST) -> list[ast.expr]:
    if isinstance(node, ast.If | ast.IfExp):
        return [node.test]
    return node.values[:-1] if isinstance(node, ast.BoolOp) else []


def _asks_how_it_is_run(node: ast.AST) -> bool:
    match node:
        case ast.Name("TYPE_CHECKING" | "__name__") | ast.Attribute(attr="TYPE_CHECKING"):
            return True
    return False
