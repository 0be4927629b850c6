"""Outlines of Python files, made once each, and on several cores when there are many.

A plan needs the outline of a new file twice: to check it, and to show its signature.
"""

import marshal
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from subprocess import DEVNULL, PIPE, Popen

from reconciler.model import code
from reconciler.model.code import Outline
from reconciler.model.digests import content_digest

PythonFile = tuple[bytes, str | None]  # its source, and its entry point if it should have one

_MOST_REMEMBERED = 50_000
_FILES_FOR_A_HELPER = 150  # fewer are done in less time than it takes to start one
_MOST_HELPERS = 8

_remembered: dict[tuple[str, str | None], Outline] = {}


def remembered_outline(source: bytes, entry: str | None = None) -> Outline:
    key = (content_digest(source), entry)
    if key not in _remembered and len(_remembered) >= _MOST_REMEMBERED:
        _remembered.clear()
    if (found := _remembered.get(key)) is None:
        found = _remembered[key] = code.outline(source, entry)
    return found


@contextmanager
def outlining(files: Sequence[PythonFile]) -> Iterator[None]:
    """Helper processes outline the files while the block runs, for `remembered_outline` to find.

    This only saves time: a file that no helper has answered for is outlined when it is asked for.
    """
    files = [file for file in files if (content_digest(file[0]), file[1]) not in _remembered]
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
                helper.stdin.write(marshal.dumps(share))
        yield
        if shares and len(_remembered) + len(files) > _MOST_REMEMBERED:
            _remembered.clear()
        for helper, share in zip(helpers, shares, strict=True):
            assert helper.stdout
            answer = helper.stdout.read()
            if helper.wait() == 0:
                for (source, entry), found in zip(share, marshal.loads(answer), strict=True):
                    _remembered[content_digest(source), entry] = Outline(*found)
