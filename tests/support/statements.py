"""Sees the SQL that commands send while they run in this process."""

from contextlib import contextmanager

import sqlalchemy as sa


@contextmanager
def statements():
    sent = []

    def note(_connection, _cursor, statement, *_):
        sent.append(statement)

    sa.event.listen(sa.Engine, "before_cursor_execute", note)
    try:
        yield sent
    finally:
        sa.event.remove(sa.Engine, "before_cursor_execute", note)
