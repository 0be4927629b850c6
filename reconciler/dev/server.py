"""`wowbits dev`: the server and its web UI, on the working tree."""

import asyncio
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

from reconciler.dev.calls import call_line
from reconciler.dev.working_tree import WorkingTree
from reconciler.model.runs import Run
from reconciler.runtime.agents.logged import failure_text
from reconciler.runtime.agents.report import RunReport
from reconciler.runtime.serving.app import Service
from reconciler.runtime.serving.log import Entry, ServerLog
from reconciler.runtime.serving.server import serve
from reconciler.store.database import Database
from reconciler.store.location import Location, locate


class DevLog(ServerLog):
    """Every call and every mistake in full, where a server's log has ids and no values."""

    def __init__(self, tell: Callable[[str], None]) -> None:
        super().__init__(lambda entry: tell(_entry_text(entry)))
        self._tell = tell

    def ended(self, run: Run, report: RunReport) -> None:
        if report.failure:
            outcome = f"failed: {failure_text(report.failure)}"
        else:
            done = "asked for approval" if report.waiting else "answered"
            outcome = f"{done} in {report.seconds:.1f} s"
        self._tell("\n".join([*map(call_line, report.calls), f"agent.{run.agent} {outcome}"]))


def _entry_text(entry: Entry) -> str:
    return f"{entry.level}: {entry.text}"


def serve_files(
    files: WorkingTree,
    hidden_database: Location | None,
    address: str,
    port: int,
    tell: Callable[[str], None],
    announce: Callable[[str], None],
) -> None:
    """Serve until interrupted. The conversations are in a temporary file, and end with it."""
    with (
        TemporaryDirectory(prefix="wowbits-dev-") as folder,
        Database(locate(f"sqlite:///{Path(folder, 'conversations.db')}", None)) as conversations,
    ):
        service = Service(
            files,
            conversations,
            DevLog(tell),
            web=True,
            logs_runs=False,
            hidden_database=hidden_database,
        )
        asyncio.run(serve(service, address, port, announce))
