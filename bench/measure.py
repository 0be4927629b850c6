"""The time and peak memory of whole processes."""

import os
import statistics
import subprocess
import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

WOWBITS = Path(sys.executable).with_name("wowbits")
# A child starts with its parent's peak memory, so a small process stands in between.
_STOPWATCH = """
import os, sys, time
quiet = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
start = time.perf_counter()
child = os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ, file_actions=quiet)
_, status, usage = os.wait4(child, 0)
print(time.perf_counter() - start, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10))
sys.exit(os.waitstatus_to_exitcode(status))
"""


class Cost(NamedTuple):
    seconds: float
    mebibytes: float

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s, {self.mebibytes:.0f} MiB"


def measure(*command: object, status: int = 0, **variables: object) -> Cost:
    """Run the command once. It has to exit with `status`."""
    done = subprocess.run(
        [sys.executable, "-S", "-c", _STOPWATCH, *map(str, command)],
        env=os.environ | {name: str(value) for name, value in variables.items()},
        capture_output=True,
        text=True,
    )
    if done.returncode != status:
        sys.exit(f"{command[:2]} exited with {done.returncode}:\n{done.stderr[-2000:]}")
    return Cost(*map(float, done.stdout.split()))


def median(run: Callable[[], Cost], times: int) -> Cost:
    return middle([run() for _ in range(times)])


def middle(costs: Iterable[Cost]) -> Cost:
    return Cost(*map(statistics.median, zip(*costs, strict=True)))


def plan(root: Path, url: str, *, changes: bool = False) -> Cost:
    command = (WOWBITS, "plan", root, "--db", url, "--detailed-exitcode")
    return measure(*command, status=2 if changes else 0)


def apply(root: Path, url: str) -> Cost:
    command = (WOWBITS, "apply", root, "--db", url, "--auto-approve", "--detailed-exitcode")
    return measure(*command, status=2)
