"""The package versions that servers have recorded, for a test that must write nothing."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from reconciler.model.errors import WowbitsError
from reconciler.model.release import Resolutions
from reconciler.store.database import Database
from reconciler.store.location import Location, locate
from reconciler.store.resolutions import StoredResolutions


class _ReadOnly:
    def __init__(self, stored: Resolutions, warn: Callable[[str], None]) -> None:
        self._stored: Resolutions | None = stored
        self._warn = warn

    def read(self, digest: str) -> str | None:
        try:
            return self._stored.read(digest) if self._stored else None
        except WowbitsError as error:
            self._stored = None
            self._warn(f"These tests may run other package versions than the servers do. {error}")
            return None

    def keep(self, digest: str, pins: str) -> str:
        return pins


def named_database(option: str | None, root: Path) -> Location | None:
    try:
        return locate(option, root)
    except WowbitsError as error:
        if error.code != "no-database":
            raise
        return None


@contextmanager
def recorded_versions(
    location: Location | None, warn: Callable[[str], None]
) -> Iterator[Resolutions | None]:
    if location is None or (location.file and not location.file.exists()):
        yield None
        return
    with Database(location) as database:
        yield _ReadOnly(StoredResolutions(database), warn)
