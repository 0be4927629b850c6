"""What a Python file takes from other modules, and what it offers them. Nothing is run."""

import ast
import re
import warnings
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from reconciler.model.code import bindings

_FROM, _IMPORT = re.compile(rb"from[ \t]+(\.|\w+)"), re.compile(rb"import[ \t]+([\w., \t]+)")
_STATEMENT = re.compile(rb"\n[ \t]*((?:from[ \t]+[\w.]+[ \t]+)?import\b[ \t]*(?:\([^)]*\)|.*))")
# With any of these, a module may get names or submodules that its text does not show.
_DYNAMIC = re.compile(
    rb"\b(?:globals|locals|vars|exec|setattr)\(|\bsys\.modules\b|__path__|__dict__|global_enum"
)
_GUARDS = (ast.Try, ast.TryStar, ast.If, ast.IfExp, ast.BoolOp, ast.Match)


class Use(NamedTuple):
    """An import, or an attribute that is read from an imported name."""

    level: int  # the number of dots before a relative import
    path: tuple[str, ...]  # `from a.b import c` is (a, b, c)
    modules: int  # how many parts of the path have to be modules
    is_import: bool = True
    line: int = 1
    column: int = 1


def imported_words(source: bytes) -> set[str]:
    """Each word that may be the first of an import, and "." for a relative one. It is quick."""
    if b"import" not in source:
        return set()
    listed = (item for items in _IMPORT.findall(source) for item in items.split(b","))
    firsts = (word for item in listed for word in item.replace(b".", b" ").split()[:1])
    return {word.decode() for word in (*_FROM.findall(source), *firsts)}


def possible_uses(source: bytes) -> list[Use]:
    """The uses, along with some that are guarded or merely quoted, without parsing the file."""
    statements = _parse(b"\n".join(_STATEMENT.findall(b"\n" + source)))
    if statements is None:
        return certain_uses(source)
    imports = list(_imports(statements.body))
    attributes = {
        _attribute(use, tuple(chain.decode().split(".")[1:]))
        for name, use, _ in imports
        for chain in re.findall(re.escape(name).encode() + rb"((?:\.\w+)+)", source)
    }
    return [*(use for _, _, use in imports), *attributes]


def certain_uses(source: bytes) -> list[Use]:
    """The uses that no `try`, `if` or `suppress` guards."""
    if (tree := _parse(source)) is None:
        return []
    unguarded = list(_unguarded(tree))
    imports = list(_imports(unguarded))
    meanings = {name: use for name, use, _ in imports}
    # A name that is also bound in another way may mean something else where it is read.
    rebound = {name for name, use, _ in _imports(ast.walk(tree)) if meanings.get(name) != use}
    rebound.update(_otherwise_bound(tree))
    uses = [use for _, _, use in imports]
    for node in unguarded:
        if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Load):
            name, *chain = _dotted(node)
            if name in meanings and name not in rebound:
                use = _attribute(meanings[name], tuple(chain))
                uses.append(use._replace(line=node.lineno, column=node.col_offset + 1))
    return uses


def offered_names(source: bytes) -> frozenset[str] | None:
    """The names that a module has once it is imported, or None if only running it would tell."""
    if _DYNAMIC.search(source) or (tree := _parse(source)) is None:
        return None
    names = {name.partition(".")[0] for name, _ in bindings(tree.body)}
    if b"global" in source:
        names.update(
            n for node in ast.walk(tree) if isinstance(node, ast.Global) for n in node.names
        )
    return None if names & {"*", "__getattr__"} else frozenset(names)


def _parse(source: bytes) -> ast.Module | None:
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(source)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


def _imports(nodes: Iterable[ast.AST]) -> Iterator[tuple[str, Use, Use]]:
    """For each import: the name that it binds, what that name means, and the import itself."""
    for node in nodes:
        if not isinstance(node, ast.Import | ast.ImportFrom):
            continue
        for alias in node.names:
            if isinstance(node, ast.Import):
                path = tuple(alias.name.split("."))
                use = Use(0, path, len(path))
                meaning = use if alias.asname else Use(0, path[:1], 1)
            else:
                module = tuple(node.module.split(".")) if node.module else ()
                use = meaning = Use(node.level, (*module, alias.name), len(module))
            placed = use._replace(line=alias.lineno, column=alias.col_offset + 1)
            yield alias.asname or alias.name.partition(".")[0], meaning, placed


def _attribute(meaning: Use, chain: tuple[str, ...]) -> Use:
    return meaning._replace(path=(*meaning.path, *chain), is_import=False)


def _dotted(node: ast.expr) -> list[str]:
    """`a.b.c` as its parts. The first is empty unless it is a plain name."""
    parts = []
    while isinstance(node, ast.Attribute):
        parts.append(node.attr)
        node = node.value
    return [node.id if isinstance(node, ast.Name) else "", *reversed(parts)]


def _unguarded(tree: ast.Module) -> Iterator[ast.AST]:
    pending: list[ast.AST] = [tree]
    while pending:
        node = pending.pop()
        if not isinstance(node, _GUARDS) and not _suppresses(node):
            yield node
            for field, value in reversed(list(ast.iter_fields(node))):
                if field not in ("annotation", "returns"):  # those may never be evaluated
                    children = value if isinstance(value, list) else [value]
                    pending += [child for child in children[::-1] if isinstance(child, ast.AST)]


def _suppresses(node: ast.AST) -> bool:
    items = (item.context_expr for item in node.items) if isinstance(node, ast.With) else ()
    return any(isinstance(i, ast.Call) and "suppress" in _dotted(i.func) for i in items)


def _otherwise_bound(tree: ast.Module) -> Iterator[str]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load):
            yield node.id
        elif isinstance(node, ast.arg):
            yield node.arg
        elif not isinstance(node, ast.alias) and isinstance(name := getattr(node, "name", 0), str):
            yield name  # of a def, a class, an exception or a pattern
