"""What a function's requirements ask for, as far as it decides which packages are installed."""

import re
from collections.abc import Mapping
from pathlib import Path
from posixpath import dirname, join, normpath
from typing import NamedTuple

from reconciler.model.digests import digest
from reconciler.model.kinds.function import REQUIREMENTS
from reconciler.runtime.functions.weni import TOOLKIT

_COMMENT = re.compile(r"(^|\s)#.*")
_NAMES_TOOLKIT = re.compile(r"weni[-_.]+agents[-_.]+toolkit(?![\w.])", re.IGNORECASE)
_INCLUDE = re.compile(r"(?:-r|-c|--requirement|--constraint)[\s=]*(.+)")
_MAY_NAME_A_FILE = re.compile(r"^[-.]|[/@]|\.(whl|zip|gz)\b")
_WORD = re.compile(r"(?:^-[ef]|file:)?([^\s=@;\[]+)")


class Requirements(NamedTuple):
    arguments: list[str]  # for `uv pip install`
    lines: list[str]  # sorted, with those of included files, and without comments
    local: dict[str, str]  # the digests of the function's own files that the lines point at
    may_name_a_file: bool

    @property
    def digest(self) -> str:
        """It stays the same when only the function's code or a comment changes."""
        return digest([self.lines, self.local])


def read_requirements(source: Path, files: Mapping[str, str], *, toolkit: bool) -> Requirements:
    """`files` are the digests of the function that is unpacked at `source`."""
    lines, read = [], [REQUIREMENTS] if REQUIREMENTS in files else []
    for path in read:
        for raw in (source / path).read_text("utf-8-sig", errors="replace").splitlines():
            if line := _COMMENT.sub("", raw).strip():
                lines.append(line)
                if include := _INCLUDE.fullmatch(line):
                    included = normpath(join(dirname(path), include[1]))
                    read += [included] if included in files and included not in read else []
    arguments = ["--requirements", str(source / REQUIREMENTS)] if lines else []
    if toolkit and not any(map(_NAMES_TOOLKIT.search, lines)):
        lines.append(TOOLKIT)
        arguments.append(TOOLKIT)
    pointing = [line for line in lines if _MAY_NAME_A_FILE.search(line)]
    named = {normpath(word) for line in pointing for word in (line, *_WORD.findall(line))}
    local = {
        path: content
        for path, content in files.items()
        if path not in read and any(n in (".", path) or path.startswith(f"{n}/") for n in named)
    }
    return Requirements(arguments, sorted(lines), local, bool(pointing))
