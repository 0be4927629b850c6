"""Outlines of Python files, made once each, and on several cores when there are many.

A plan needs the outline of a new file twice: to check it, and to show its signature.
"""

import marshal
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from subprocess import DEVNULL, PIPE, Popen
from typing import NamedTuple

from reconciler.model import code
from reconciler.model.code import Outline

_MOST_REMEMBERED = 50_000
_FILES_FOR_A_HELPER = 150  # fewer are done in less time than it takes to start the process
_MOST_HELPERS = 8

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
    count = min(len(files) // _FILES_FOR_A_HELPER, os.cpu_count() or 1, _MOST_HELPERS)
    shares = [files[first::count] for first in range(count)] if count > 1 else []
    # With -P and -S, a helper can import nothing from the project or from installed packages.
    command = [sys.executable, "-P", "-S", code.__file__]
    with ExitStack() as stack:
        helpers = [
            stack.enter_context(Popen(command, stdin=PIPE, stdout=PIPE, stderr=DEVNULL))
            for _ in shares
        ]
        for helper, share in zip(helpers, shares, strict=True):
            assert helper.stdin
            with suppress(BrokenPipeError), helper.stdin:
                helper.stdin.write(marshal.dumps([(file.source, file.entry) for file in share]))
        yield
        if shares and len(_remembered) + len(files) > _MOST_REMEMBERED:
            _remembered.clear()
        for helper, share in zip(helpers, shares, strict=True):
            assert helper.stdout
            answer = helper.stdout.read()
            if helper.wait() == 0:
                for file, found in zip(share, marshal.loads(answer), strict=True):
                    _remembered[file.digest, file.entry] = Outline(*found)
