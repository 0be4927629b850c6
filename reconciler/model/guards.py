"""Under which conditions each part of a Python file runs, and which failures it is ready for."""

import ast
import sys
from collections.abc import Iterator
from importlib.util import find_spec
from typing import NamedTuple

from reconciler.model.handlers import Try, carries_on, is_for_import, leaves_unbound, raises_again
from reconciler.model.probes import IMPORT_ERRORS, Flags, Probes, only_imports
from reconciler.model.settings import SELF, Definitions, Evaluation
from reconciler.model.syntax import IMPORT, leaves, walk, words

_ANY_ERROR = {"Exception", "BaseException"}


class Surroundings(NamedTuple):
    """What a node lies in."""

    within: str = ""  # the outermost `def`: "name", "Class.method", or for `__init__` its class
    in_class: str = ""
    is_conditional: bool = False
    skips_calls: bool = False  # a first call is not expected to get here
    is_chosen: bool = False  # it lies in a branch that the arguments of the `def` choose
    follows_condition: bool = False  # of whatever kind, around it or before it
    follows_check: bool = False  # an earlier `if` leaves the `def` on a setting or the like
    follows_opt_out: bool = False  # that `if` returns, and may do so for as long as nothing is set
    follows_imports: tuple[str, ...] = ()  # the `def` is left if one of these statements fails
    follows_search: bool = False  # whether it runs depends on what is installed
    probed: frozenset[str] = frozenset()  # the modules that a condition around it looks into
    caught: frozenset[str] = frozenset()  # the exceptions that are handled, by name
    inputs: frozenset[str] = frozenset()  # the arguments of the `def`, and what it makes of them
    scope: ast.AST | None = None  # the innermost `def`

    @property
    def part(self) -> str:
        """The `def`, or the part of it that has a name of its own."""
        return rest_of(self.within) if self.follows_opt_out else self.within

    @property
    def caller(self) -> str | None:
        """The part that a call from here belongs to, unless it may be skipped or fail unseen."""
        if self.skips_calls or self.follows_search or self.guards_imports:
            return None
        return rest_of(self.within) if self.is_chosen else self.part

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


def rest_of(name: str) -> str:
    """The name for what follows a return on a missing setting, or what the arguments choose.

    A helper may do without that part. An entry point exists for it.
    """
    return f"{name}, continued"


def surrounded(tree: ast.Module, flags: Flags) -> Iterator[Placed]:
    """The nodes in order, but for annotations and code for a script or a type checker."""
    probes, definitions = Probes(tree, flags), Definitions(tree, flags.changed)
    pending: list[Placed] = [(tree, Surroundings())]
    while pending:
        node, around = pending.pop()
        conditions = _conditions(node)
        if any(map(_asks_how_it_is_run, walk(conditions))):
            continue
        yield node, around
        decided = around._replace(follows_condition=True) if conditions else around
        if any(map(probes.asks_what_exists, conditions)):
            probed = around.probed | probes.probed_modules(conditions)
            decided = around._replace(follows_search=True, probed=probed)
        for field, value in reversed(list(ast.iter_fields(node))):
            values = value if isinstance(value, list) else [value]
            children = [child for child in values if isinstance(child, ast.AST)]
            if children and field not in ("annotation", "returns"):
                inside = _inside(node, field, around if field == "test" else decided, definitions)
                pending += reversed(list(_in_turn(children, inside, probes, definitions)))


def _in_turn(
    nodes: list[ast.AST], around: Surroundings, probes: Probes, definitions: Definitions
) -> Iterator[Placed]:
    """In a `def`, an `if` or a handler that returns or raises bears on what follows it."""
    for node in nodes:
        yield node, around
        if isinstance(node, ast.If | ast.Assert):
            around = around._replace(follows_condition=True)
        if not around.within:
            continue
        match node:
            case ast.Assign(value=value) | ast.AnnAssign(value=ast.expr() as value):
                if _reads_input(value, around):
                    targets = node.targets if isinstance(node, ast.Assign) else [node.target]
                    around = around._replace(inputs=around.inputs | (words(targets) - SELF))
            case ast.If(_, body, orelse) if leaves(body) or leaves(orelse):
                around = _after_check(node, around, probes, definitions)
            case ast.Try(body, handlers) if any(leaves(handler.body) for handler in handlers):
                tried = tuple(ast.unparse(each) for each in body if _may_be_missing(each))
                inside = _inside(node, "body", around, definitions)
                if tried and (inside.expects_no_module or raises_again(node)):
                    tried = around.follows_imports + tried
                    around = around._replace(follows_check=True, follows_imports=tried)


def _may_be_missing(statement: ast.stmt) -> bool:
    if isinstance(statement, ast.Import):
        modules = (alias.name for alias in statement.names)
        return not all(name in sys.stdlib_module_names and find_spec(name) for name in modules)
    return isinstance(statement, IMPORT)


