"""Small questions about a Python syntax tree, which the checks of code have in common."""

import ast
import warnings
from collections.abc import Iterable, Iterator

DEF = ast.FunctionDef | ast.AsyncFunctionDef
IMPORT = ast.Import | ast.ImportFrom


def parse(source: bytes) -> ast.Module | None:
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(source)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


def dotted(node: ast.expr) -> list[str]:
    """`a.b.c` as its parts. The first is empty unless it is a plain name."""
    parts = []
    while isinstance(node, ast.Attribute):
        parts.append(node.attr)
        node = node.value
    return [node.id if isinstance(node, ast.Name) else "", *reversed(parts)]


def last_name(node: ast.AST) -> str:
    """`environ` for both `environ` and `os.environ`."""
    return dotted(node)[-1] if isinstance(node, ast.expr) else ""


def parents_in(tree: ast.Module) -> dict[ast.AST, ast.AST]:
    return {child: node for node in ast.walk(tree) for child in ast.iter_child_nodes(node)}


def walk(trees: Iterable[ast.AST]) -> Iterator[ast.AST]:
    return (node for tree in trees for node in ast.walk(tree))


def outside_defs(tree: ast.Module) -> Iterator[ast.AST]:
    """The nodes that lie in no `def`, and the outermost `def`s themselves."""
    pending: list[ast.AST] = [tree]
    for node in pending:
        yield node
        if not isinstance(node, DEF):
            pending += ast.iter_child_nodes(node)


def leaves(block: list[ast.stmt]) -> bool:
    return any(isinstance(statement, ast.Return | ast.Raise) for statement in block)


def words(trees: Iterable[ast.AST]) -> set[str]:
    """The names and attributes that are mentioned."""
    nodes = (node for node in walk(trees) if isinstance(node, ast.Name | ast.Attribute))
    return {node.id if isinstance(node, ast.Name) else node.attr for node in nodes}


def imported_names(nodes: Iterable[ast.AST]) -> dict[str, str]:
    """The names that imports bind, each with the last name of what it stands for."""
    found = {}
    for alias in (node for node in nodes if isinstance(node, ast.alias)):
        first, last = alias.name.partition(".")[0], alias.name.rpartition(".")[2]
        found[alias.asname or first] = last if alias.asname else first
    return found


def otherwise_bound(nodes: Iterable[ast.AST]) -> Iterator[str]:
    """The names that are bound by anything but an import."""
    for node in nodes:
        if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load):
            yield node.id
        elif isinstance(node, ast.arg):
            yield node.arg
        elif not isinstance(node, ast.alias) and isinstance(name := getattr(node, "name", 0), str):
            yield name  # of a def, a class, an exception or a pattern
