"""The real command, which sends itself a signal at a step: `interrupted.py KILL 12 apply`.

A step is the moment before a statement. Some have names too: UPDATE (the first), COMMIT and END.
"""

import itertools
import os
import signal
import sys

import sqlalchemy as sa

from reconciler.cli.main import run

_, name, point, *arguments = sys.argv
steps = itertools.count(1)


def step(label):
    global point
    if point in (str(next(steps)), label):
        point = None
        os.kill(os.getpid(), signal.Signals[f"SIG{name}"])


sa.event.listen(sa.Engine, "before_cursor_execute", lambda *sent: step(sent[2].split()[0]))
sa.event.listen(sa.Engine, "commit", lambda *_: step("COMMIT"))
status = run(arguments)
step("END")
sys.exit(status)
