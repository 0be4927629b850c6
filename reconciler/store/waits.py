"""A limit on how long a statement waits for PostgreSQL, for processes that run for a long time.

TCP notices a peer that is gone, but not a proxy or a server that takes bytes and never answers.
"""

import select
from typing import Any

_CONNECT_SECONDS = 10.0


def bounded_waits(seconds: float) -> dict[str, Any]:
    """The arguments for `psycopg2.connect` that give a connection this limit."""
    from psycopg2 import extensions  # imported here, since SQLite has no use for it

    class Connection(extensions.connection):
        patience = seconds

    extensions.set_wait_callback(_wait)  # for the whole process; other connections get no limit
    return {"connection_factory": Connection}


def _wait(connection: Any) -> None:
    from psycopg2 import OperationalError, extensions

    while (state := connection.poll()) != extensions.POLL_OK:
        seconds = getattr(connection, "patience", None)
        if connection.status not in (extensions.STATUS_READY, extensions.STATUS_BEGIN):
            seconds = min(seconds or _CONNECT_SECONDS, _CONNECT_SECONDS)
        waiting = select.poll()
        waiting.register(
            connection, select.POLLIN if state == extensions.POLL_READ else select.POLLOUT
        )
        if not waiting.poll(seconds and seconds * 1000):
            raise OperationalError(f"the server did not answer within {seconds:g} s")
