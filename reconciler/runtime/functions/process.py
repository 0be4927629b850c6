"""Starting a worker process, and making sure that it ends."""

import asyncio
import os
import signal
import socket
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from tempfile import mkdtemp
from typing import NamedTuple

from reconciler.runtime.functions.wowbits_worker import LARGEST_MESSAGE

_EXIT_GRACE = 1.0  # seconds for a function's exit handlers

# The watchdog leads the worker's process group and waits for its input to close, which happens
# however wowbits ends. It is a separate process, so it works even if the function keeps the GIL.
_WATCHDOG = 'read -r _; rm -rf -- "$1"; kill -s KILL 0'

# The function's interpreter has no wowbits installed, so it imports the worker from this folder.
_BOOT = (
    "import sys; sys.path.append(sys.argv.pop()); from wowbits_worker.serve import serve; "
    "sys.path.pop(); serve(int(sys.argv.pop()))"
)


class Watchdog(NamedTuple):
    group: int
    folder: Path  # private and temporary


class Channel(NamedTuple):
    """A socket of its own carries the calls, so the function may print what it likes."""

    reader: asyncio.StreamReader
    writer: asyncio.StreamWriter
    process: asyncio.subprocess.Process


@asynccontextmanager
async def watched() -> AsyncIterator[Watchdog]:
    """A process group and a folder that end with the block, or with this process."""
    folder = Path(mkdtemp(prefix="wowbits-")).resolve()
    watchdog = await asyncio.create_subprocess_exec(
        *("/bin/sh", "-c", _WATCHDOG, "wowbits-watchdog", folder),
        stdin=asyncio.subprocess.PIPE,
        stderr=asyncio.subprocess.DEVNULL,
        env={"PATH": os.defpath},
        process_group=0,
    )
    try:
        yield Watchdog(watchdog.pid, folder)
    finally:
        await watchdog.communicate(b"\n")


@asynccontextmanager
async def spawned(
    python: Path, watchdog: Watchdog, environ: Mapping[str, str], output: int
) -> AsyncIterator[Channel]:
    ours, theirs = socket.socketpair()
    reader, writer = await asyncio.open_connection(sock=ours, limit=2 * LARGEST_MESSAGE)
    try:
        with theirs:
            process = await asyncio.create_subprocess_exec(
                *(python, "-E", "-P", "-u", "-X", "utf8", "-c", _BOOT),
                *(str(theirs.fileno()), Path(__file__).parent),
                env={**environ, "PATH": f"{python.parent}:{environ.get('PATH', os.defpath)}"},
                stdin=asyncio.subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                pass_fds=[theirs.fileno()],
                process_group=watchdog.group,
            )
        try:
            yield Channel(reader, writer, process)
        finally:
            writer.close()
            with suppress(TimeoutError):
                await asyncio.wait_for(process.wait(), _EXIT_GRACE)
            if process.returncode is None:
                with suppress(ProcessLookupError):  # `process.kill` may reap it behind asyncio
                    os.kill(process.pid, signal.SIGKILL)
            await process.wait()
    finally:
        writer.transport.abort()


def describe_exit(status: int) -> str:
    return (
        f"exit status {status}" if status >= 0 else f"signal {-status}, {signal.strsignal(-status)}"
    )
