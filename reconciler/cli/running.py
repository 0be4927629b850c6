"""What the commands of the `[run]` extra share."""

import gc
import shlex
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from reconciler.model.errors import WowbitsError

if TYPE_CHECKING:
    from reconciler.store.location import Location

DATABASE_PATIENCE = 15  # seconds to wait on a connection that has gone silent


def locate_and_load_dotenv(db: str | None) -> "Location":
    """Call this before importing the model libraries, which read variables as they load."""
    from reconciler.deploy.locating import find_root
    from reconciler.runtime.environment import load_dotenv
    from reconciler.store.location import locate

    root = find_root()
    location = locate(db, root)  # first, so that a relative path in .env starts from the root
    load_dotenv(root)
    return location


@contextmanager
def keeping_all() -> Iterator[None]:
    """For loading libraries or a project. Their objects last to the end, so none is collected."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


@contextmanager
def needing_extra(command: str) -> Iterator[None]:
    try:
        import uv  # noqa: F401  (small, and needed by all, so a missing extra is the first error)

        yield
    except ModuleNotFoundError as error:
        python = shlex.quote(sys.executable)  # which has this package, so only the extra is fetched
        raise WowbitsError(
            f"`wowbits {command}` needs the [run] extra ({error.name} is missing). "
            f"Install it with: {python} -m pip install 'wowbits-reconciler[run]'",
            code="no-run-extra",
        ) from None
