import os
import signal
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path


def interrupted(workspace, signal_name, point, *arguments):
    """Start the command as a process that sends itself the signal at the point."""
    script = Path(__file__).with_name("interrupted.py")
    return subprocess.Popen(
        [sys.executable, script, signal_name, str(point), *arguments, "--db", workspace.url],
        cwd=workspace.root,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )


@contextmanager
def paused(workspace, point, *arguments):
    """The command stands still at the point while the block runs, and then runs to its end."""
    process = interrupted(workspace, "STOP", point, *arguments)
    assert os.WIFSTOPPED(os.waitpid(process.pid, os.WUNTRACED)[1])
    try:
        yield process
    finally:
        process.send_signal(signal.SIGCONT)
        process.output, process.errors = process.communicate()
