"""Whether a branch ends a tool's call without the work that it was called for."""

import ast
import re
from collections.abc import Iterator, Sequence
from functools import cache

from reconciler.model.syntax import DEF, last_name, parse, walk, words

_EXITS = {"exit", "_exit", "quit"}
_SUCCESS = re.compile(r"'error': None|'(ok|success)': True|'status': '(ok|success)'")
_FAILURE = re.compile(r"error|fail|missing|not (set|configured)", re.IGNORECASE)


def answering_functions(sources: Sequence[bytes], entry: str) -> frozenset[str]:
    """The entry point's name, and those of the functions whose result it returns as its own."""
    names = [entry]
    for name in names:
        found = {other for source in sources for other in _delegates(source).get(name, ())}
        names += found.difference(names)
    return frozenset(names)


@cache
def _delegates(source: bytes) -> dict[str, set[str]]:
    found: dict[str, set[str]] = {}
    tree = parse(source)
    for node in ast.walk(tree) if tree else ():
        if isinstance(node, DEF):
            found.setdefault(node.name, set()).update(_last_calls(node.body))
        elif isinstance(node, ast.ClassDef):
            found.setdefault(node.name, set()).add("execute")  # which answers for a Weni class
    return found


def _last_calls(block: list[ast.stmt]) -> Iterator[str]:
    """The calls whose result the block returns, and any that is the only argument of one."""
    match block:
        case [*_, ast.Try(body=body) | ast.With(body=body) | ast.AsyncWith(body=body)]:
            yield from _last_calls(body)
        case [*_, ast.If(body=body, orelse=[_, *_] as orelse)]:
            yield from (*_last_calls(body), *_last_calls(orelse))
    kept = (each for each in block if isinstance(each, ast.Assign))
    assigned = {last_name(each.targets[0]): each.value for each in kept}
    for statement in block:
        match statement:
            case ast.Return(value):
                yield from _calls_in(value, dict(assigned))
            case ast.If(test, [ast.Return(ast.Name() as value)]):
                if _FAILURE.search(ast.unparse(test)):  # it passes an error on
                    yield from _calls_in(value, dict(assigned))


def _calls_in(value: ast.expr | None, assigned: dict[str, ast.expr]) -> Iterator[str]:
    while value:
        match value:
            case ast.Await(value=value):
                pass
            case ast.Name(id=name):
                value = assigned.pop(name, None)
            case ast.Call(func=called, args=arguments, keywords=keywords):
                yield last_name(called)
                given = [*arguments, *(keyword.value for keyword in keywords)]
                value = given[0] if len(given) == 1 else None
            case _:
                return


def raises(block: list[ast.stmt]) -> bool:
    for statement in block:
        match statement:
            case ast.Raise():
                return True
            case ast.Expr(value=ast.Call(func=called)) if last_name(called) in _EXITS:
                return True
    return False


def returns_no_result(block: list[ast.stmt], function: DEF, cause: set[str]) -> bool:
    """Whether a block returns without using the function's arguments or what it has worked out.

    What it returns may say otherwise, for example by naming the `cause`.
    """
    returned = next((statement for statement in block if isinstance(statement, ast.Return)), None)
    if not returned or _SUCCESS.search(ast.unparse(returned)):
        return False
    said = " ".join(_said_in(returned))
    if _FAILURE.search(said) or cause & {*words([returned]), *re.findall(r"\w+", said)}:
        return True
    at_hand = _bound_in([function]) - _bound_in(block) - {"self"}
    calls = (node for node in ast.walk(returned) if isinstance(node, ast.Call))
    used = {node.id for node in walk(block) if isinstance(node, ast.Name)}
    return at_hand.isdisjoint(used) and all(call.args or call.keywords for call in calls)


def _said_in(returned: ast.Return) -> Iterator[str]:
    """Its texts, calls and keywords. A key such as "failed" may well label a part of a result."""
    nodes = list(ast.walk(returned))
    keys = {key for node in nodes if isinstance(node, ast.Dict) for key in node.keys}
    for node in nodes:
        match node:
            case ast.Constant(value=str(text)) if node not in keys or text.startswith("error"):
                yield text
            case ast.Call(func=called, keywords=keywords):
                yield from (last_name(called), *(keyword.arg or "" for keyword in keywords))


def _bound_in(trees: Sequence[ast.AST]) -> set[str]:
    nodes = list(walk(trees))
    stored = {n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)}
    return stored | {node.arg for node in nodes if isinstance(node, ast.arg)}
