"""Under which conditions each part of a Python file runs, and which failures it is ready for."""

import ast
from collections.abc import Iterable, Iterator
from typing import NamedTuple

_IMPORT_ERRORS = {"ImportError", "ModuleNotFoundError"}
_ANY_ERROR = {"Exception", "BaseException"}
# A condition with one of these asks what exists, or how the file is being run.
_PROBES = {"hasattr", "getattr", "dir", "find_spec", "TYPE_CHECKING", "__name__"}


class Surroundings(NamedTuple):
    """What a node lies in."""

    within: str = ""  # the outermost `def`: "name", "Class.method", or for `__init__` its class
    in_class: str = ""
    is_conditional: bool = False
    follows_search: bool = False  # an earlier `if` leaves the `def` on what `find_spec` says
    caught: frozenset[str] = frozenset()  # the exceptions that are handled, by name
    inputs: frozenset[str] = frozenset()  # the arguments of the `def`, and what it makes of them

    @property
    def expects_no_module(self) -> bool:
        return not self.caught.isdisjoint(_IMPORT_ERRORS)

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


def surrounded(tree: ast.Module) -> Iterator[tuple[ast.AST, Surroundings]]:
    """The nodes in order, but for annotations and what a probe such as `hasattr` decides on."""
    pending: list[tuple[ast.AST, Surroundings]] = [(tree, Surroundings())]
    while pending:
        node, around = pending.pop()
        if _PROBES.isdisjoint(_words(_conditions(node))):
            yield node, around
            for field, value in reversed(list(ast.iter_fields(node))):
                values = value if isinstance(value, list) else [value]
                children = [child for child in values if isinstance(child, ast.AST)]
                if children and field not in ("annotation", "returns"):
                    pending += reversed(list(_in_turn(children, _inside(node, field, around))))


def _in_turn(nodes: list[ast.AST], around: Surroundings) -> Iterator[tuple[ast.AST, Surroundings]]:
    """In a `def`, what follows an `if` that returns or raises is conditional too.

    A check of the arguments is the exception, since a valid call is expected to get past it.
    """
    for node in nodes:
        yield node, around
        if not around.within:
            continue
        match node:
            case ast.Assign(value=value) | ast.AnnAssign(value=ast.expr() as value):
                if _reads_input(value, around):
                    targets = node.targets if isinstance(node, ast.Assign) else [node.target]
                    around = around._replace(inputs=around.inputs | _words(targets))
            case ast.If(test, body, orelse) if _leaves(body) or _leaves(orelse):
                if "find_spec" in _words([test]):
                    around = around._replace(is_conditional=True, follows_search=True)
                elif not _reads_input(test, around):
                    around = around._replace(is_conditional=True)


def _leaves(block: list[ast.stmt]) -> bool:
    return any(isinstance(statement, ast.Return | ast.Raise) for statement in block)


def _reads_input(value: ast.expr, around: Surroundings) -> bool:
    return not around.inputs.isdisjoint(_words([value]))


def _inside(node: ast.AST, field: str, around: Surroundings) -> Surroundings:
    match node, field:
        case ast.FunctionDef(name, arguments) | ast.AsyncFunctionDef(name, arguments), "body":
            if around.in_class:
                name = around.in_class if name.startswith("__") else f"{around.in_class}.{name}"
            inputs = {each.arg for each in ast.walk(arguments) if isinstance(each, ast.arg)}
            return around._replace(within=around.within or name, inputs=around.inputs | inputs)
        case ast.ClassDef(name=name), "body":
            return around._replace(in_class=name)
        case ast.Try(handlers=handlers) | ast.TryStar(handlers=handlers), "body":
            types = (handler.type or ast.Name("BaseException") for handler in handlers)
            return around._replace(caught=around.caught | _words(types))
        case ast.With(items=items), "body" if "suppress" in (words := _words(items)):
            return around._replace(caught=around.caught | words)
        case (ast.If() | ast.Match() | ast.Try() | ast.TryStar(), "body" | "orelse" | "cases"):
            return around._replace(is_conditional=True)
        case ast.ExceptHandler(type=handled), "body":  # the way out if something else is missing
            words = _words(filter(None, [handled]))
            return around._replace(is_conditional=True, caught=around.caught | words)
    return around


def _conditions(node: ast.AST) -> list[ast.expr]:
    if isinstance(node, ast.If | ast.IfExp):
        return [node.test]
    return node.values[:-1] if isinstance(node, ast.BoolOp) else []


def _words(trees: Iterable[ast.AST]) -> set[str]:
    """The names and attributes that are mentioned."""
    nodes = (n for tree in trees for n in ast.walk(tree) if isinstance(n, ast.Name | ast.Attribute))
    return {node.id if isinstance(node, ast.Name) else node.attr for node in nodes}
