"""Whether the code around a `try` can do without what the `try` imports."""

import ast
import sys
from collections.abc import Iterator

from reconciler.model.probes import IMPORT_ERRORS, only_imports
from reconciler.model.syntax import DEF, imported_names, leaves, otherwise_bound, walk, words

_REPORTERS = {"traceback", "logging", "sys", "warnings"}  # a handler imports these to report
_PLAIN = ast.Expr | ast.Assign | ast.AnnAssign | ast.AugAssign | ast.Return

Try = ast.Try | ast.TryStar


def is_for_import(body: list[ast.stmt], handler: ast.ExceptHandler) -> bool:
    """Whether a handler is there for what the `try` imports, or puts another in its place."""
    if not (tried := imported_names(walk(body))):
        return False
    if tried.keys() & _bound(handler.body):
        return True
    instead = imported_names(walk(handler.body)).keys() - _REPORTERS
    if instead and not handler.name:
        does_the_same = not words(body).isdisjoint(words(handler.body))
        if instead - sys.stdlib_module_names or does_the_same or not _gives_up(handler.body):
            return True
    match body[-1]:
        case ast.Return(None | ast.Constant() | ast.Name()):  # it says whether the import works
            return only_imports(body)
        case ast.Return(ast.Attribute()) if not handler.name:  # a setting that has a default
            return only_imports(body)
    return only_imports(body) and not _gives_up(handler.body)


def raises_again(node: Try) -> bool:
    """Whether all that becomes of an `ImportError` is another exception."""
    for handler in node.handlers:
        if handler.type and words([handler.type]) & IMPORT_ERRORS:
            *before, last = handler.body
            return isinstance(last, ast.Raise) and not any(map(_may_jump, before))
    return False


def carries_on(node: Try, handler: ast.ExceptHandler, scope: ast.AST) -> bool:
    """Whether the `def` goes on to a result that is more than the error."""
    if leaves(handler.body):
        return False
    if leaves(node.body) and isinstance(scope, DEF) and scope.body[-1] is node:
        return False
    kept = (each for each in walk(handler.body) if isinstance(each, ast.Assign | ast.Return))
    return handler.name not in words(kept)


def leaves_unbound(node: Try, handler: ast.ExceptHandler, scope: ast.AST) -> bool:
    """Whether the code after the handler is sure to read a name that only the `try` binds."""
    if _may_jump(handler):
        return False
    inside = set(walk(node.body))
    others = [each for each in ast.walk(scope) if each not in inside]
    declared = (n for each in others if isinstance(each, ast.Global) for n in each.names)
    missing = _bound(node.body) - {*imported_names(others), *otherwise_bound(others), *declared}
    for statement in _following(node, scope):
        if not missing.isdisjoint(_surely_read(statement)):
            return True
        if _may_jump(statement):
            break
    return False


def _may_jump(node: ast.AST) -> bool:
    jumps = ast.Return | ast.Raise | ast.Continue | ast.Break
    return any(isinstance(each, jumps) for each in ast.walk(node))


def _following(node: Try, scope: ast.AST) -> list[ast.stmt]:
    for _, block in (field for parent in ast.walk(scope) for field in ast.iter_fields(parent)):
        if isinstance(block, list) and node in block:
            return block[block.index(node) + 1 :]
    return []


def _surely_read(statement: ast.stmt) -> Iterator[str]:
    pending: list[ast.AST] = [statement]
    for node in pending:
        match node:
            case ast.Name(name, ast.Load()):
                yield name
            case ast.If(first) | ast.IfExp(first) | ast.BoolOp(_, [first, *_]) | ast.For(_, first):
                pending.append(first)
            case ast.With(items, body):
                pending += [*items, *(() if "suppress" in words(items) else body[:1])]
            case ast.ListComp() | ast.SetComp() | ast.DictComp() | ast.GeneratorExp():
                pending.append(node.generators[0].iter)
            case ast.Lambda():
                pass
            case _ if isinstance(node, _PLAIN) or not isinstance(node, ast.stmt):
                pending += ast.iter_child_nodes(node)


def _bound(block: list[ast.stmt]) -> set[str]:
    return {*imported_names(walk(block)), *otherwise_bound(walk(block))}


def _gives_up(block: list[ast.stmt]) -> bool:
    """A bare `return`, or one of `None` or `False`, only says that the module is not there."""
    match block[-1]:
        case ast.Return(None | ast.Constant(None | False)):
            return False
    return leaves(block)
