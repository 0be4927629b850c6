"""What a Python file may import, told quickly from its text.

Each answer may hold too much, such as an import that is quoted, but leaves nothing out.
"""

import re
from collections.abc import Iterator
from functools import lru_cache

from reconciler.model.imports import Use, imports_among
from reconciler.model.syntax import parse

_GAP, _PATH = rb"(?:[ \t\f]|\\\n)", rb"[\w.\x80-\xff]++"
_ITEM = rb"%s(?:%s++as%s++%s)?%s*+" % (_PATH, _GAP, _GAP, _PATH, _GAP)
_NAMES = rb"\((?:[^)#]|#.*+)*+\)|\*|%s(?:,%s*+%s)*+(?![^\n;#])" % (_ITEM, _GAP, _ITEM)
_IMPORT = re.compile(rb"import\b%s*+(?:%s)" % (_GAP, _NAMES))
_BEFORE_IMPORT = re.compile(rb"(?m)(?:^|[;:])%s*+((?:from\b(?:%s|%s)++)?)\Z" % (_GAP, _GAP, _PATH))
_WITH_IMPORT = re.compile(rb"(?m)^.*?import[ \t]*(?:\([^)]*\)|(?:.*\\\r?\n)*.*)")
_ALL = re.compile(rb"\b__all__\b[^=\n]*=\s*[\[(]([^\])]*)")


def imported_words(source: bytes) -> set[str]:
    """Each word that may be the first of an import, and "." for a relative one."""
    return {"." if use.level else use.path[0] for _, _, use in _possible_imports(source)}


def possible_uses(source: bytes) -> list[Use]:
    """The uses, along with some that are guarded or merely quoted, without parsing the file."""
    imports = _possible_imports(source)
    attributes = {
        meaning.attribute(re.findall(r"\w+", chain.decode(errors="replace")))
        for name, meaning, _ in imports
        for chain in _attributes_of(name).findall(source)
    }
    return [*(use for _, _, use in imports), *attributes]


def words_of_imports(source: bytes) -> set[str]:
    """Every word on the lines that import something, be the import guarded or computed."""
    lines = b"\n".join(_WITH_IMPORT.findall(source))
    return set(re.findall(r"\w+", lines.decode(errors="replace")))


def may_import_all(source: bytes, package: str) -> bool:
    """Whether it could have `from package import *`, for a package with this last name."""
    return bool(re.search(rb"(\b%s|\.)[ \t]+import[ \t]*\*" % re.escape(package.encode()), source))


def starred_names(source: bytes) -> list[str]:
    """The names in `__all__`. A package's modules that are among them are imported by `*`."""
    listed = re.sub(rb"#.*", b"", b"\n".join(_ALL.findall(source)))
    return [name.decode() for name in re.findall(rb"\w+", listed)]


def _possible_imports(source: bytes) -> list[tuple[str, Use, Use]]:
    return [found for statement in _statements(source) for found in _imports_in(statement)]


def _statements(source: bytes) -> Iterator[bytes]:
    """An import begins a line, or follows a colon or a semicolon. A backslash continues it."""
    position = 0
    while found := _IMPORT.search(source, position):
        start = source.rfind(b"\n", 0, found.start()) + 1
        while source.endswith(b"\\\n", 0, start):
            start = source.rfind(b"\n", 0, start - 1) + 1
        if before := _BEFORE_IMPORT.search(source, start, found.start()):
            yield before[1] + found[0]
        position = found.start() + 1  # a bracket in prose may reach past a real import


@lru_cache(maxsize=4096)  # many files have the very same imports
def _imports_in(statement: bytes) -> tuple[tuple[str, Use, Use], ...]:
    tree = parse(statement.decode(errors="ignore").encode())
    return tuple(imports_among(tree.body)) if tree else ()


@lru_cache(maxsize=4096)
def _attributes_of(name: str) -> re.Pattern[bytes]:
    word = re.escape(name).encode()
    return re.compile(rb"%s(?<!\w%s)((?:[\s\\]*+\.[\w\x80-\xff]+)+)" % (word, word))