def _after_check(
    node: ast.If, around: Surroundings, probes: Probes, definitions: Definitions
) -> Surroundings:
    """A valid call is expected to get past a check of its arguments, and one that raises."""
    assert around.scope
    leaves_if, block = (True, node.body) if leaves(node.body) else (False, node.orelse)
    unset = Evaluation(node.test, around.scope, definitions, None)
    if unset.truth is (not leaves_if):  # a switch that is off, or a cache that is still empty
        return around if SELF & words([node.test]) else around._replace(follows_check=True)
    if probes.asks_what_exists(node.test):
        return around._replace(is_conditional=True, follows_search=True)
    if unset.truth is None and _reads_input(node.test, around):
        return around
    if unset.reads_collection or any(isinstance(statement, ast.Raise) for statement in block):
        return around._replace(follows_check=True)
    configured = Evaluation(node.test, around.scope, definitions, "a value")
    if unset.reads_mode or unset.truth is configured.truth is leaves_if:
        return around._replace(is_conditional=True, follows_search=True)  # a mode has to be chosen
    return around._replace(follows_check=True, follows_opt_out=True)


def _reads_input(value: ast.expr, around: Surroundings) -> bool:
    return not around.inputs.isdisjoint(words([value]))


def _inside(
    node: ast.AST, field: str, around: Surroundings, definitions: Definitions
) -> Surroundings:
    match node, field:
        case ast.FunctionDef(name, arguments) | ast.AsyncFunctionDef(name, arguments), "body":
            if around.in_class:
                name = around.in_class if name.startswith("__") else f"{around.in_class}.{name}"
            inputs = {each.arg for each in ast.walk(arguments) if isinstance(each, ast.arg)}
            around = around._replace(inputs=around.inputs | (inputs - SELF))
            return around._replace(within=around.within or name, scope=node)
        case ast.ClassDef(name=name), "body":
            return around._replace(in_class=name)
        case ast.Try() | ast.TryStar(), "body":
            assert isinstance(node, Try)
            if around.within and not around.caught and raises_again(node):
                # A helper guards an optional package like this. An entry point needs it.
                caught = words(handler.type for handler in node.handlers if handler.type)
                around = around._replace(skips_calls=around.skips_calls or around.is_chosen)
                return around._replace(
                    follows_opt_out=True, caught=frozenset(caught - IMPORT_ERRORS)
                )
            for handler in node.handlers:
                around = _handled_by(node, handler, around)
            return around
        case ast.With(items, body), "body" if "suppress" in (caught := words(items)):
            return _catching(around, caught, only_imports(body), goes_on=True)
        case ast.If(), "body" | "orelse":
            assert isinstance(node, ast.If)
            return _in_branch(node, field == "body", around, definitions)
        case ast.Match(subject), "cases":
            return _chosen_by(subject, around)
        case ast.Try() | ast.TryStar(), "orelse":
            return around._replace(is_conditional=True)
        case ast.ExceptHandler(type=handled), "body":  # the way out if something else is missing
            caught = words(filter(None, [handled]))
            around = around._replace(is_conditional=True, skips_calls=True)
            return around._replace(caught=around.caught | caught)
    return around


def _in_branch(
    node: ast.If, truth: bool, around: Surroundings, definitions: Definitions
) -> Surroundings:
    """A branch that fills the empty variable that it tests is sure to run at the first call."""
    if not around.scope:
        return _chosen_by(node.test, around)
    unset = Evaluation(node.test, around.scope, definitions, None)
    if unset.truth is not truth:
        return _chosen_by(node.test, around)
    block = node.body if truth else node.orelse
    targets = (target for each in block if isinstance(each, ast.Assign) for target in each.targets)
    if (words(targets) - SELF) & words([node.test]):
        if Evaluation(node.test, around.scope, definitions, "a value").truth is truth:
            return around._replace(follows_check=True)
    return around._replace(is_conditional=True)


def _chosen_by(condition: ast.expr, around: Surroundings) -> Surroundings:
    if _reads_input(condition, around):
        return around._replace(is_conditional=True, is_chosen=True)
    return around._replace(is_conditional=True, skips_calls=True)


def _handled_by(node: Try, handler: ast.ExceptHandler, around: Surroundings) -> Surroundings:
    caught, scope = words([handler.type or ast.Name("BaseException")]), around.scope
    if caught.isdisjoint(IMPORT_ERRORS | _ANY_ERROR):
        return around._replace(caught=around.caught | caught)
    if scope and leaves_unbound(node, handler, scope):
        return around._replace(caught=around.caught | (caught - IMPORT_ERRORS))
    goes_on = scope is not None and carries_on(node, handler, scope)
    return _catching(around, caught, is_for_import(node.body, handler), goes_on=goes_on)


def _catching(
    around: Surroundings, caught: set[str], for_import: bool, *, goes_on: bool
) -> Surroundings:
    """Code that goes on after any error can lack a module, but a renamed helper is still wrong."""
    if caught & _ANY_ERROR:
        caught = caught | IMPORT_ERRORS if for_import else caught
        if goes_on:
            around = around._replace(is_conditional=True, skips_calls=True)
    return around._replace(caught=around.caught | caught)


def _conditions(node: ast.AST) -> list[ast.expr]:
    if isinstance(node, ast.If | ast.IfExp):
        return [node.test]
    return node.values[:-1] if isinstance(node, ast.BoolOp) else []


def _asks_how_it_is_run(node: ast.AST) -> bool:
    match node:
        case ast.Name("TYPE_CHECKING" | "__name__") | ast.Attribute(attr="TYPE_CHECKING"):
            return True
    return False
