"""Stored conversations, as plain JSON data. No connection holds state, so any pooler will do."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any, NamedTuple

import sqlalchemy as sa
from sqlalchemy.dialects import postgresql, sqlite

from reconciler.store.database import Database
from reconciler.store.schema import ensure_tables
from reconciler.store.tables import (
    CONVERSATION_KEY,
    conversation_events,
    conversation_state,
    conversations,
)

_TABLES = (conversations, conversation_events, conversation_state)


class ConversationKey(NamedTuple):
    agent_id: str
    user_id: str
    conversation_id: str


@dataclass(frozen=True)
class StoredConversation:
    key: ConversationKey
    updated_at: datetime
    state: dict[str, Any] = field(default_factory=dict)
    events: list[Any] = field(default_factory=list)  # oldest first


@dataclass(frozen=True)
class ConversationStore:
    """Each method is one transaction, and blocks.

    A state key that starts with `user:` is shared by a user's conversations with the agent, and
    one that starts with `app:` by all of the agent's conversations.
    """

    database: Database

    def prepare(self) -> None:
        """Create the tables if the last apply was made by a version that did not."""
        ensure_tables(self.database, _TABLES)

    def create(self, key: ConversationKey, state: Mapping[str, Any]) -> StoredConversation | None:
        """The new conversation, or None if the key is taken."""
        with self.database.writing() as connection:
            row = key._asdict() | {"length": 0, "updated_at": _now()}
            insert = _insert(connection, conversations).on_conflict_do_nothing()
            if not connection.execute(insert.values(row)).rowcount:
                return None
            _write_state(connection, key, state)
            return _read(connection, key)

    def read(self, key: ConversationKey) -> StoredConversation | None:
        with self.database.snapshot() as transaction:
            return _read(transaction.connection, key)

    def listing(self, agent_id: str, user_id: str | None = None) -> list[StoredConversation]:
        """An agent's conversations without their state and events, the latest one last."""
        query = sa.select(conversations).where(conversations.c.agent_id == agent_id)
        if user_id is not None:
            query = query.where(conversations.c.user_id == user_id)
        with self.database.snapshot() as transaction:
            rows = transaction.connection.execute(query.order_by(conversations.c.updated_at))
            return list(map(_from_row, rows))

    def delete(self, key: ConversationKey) -> None:
        with self.database.writing() as connection:
            for table in _TABLES:
                connection.execute(table.delete().where(_matches(table, key)))

    def append(self, key: ConversationKey, event: Any, state_changes: Mapping[str, Any]) -> bool:
        """Add an event, or return False if there is no such conversation.

        Events are only ever added, so two servers can write to one conversation.
        """
        length = conversations.c.length
        lengthen = conversations.update().where(_matches(conversations, key))
        lengthen = lengthen.values(length=length + 1, updated_at=_now())
        row = key._asdict() | {"event": json.dumps(event)}
        with self.database.writing() as connection:
            if (number := connection.scalar(lengthen.returning(length))) is None:
                return False
            connection.execute(conversation_events.insert(), row | {"number": number})
            _write_state(connection, key, state_changes)
            return True


def _matches(table: sa.Table, key: ConversationKey) -> sa.ColumnElement[bool]:
    return sa.and_(*(table.c[part] == value for part, value in key._asdict().items()))


def _scope(key: ConversationKey, state_key: str) -> ConversationKey:
    """The key under which a value of the conversation's state is stored."""
    if state_key.startswith("app:"):
        return ConversationKey(key.agent_id, "", "")
    return key._replace(conversation_id="") if state_key.startswith("user:") else key


def _now() -> datetime:
    return datetime.now(UTC).replace(tzinfo=None)


def _insert(connection: sa.Connection, table: sa.Table) -> sqlite.Insert | postgresql.Insert:
    return sqlite.insert(table) if connection.dialect.name == "sqlite" else postgresql.insert(table)


def _write_state(
    connection: sa.Connection, key: ConversationKey, values: Mapping[str, Any]
) -> None:
    rows = [
        _scope(key, name)._asdict() | {"key": name, "value": json.dumps(values[name])}
        for name in sorted(values)  # one order for all writers, so that none deadlocks
    ]
    if rows:
        insert = _insert(connection, conversation_state)
        upsert = insert.on_conflict_do_update(
            index_elements=[*CONVERSATION_KEY, "key"], set_={"value": insert.excluded.value}
        )
        connection.execute(upsert, rows)


def _from_row(row: sa.Row[Any]) -> StoredConversation:
    key = ConversationKey(row.agent_id, row.user_id, row.conversation_id)
    return StoredConversation(key, row.updated_at.replace(tzinfo=UTC))


def _read(connection: sa.Connection, key: ConversationKey) -> StoredConversation | None:
    row = connection.execute(sa.select(conversations).where(_matches(conversations, key))).first()
    if row is None:
        return None
    state, events = conversation_state, conversation_events
    scopes = sa.or_(*(_matches(state, _scope(key, prefix)) for prefix in ("app:", "user:", "")))
    values = connection.execute(sa.select(state.c.key, state.c.value).where(scopes)).all()
    in_order = sa.select(events.c.event).where(_matches(events, key)).order_by(events.c.number)
    return StoredConversation(
        key,
        _from_row(row).updated_at,
        {name: json.loads(value) for name, value in values},
        [json.loads(event) for event in connection.scalars(in_order)],
    )
