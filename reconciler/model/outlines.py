"""Outlines of Python files, made once each, and on several cores when there are many.

A plan needs the outline of a new file twice: to check it, and to show its signature.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from reconciler.model import code
from reconciler.model.code import Outline
from reconciler.model.helper_processes import helpers_for, in_helpers

_MOST_REMEMBERED = 50_000

_remembered: dict[tuple[str, str | None], Outline] = {}


class PythonFile(NamedTuple):
    digest: str
    source: bytes
    entry: str | None = None  # the name of its entry point, if it should have one

    def outline(self) -> Outline:
        key = self.digest, self.entry
        if (found := _remembered.get(key)) is None:
            if len(_remembered) >= _MOST_REMEMBERED:
                _remembered.clear()
            found = _remembered[key] = code.outline(self.source, self.entry)
        return found


@contextmanager
def outlining(files: Sequence[PythonFile]) -> Iterator[None]:
    """Helper processes outline the files while the block runs, for `PythonFile.outline` to find.

    This only saves time: a file that no helper has answered for is outlined when it is asked for.
    """
    files = [file for file in files if (file.digest, file.entry) not in _remembered]
    count = helpers_for(len(files))
    tasks = [(file.source, file.entry) for file in files]
    # One helper alone would only be waited for.
    with in_helpers(code.outline, tasks, count if count > 1 else 0) as answers:
        yield
        if count > 1 and len(_remembered) + len(files) > _MOST_REMEMBERED:
            _remembered.clear()
        for file, found in zip(files, answers, strict=False):
            _remembered[file.digest, file.entry] = Outline(*found)
