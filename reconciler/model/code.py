"""What the syntax tree says of a Python file. The code is compiled but never run.

Helper processes run this file on its own, so it imports nothing from `reconciler`.
"""

import ast
import sys
import warnings
from collections.abc import Iterator
from types import CodeType
from typing import NamedTuple

_WENI_METHODS = {"Tool": "execute", "Rule": "execute", "PreProcessor": "process"}


class Outline(NamedTuple):
    signature: str | None = None  # None if the entry point is not a `def` or a `class`
    is_class: bool = False
    problem: str | None = None
    line: int = 1
    column: int = 1


def outline(source: bytes, entry: str | None = None) -> Outline:
    """Check that the source is Python, and describe its entry point if it should have one."""
    try:
        with warnings.catch_warnings(action="ignore"):
            compiled = compile(source, "function", "exec", dont_inherit=True)
            body = _top_level(source, compiled) if entry else []
    except SyntaxError as error:
        python = f"Python {sys.version_info.major}.{sys.version_info.minor}"
        problem = f"does not parse as {python}: {error.msg}"
        return Outline(problem=problem, line=error.lineno or 1, column=error.offset or 1)
    except (ValueError, RecursionError, MemoryError) as error:
        return Outline(problem=f"does not parse: {error or 'it is nested too deeply'}")
    if entry is None:
        return Outline()
    names = dict(bindings(body))
    match node := names.get(entry):
        case ast.FunctionDef() | ast.AsyncFunctionDef():
            prefix = "async " if isinstance(node, ast.AsyncFunctionDef) else ""
            returns = f" -> {_text(node.returns)}" if node.returns else ""
            return Outline(f"{prefix}{entry}({_text(node.args)}){returns}")
        case ast.ClassDef():
            signature = f"class {entry}({', '.join(map(_text, node.bases))})"
            return Outline(signature, True, _class_problem(node, names), node.lineno)
        case None if "*" not in names:
            defined = [n for n, s in names.items() if isinstance(s, _DEFINITIONS)]
            found = f" (it defines {', '.join(defined[:5])})" if defined else ""
            return Outline(problem=f'does not define its entry point "{entry}"{found}')
    return Outline()


def _text(node: ast.AST) -> str:
    try:
        return ast.unparse(node)
    except (RecursionError, ValueError):  # it is too deep, or holds a number too long, to print
        return "..."


def _top_level(source: bytes, compiled: CodeType) -> list[ast.stmt]:
    """The module's statements. Function bodies, most of a tree's cost, are left out if they can be.

    The compiler has checked them already, and knows which lines they span.
    """
    lines = source.splitlines()
    for first, last, *_ in set(compiled.co_positions()):
        if first and last and last > first and lines[first - 1].startswith((b"def ", b"async ")):
            if lines[first - 1].endswith(b":"):
                lines[first:last] = [b" ...", *[b""] * (last - first - 1)]
    try:
        return ast.parse(b"\n".join(lines)).body
    except SyntaxError:  # that line was not the whole of a header
        return ast.parse(source).body


_DEFINITIONS = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef


def bindings(body: list[ast.stmt]) -> Iterator[tuple[str, ast.AST]]:
    """The names that importing a block binds, in order, looking inside `if`, `try` and `with`."""
    pending: list[ast.AST] = list(reversed(body))
    while pending:
        node = pending.pop()
        if isinstance(node, _DEFINITIONS):
            yield node.name, node
        elif isinstance(node, ast.alias):
            yield node.asname or node.name, node
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            yield node.id, node
        elif name := isinstance(node, ast.pattern) and _captured(node):
            yield name, node
            pending.extend(ast.iter_child_nodes(node))
        elif isinstance(node, ast.If) and _is_main_guard(node.test):
            pending.extend(reversed(node.orelse))
        else:
            pending.extend(reversed(list(ast.iter_child_nodes(node))))


def _captured(pattern: ast.pattern) -> str | None:
    return getattr(pattern, "name", None) or getattr(pattern, "rest", None)


def _is_main_guard(test: ast.expr) -> bool:
    match test:
        case ast.Compare(ast.Name("__name__"), [ast.Eq()], [ast.Constant("__main__")]):
            return True
    return False


def _class_problem(entry: ast.ClassDef, names: dict[str, ast.AST]) -> str | None:
    """What is plainly wrong with a Weni class. A base from another file may supply anything."""
    lineage, needed = [entry], None
    for member in lineage:
        for base in member.bases:
            name = _text(base).rpartition(".")[2]
            parent = names.get(name)
            if isinstance(parent, ast.ClassDef) and parent not in lineage:
                lineage.append(parent)
            elif name in _WENI_METHODS:
                needed = _WENI_METHODS[name]
            else:
                return None
    if needed is None:
        return f"has a class {entry.name} that does not inherit from Weni's Tool"
    methods = {name: node for member in reversed(lineage) for name, node in bindings(member.body)}
    if needed not in methods:
        return f"has a class {entry.name} with no {needed} method"
    if isinstance(methods[needed], ast.AsyncFunctionDef):
        return f"has an async {entry.name}.{needed}, which Weni's toolkit cannot call"
    return None
