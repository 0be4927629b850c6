"""What a Python file takes from other modules, and what it offers them. Nothing is run."""

import ast
import re
import warnings
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

from reconciler.model.code import bindings
from reconciler.model.guards import surrounded

SOMETIMES = "if"  # in place of the name of a `def`, which cannot be this

_FROM, _IMPORT = re.compile(rb"from[ \t]+(\.|\w+)"), re.compile(rb"import[ \t]+([\w., \t]+)")
_STATEMENT = re.compile(rb"\n[ \t]*((?:from[ \t]+[\w.]+[ \t]+)?import\b[ \t]*(?:\([^)]*\)|.*))")
_WITH_IMPORT = re.compile(rb"(?m)^.*?import[ \t]*(?:\([^)]*\)|(?:.*\\\r?\n)*.*)")
_ALL = re.compile(rb"\b__all__\b[^=\n]*=\s*[\[(]([^\])]*)")
# With any of these, a module may get names or submodules that its text does not show.
_DYNAMIC = re.compile(
    rb"\b(?:globals|locals|exec)\(|\bvars\(\)|\bsys\.modules\b|__path__|global_enum"
)


class Use(NamedTuple):
    """An import, or an attribute that is read from an imported name."""

    level: int  # the number of dots before a relative import
    path: tuple[str, ...]  # `from a.b import c` is (a, b, c)
    modules: int  # how many parts of the path have to be modules
    is_import: bool = True
    line: int = 1
    column: int = 1
    within: str = ""  # the `def` that has to be called for it to run, or SOMETIMES


def imported_words(source: bytes) -> set[str]:
    """Each word that may be the first of an import, and "." for a relative one. It is quick."""
    if b"import" not in source:
        return set()
    listed = (item for items in _IMPORT.findall(source) for item in items.split(b","))
    firsts = (word for item in listed for word in item.replace(b".", b" ").split()[:1])
    return {word.decode() for word in (*_FROM.findall(source), *firsts)}


def may_import(source: bytes, name: str) -> bool:
    """Whether any import, guarded or computed, could be of a module with this last name."""
    wanted = re.compile(rb"\b%s\b|import_module|__import__" % name.encode())
    return any(map(wanted.search, _WITH_IMPORT.findall(source)))


def may_import_all(source: bytes, package: str) -> bool:
    """Whether it could have `from package import *`, for a package with this last name."""
    return bool(re.search(rb"(\b%s|\.)[ \t]+import[ \t]*\*" % re.escape(package.encode()), source))


def starred_names(source: bytes) -> list[str]:
    """The names in `__all__`. A package's modules that are among them are imported by `*`."""
    listed = re.sub(rb"#.*", b"", b"\n".join(_ALL.findall(source)))
    return [name.decode() for name in re.findall(rb"\w+", listed)]


def possible_uses(source: bytes) -> list[Use]:
    """The uses, along with some that are guarded or merely quoted, without parsing the file."""
    imports = _imports_in(b"\n".join(_STATEMENT.findall(b"\n" + source)))
    if imports is None:
        return certain_uses(source)
    attributes = {
        _attribute(use, tuple(chain.decode().split(".")[1:]))
        for name, use, _ in imports
        for chain in re.findall(re.escape(name).encode() + rb"((?:\.\w+)+)", source)
    }
    return [*(use for _, _, use in imports), *attributes]


@lru_cache(maxsize=1024)  # many files begin with the very same imports
def _imports_in(statements: bytes) -> tuple[tuple[str, Use, Use], ...] | None:
    tree = _parse(statements)
    return tuple(_imports(tree.body)) if tree else None


def certain_uses(source: bytes) -> list[Use]:
    """The uses whose failure the code is not ready for."""
    if (tree := _parse(source)) is None:
        return []
    nodes = list(surrounded(tree))
    uses, meanings = [], {}
    for node, around in nodes:
        for name, meaning, use in () if around.guards_imports else _imports([node]):
            meanings[name] = meaning
            uses.append(use._replace(within=SOMETIMES if around.is_conditional else around.within))
    # A name that is also bound in another way may mean something else where it is read.
    rebound = {name for name, use, _ in _imports(ast.walk(tree)) if meanings.get(name) != use}
    rebound.update(_otherwise_bound(tree))
    probed = set(_probed(tree))
    for node, around in nodes:
        if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Load):
            name, *chain = _dotted(node)
            is_guarded = around.guards_attributes or not probed.isdisjoint(chain)
            if name in meanings and name not in rebound and not is_guarded:
                use = _attribute(meanings[name], tuple(chain))
                uses.append(use._replace(line=node.lineno, column=node.col_offset + 1))
    return uses


def calls(source: bytes) -> dict[str, set[str]]:
    """The names that each `def` may call, unless it is ready for an `ImportError` from them.

    Those of the code outside any `def` are under "". Every `def` that has an import is a key.
    """
    found: dict[str, set[str]] = defaultdict(set)
    if tree := _parse(source):
        meanings = {name: use.path for name, use, _ in _imports(ast.walk(tree))}
        for name, path in meanings.items():
            if name != path[-1]:  # other modules may take it from here under its new name
                found[name].add(path[-1])
        for node, around in surrounded(tree):
            mentioned = found[around.within]
            is_guarded = around.expects_no_module or around.follows_search
            if isinstance(node, ast.Name | ast.Attribute) and not is_guarded:
                name, *chain = _dotted(node)
                names = (*meanings[name], *chain) if name in meanings else [name]
                mentioned.update(names, (f".{method}" for method in chain))
    return found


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


def _probed(tree: ast.Module) -> Iterator[object]:
    """The attributes that the code asks about. An early return may then guard a later use."""
    for node in ast.walk(tree):
        match node:
            case ast.Call(ast.Name("hasattr"), [_, ast.Constant(name)]):
                yield name
            case ast.Call(ast.Name("getattr"), [_, ast.Constant(name), _]):
                yield name


def _otherwise_bound(tree: ast.Module) -> Iterator[str]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load):
            yield node.id
        elif isinstance(node, ast.arg):
            yield node.arg
        elif not isinstance(node, ast.alias) and isinstance(name := getattr(node, "name", 0), str):
            yield name  # of a def, a class, an exception or a pattern
