"""Writing the run log, from a thread of its own, so that no message fails because of it.

A run stays in the queue until its row is committed. A second insert of the same id does nothing,
so a write whose answer was lost is simply made again.
"""

import asyncio
import threading
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from contextlib import suppress
from itertools import islice
from typing import Self

import sqlalchemy as sa
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.exc import DataError

from reconciler.model.errors import WowbitsError
from reconciler.model.runs import Run
from reconciler.model.wording import plural
from reconciler.store.database import Database
from reconciler.store.grants import lacking_rights
from reconciler.store.runs import to_row
from reconciler.store.tables import projects, resources, runs

MOST_WAITING = 50_000  # runs that are kept in memory while the log cannot be written
REPLY_WAITS_SECONDS = 1.0
RETRY_SECONDS = 1.0
CLOSING_SECONDS = 10.0
_BATCH = 500

_PROJECT = (
    sa.select(projects.c.name)
    .join(resources, resources.c.project_id == projects.c.id)
    .where(resources.c.kind == "agent", resources.c.id == sa.bindparam("owned_id"))
    .scalar_subquery()
)
_INSERT = {
    "sqlite": sqlite.insert(runs).values(project=_PROJECT).on_conflict_do_nothing(),
    "postgresql": postgresql.insert(runs).values(project=_PROJECT).on_conflict_do_nothing(),
}


class _Unstorable(Exception):
    """The database refuses a value, such as a letter that its encoding lacks."""


class RunLog:
    """Close it before the database. Each warning goes to `warn` once, from any thread."""

    def __init__(self, database: Database, warn: Callable[[str], None]) -> None:
        self._database, self._warn = database, warn
        self._queue: deque[tuple[Run, Future[None]]] = deque()
        self._changed = threading.Condition()
        self._closing = threading.Event()
        self._warned: set[str] = set()
        self._is_behind = False  # while it is, no reply waits for the log
        self._lost = 0
        self._thread = threading.Thread(target=self._work, name="run log", daemon=True)
        self._thread.start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    async def record(self, run: Run) -> None:
        """Await this before the reply ends, so that even a killed server has logged its replies.

        It never raises, and waits for a second at most. The run is kept even if it is cancelled.
        """
        tried = self.add(run)
        if not self._is_behind:
            await asyncio.wait([asyncio.wrap_future(tried)], timeout=REPLY_WAITS_SECONDS)
            if not tried.done():
                self._is_behind = True

    def add(self, run: Run) -> Future[None]:
        """Queue the run without waiting. The future ends after the first try to write it."""
        tried: Future[None] = Future()
        with self._changed:
            if len(self._queue) < MOST_WAITING:
                self._queue.append((run, tried))
                self._changed.notify()
                return tried
            self._lost += 1
        self._warn_once(f"{MOST_WAITING:,} runs are waiting to be logged. Later ones are lost.")
        tried.set_result(None)
        return tried

    def close(self) -> None:
        """Write what is waiting, and say how many runs could not be written. It blocks."""
        with self._changed:
            self._closing.set()
            self._changed.notify()
        self._thread.join(CLOSING_SECONDS)
        if lost := self._lost + len(self._queue):
            self._warn_once(f"{plural(lost, 'run')} could not be written to the run log.")

    def _work(self) -> None:
        explained = set[str]()
        while batch := self._next_batch():
            is_last_try = self._closing.is_set()
            try:
                self._write([run for run, _ in batch])
            except WowbitsError as error:
                self._is_behind = True
                if str(error) not in explained:
                    explained.add(str(error))
                    self._warn_once(self._explain(error))
                _end(batch)
                if is_last_try:
                    return
                self._closing.wait(RETRY_SECONDS)
            else:
                with self._changed:
                    for _ in batch:
                        self._queue.popleft()
                self._is_behind = False
                _end(batch)

    def _next_batch(self) -> list[tuple[Run, Future[None]]]:
        with self._changed:
            self._changed.wait_for(lambda: self._queue or self._closing.is_set())
            return list(islice(self._queue, _BATCH))

    def _write(self, batch: Sequence[Run]) -> None:
        """A run that the database refuses is dropped alone, or it would hold up all later ones."""
        try:
            _insert(self._database, batch)
        except _Unstorable:
            if len(batch) == 1:
                self._lost += 1
                self._warn_once("A run is not logged: the database refuses one of its values.")
            else:
                for run in batch:
                    self._write([run])

    def _explain(self, error: WowbitsError) -> str:
        cause = str(error)
        with suppress(WowbitsError), self._database.snapshot() as transaction:
            if not transaction.has(runs):
                cause = (
                    f"The database has no table {runs.name} yet. The next `wowbits apply` that "
                    "changes anything adds it. If the server has a role of its own, then run the "
                    "SQL that `wowbits grants server` prints."
                )
            elif f"INSERT on {runs.name}" in lacking_rights(transaction, "server"):
                cause = (
                    f"This database role lacks INSERT on {runs.name}. "
                    "Run the SQL that `wowbits grants server` prints."
                )
        return f"Messages are answered, but their runs are not logged for now. {cause}"

    def _warn_once(self, message: str) -> None:
        if message not in self._warned:
            self._warned.add(message)
            self._warn(message)


def _insert(database: Database, batch: Sequence[Run]) -> None:
    rows = [to_row(run) | {"owned_id": run.agent_id} for run in batch]
    with database.writing() as connection:
        try:
            connection.execute(_INSERT[connection.dialect.name], rows)
        except (DataError, OverflowError):
            raise _Unstorable from None


def _end(batch: Sequence[tuple[Run, Future[None]]]) -> None:
    for _, tried in batch:
        if not tried.done():
            tried.set_result(None)
