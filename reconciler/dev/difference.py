"""Noticing, during a chat with what is deployed, that the files say something else."""

import os
import threading
from contextlib import suppress
from pathlib import Path

from reconciler.deploy.plan import PlanOptions, load_desired, make_plan
from reconciler.loading.discovery import Scope
from reconciler.model.errors import Invalid
from reconciler.model.wording import first_few
from reconciler.store.database import Database

PATIENCE = 0.3  # seconds that a finished reply waits for the comparison
_NOT_WATCHED = ("data", "node_modules", "__pycache__")


class DifferenceWatch:
    """Plans in the background, and only after a file has changed. It never raises."""

    def __init__(self, database: Database, root: Path) -> None:
        self._database = database
        self._root = root
        self._thread: threading.Thread | None = None
        self._compared: int | None = None  # the stamp of the files that were last compared
        self._difference: str | None = None
        self._told: str | None = None

    def look(self) -> None:
        if not (self._thread and self._thread.is_alive()):
            self._thread = threading.Thread(target=self._compare, daemon=True)
            self._thread.start()

    def news(self) -> str | None:
        """The difference, if one has been found that was not given before."""
        if self._thread:
            self._thread.join(PATIENCE)
        told, self._told = self._told, self._difference
        return self._told if self._told != told else None

    def _compare(self) -> None:
        with suppress(Exception):  # the role may lack a grant, or Git may refuse the checkout
            if (stamp := _stamp(self._root)) != self._compared:
                self._compared, self._difference = stamp, self._described()

    def _described(self) -> str | None:
        try:
            desired = load_desired(self._database, Scope(self._root), PlanOptions())
            changes = make_plan(self._database, desired).changes
        except Invalid:
            return (
                "This chat runs what is deployed. The files have a mistake that stops an apply, "
                "which `wowbits plan` shows."
            )
        differing = [str(c.address) for c in changes if c.before != c.after or c.previous]
        if not differing:
            return None
        return (
            f"This chat runs what is deployed, and the files differ in {first_few(differing)}. "
            "`wowbits chat --dev` runs the files, and `wowbits apply` deploys them."
        )


def _stamp(root: Path) -> int:
    """It changes when a file is saved, added or removed."""
    times: list[tuple[str, int]] = []
    for folder, folders, files in os.walk(root):
        folders[:] = (name for name in folders if name[0] != "." and name not in _NOT_WATCHED)
        if "pyvenv.cfg" in files:
            folders.clear()
        times += ((name, os.lstat(os.path.join(folder, name)).st_mtime_ns) for name in files)
    return hash(tuple(times))
