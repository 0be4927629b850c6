"""Dropping runs and conversations, in short transactions, while servers go on writing."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime
from typing import Any, NamedTuple

import sqlalchemy as sa

from reconciler.store import tables
from reconciler.store.database import Database
from reconciler.store.tables import CONVERSATION_KEY, conversation_state, conversations, runs
from reconciler.store.values import storable, stored_time

_BATCH = 2000


@dataclass(frozen=True)
class Expiry:
    """What to drop. A user alone means all that is theirs; with a time, only what it names."""

    runs_before: datetime | None = None
    conversations_before: datetime | None = None  # of a conversation's last event
    user: str | None = None

    @property
    def is_whole_user(self) -> bool:
        return self.user is not None and not (self.runs_before or self.conversations_before)


class Expired(NamedTuple):
    runs: int
    conversations: int


def count_expired(database: Database, expiry: Expiry, spared: Collection[str]) -> Expired:
    """`spared` holds the ids of the projects whose agents keep their runs and conversations."""
    counts = dict.fromkeys((runs, conversations), 0)
    with database.snapshot() as transaction:
        for table in filter(transaction.has, counts):
            query = sa.select(sa.func.count()).select_from(table)
            query = query.where(_expired(table, expiry, spared))
            counts[table] = transaction.connection.execute(query).scalar_one()
    return Expired(*counts.values())


def drop_expired(database: Database, expiry: Expiry, spared: Collection[str]) -> Expired:
    counts = dict.fromkeys((runs, conversations), 0)
    with database.snapshot() as transaction:
        present = list(filter(transaction.has, (*counts, conversation_state)))
    for table in present:
        while dropped := _drop_some(database, table, _expired(table, expiry, spared)):
            counts[table] = counts.get(table, 0) + dropped
    return Expired(counts[runs], counts[conversations])


def _expired(table: sa.Table, expiry: Expiry, spared: Collection[str]) -> Any:
    if table is runs and expiry.runs_before:
        condition = runs.c.time < stored_time(expiry.runs_before)
    elif table is conversations and expiry.conversations_before:
        condition = conversations.c.updated_at < stored_time(expiry.conversations_before)
    elif expiry.is_whole_user:
        condition = sa.true()
    else:
        return sa.false()
    if expiry.user is not None:
        condition &= table.c.user_id == storable(expiry.user)
    if spared:
        owned = tables.resources.c
        agents = sa.select(owned.id).where(owned.kind == "agent", owned.project_id.in_(spared))
        condition &= table.c.agent_id.not_in(agents)
    return condition


def _drop_some(database: Database, table: sa.Table, condition: Any) -> int:
    key = list(table.primary_key)
    some = sa.select(*key).where(condition).limit(_BATCH).correlate(None)
    # The condition is there twice, so that a conversation that has just been continued stays.
    delete = table.delete().where(sa.tuple_(*key).in_(some), condition).returning(*key)
    with database.writing() as connection:
        if database.location.file:
            connection.exec_driver_sql("PRAGMA secure_delete = ON")
        dropped = [row._asdict() for row in connection.execute(delete)]
        if dropped and table is conversations:
            for part in (tables.conversation_events, conversation_state):
                same = (part.c[name] == sa.bindparam(name) for name in CONVERSATION_KEY)
                connection.execute(part.delete().where(*same), dropped)
    return len(dropped)
