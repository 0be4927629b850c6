"""Spreads work over other cores. It only saves time: what a helper fails to do is left undone."""

import marshal
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from itertools import cycle
from subprocess import DEVNULL, PIPE, Popen
from typing import Any

Plain = tuple[Any, ...]  # of Python's built-in types alone

_TASKS_FOR_A_HELPER = 150  # fewer are done in less time than it takes to start the process
_MOST_HELPERS = 8
# It does all of its work before it writes any, as a pipe that nobody reads yet would hold it up.
_PROGRAM = """
import marshal, sys
paths, tasks = marshal.loads(sys.stdin.buffer.read())
sys.path += paths
import runpy
work = runpy.run_path(sys.argv[1])[sys.argv[2]]
for answer in [marshal.dumps(tuple(work(*task))) for task in tasks]:
    marshal.dump(answer, sys.stdout.buffer)
"""


def helpers_for(tasks: int, *, busy_cores: int = 0) -> int:
    """How many helpers are worth starting."""
    return min(tasks // _TASKS_FOR_A_HELPER, _cores() - busy_cores, _MOST_HELPERS)


def _cores() -> int:
    """Those that this process may run on, where the system can tell. macOS cannot."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


@contextmanager
def in_helpers(
    work: Callable[..., Plain], tasks: Sequence[Plain], count: int
) -> Iterator[Iterator[Plain]]:
    """Start `work(*task)` for each task at once, and give the answers in the tasks' order.

    The answers end early if a helper fails. The file of `work` must not import from `reconciler`.
    """
    # With -P and -S, a helper runs no start-up file and imports nothing from the current folder.
    program = [_PROGRAM, work.__code__.co_filename, work.__name__]
    command = [sys.executable, "-P", "-S", "-c", *program]
    with ExitStack() as stack:
        streams = []
        with suppress(OSError):  # as when the system allows no more processes
            for first in range(count):
                helper = stack.enter_context(
                    Popen(command, stdin=PIPE, stdout=PIPE, stderr=DEVNULL)
                )
                stack.callback(helper.kill)  # its answers may never be asked for
                assert helper.stdin
                with helper.stdin:
                    helper.stdin.write(marshal.dumps((sys.path, list(tasks[first::count]))))
                streams.append(helper.stdout)
        yield _answers(streams if len(streams) == count else [])


def _answers(streams: list[Any]) -> Iterator[Plain]:
    with suppress(EOFError):
        for stream in cycle(streams):
            yield marshal.loads(marshal.load(stream))
