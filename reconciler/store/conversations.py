"""Stored conversations, as plain JSON data. No connection holds state, so any pooler will do."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from typing import Any, NamedTuple

import sqlalchemy as sa

from reconciler.store.database import Database
from reconciler.store.schema import ensure_tables
from reconciler.store.tables import (
    CONVERSATION_KEY,
    CONVERSATION_TABLES,
    conversation_events,
    conversation_state,
    conversations,
)
from reconciler.store.transaction import insert_into
from reconciler.store.values import stored_now


def _of_conversation(table: sa.Table) -> sa.ColumnElement[bool]:
    return sa.and_(*(table.c[part] == sa.bindparam(f"this_{part}") for part in CONVERSATION_KEY))


# Every message runs these, so they are built once.
_ROW = sa.select(conversations).where(_of_conversation(conversations))
_LENGTHEN = (
    conversations.update()
    .where(_of_conversation(conversations))
    .values(length=conversations.c.length + 1, updated_at=sa.bindparam("now"))
    .returning(conversations.c.length)
)
_ADD_EVENT = conversation_events.insert()
_EVENTS = (
    sa.select(conversation_events.c.event)
    .where(_of_conversation(conversation_events))
    .where(conversation_events.c.number > sa.bindparam("skip"))
    .order_by(conversation_events.c.number)
)
_STATE = sa.select(conversation_state.c.key, conversation_state.c.value).where(
    conversation_state.c.agent_id == sa.bindparam("this_agent_id"),
    conversation_state.c.user_id.in_([sa.bindparam("this_user_id"), sa.literal("")]),
    conversation_state.c.conversation_id.in_(
        [sa.bindparam("this_conversation_id"), sa.literal("")]
    ),
)

_NAME = "__session_metadata__"  # the key under which ADK's web UI keeps a conversation's name
_WITH_NAMES = (
    sa.select(conversations, conversation_state.c.value)
    .outerjoin(
        conversation_state,
        sa.and_(
            conversation_state.c.key == _NAME,
            *(conversation_state.c[part] == conversations.c[part] for part in CONVERSATION_KEY),
        ),
    )
    .order_by(conversations.c.updated_at)
)


class ConversationKey(NamedTuple):
    agent_id: str
    user_id: str
    conversation_id: str


@dataclass(frozen=True)
class StoredConversation:
    key: ConversationKey
    updated_at: datetime
    state: dict[str, Any] = field(default_factory=dict)
    events: list[str] = field(default_factory=list)  # as JSON, oldest first


@dataclass(frozen=True)
class ConversationStore:
    """Each method is one transaction, and blocks.

    A state key that starts with `user:` is shared by a user's conversations with the agent, and
    one that starts with `app:` by all of the agent's conversations.
    """

    database: Database

    def prepare(self) -> None:
        """Create the tables if the last apply was made by a version that did not."""
        ensure_tables(self.database, CONVERSATION_TABLES)

    def check_writable(self) -> None:
        """Raises `DatabaseError` if no message could be stored, as on a replica. Stores nothing."""
        with self.database.writing() as connection:
            connection.execute(
                _LENGTHEN, _parameters(ConversationKey("", "", "")) | {"now": stored_now()}
            )
            for table in CONVERSATION_TABLES:
                connection.execute(
                    table.insert().from_select(table.c.keys(), table.select().where(sa.false()))
                )

    def create(
        self, key: ConversationKey, state: Mapping[str, Any], events: Iterable[Any] = ()
    ) -> StoredConversation | None:
        """The new conversation without its events, or None if the key is taken."""
        numbered = [
            key._asdict() | {"number": number, "event": json.dumps(event)}
            for number, event in enumerate(events, 1)
        ]
        with self.database.writing() as connection:
            row = key._asdict() | {"length": len(numbered), "updated_at": (now := stored_now())}
            insert = insert_into(connection, conversations).on_conflict_do_nothing()
            if not connection.execute(insert.values(row)).rowcount:
                return None
            if numbered:
                connection.execute(_ADD_EVENT, numbered)
            _write_state(connection, key, state)
            return StoredConversation(key, now.replace(tzinfo=UTC), _state(connection, key))

    def read(self, key: ConversationKey, skip: int = 0) -> StoredConversation | None:
        """The conversation, without its first `skip` events."""
        with self.database.snapshot() as transaction:
            return _read(transaction.connection, key, skip)

    def listing(self, agent_id: str, user_id: str | None = None) -> list[StoredConversation]:
        """An agent's conversations, the latest one last. Their state holds only their name."""
        query = _WITH_NAMES.where(conversations.c.agent_id == agent_id)
        if user_id is not None:
            query = query.where(conversations.c.user_id == user_id)
        with self.database.snapshot() as transaction:
            return [
                replace(_from_row(row), state={_NAME: json.loads(row.value)} if row.value else {})
                for row in transaction.connection.execute(query)
            ]

    def delete(self, key: ConversationKey) -> None:
        with self.database.writing() as connection:
            for table in CONVERSATION_TABLES:
                connection.execute(table.delete().where(_of_conversation(table)), _parameters(key))

    def append(
        self, key: ConversationKey, event: Any, state_changes: Mapping[str, Any], known: int
    ) -> list[str] | None:
        """Add an event, or return None if there is no such conversation.

        Events are only ever added, one writer at a time, so all servers see them in one order.
        The caller has the first `known`, and gets those that others have added before this one.
        """
        with self.database.writing() as connection:
            number = connection.scalar(_LENGTHEN, _parameters(key) | {"now": stored_now()})
            if number is None:
                return None
            missed = _events(connection, key, known) if number > known + 1 else []
            row = key._asdict() | {"number": number, "event": json.dumps(event)}
            connection.execute(_ADD_EVENT, row)
            _write_state(connection, key, state_changes)
            return missed


def _parameters(key: ConversationKey) -> dict[str, Any]:
    """The values for `_of_conversation`."""
    return {f"this_{part}": value for part, value in key._asdict().items()}


def _scope(key: ConversationKey, state_key: str) -> ConversationKey:
    """The key under which a value of the conversation's state is stored."""
    if state_key.startswith("app:"):
        return ConversationKey(key.agent_id, "", "")
    return key._replace(conversation_id="") if state_key.startswith("user:") else key


def _write_state(
    connection: sa.Connection, key: ConversationKey, values: Mapping[str, Any]
) -> None:
    rows = [
        _scope(key, name)._asdict() | {"key": name, "value": json.dumps(values[name])}
        for name in sorted(values)  # one order for all writers, so that none deadlocks
    ]
    if rows:
        insert = insert_into(connection, conversation_state)
        upsert = insert.on_conflict_do_update(
            index_elements=[*CONVERSATION_KEY, "key"], set_={"value": insert.excluded.value}
        )
        connection.execute(upsert, rows)


def _from_row(row: sa.Row[Any]) -> StoredConversation:
    key = ConversationKey(row.agent_id, row.user_id, row.conversation_id)
    return StoredConversation(key, row.updated_at.replace(tzinfo=UTC))


def _read(connection: sa.Connection, key: ConversationKey, skip: int) -> StoredConversation | None:
    row = connection.execute(_ROW, _parameters(key)).first()
    if row is None:
        return None
    events = _events(connection, key, skip)
    return StoredConversation(key, _from_row(row).updated_at, _state(connection, key), events)


def _state(connection: sa.Connection, key: ConversationKey) -> dict[str, Any]:
    return {name: json.loads(value) for name, value in connection.execute(_STATE, _parameters(key))}


def _events(connection: sa.Connection, key: ConversationKey, skip: int) -> list[str]:
    return list(connection.scalars(_EVENTS, _parameters(key) | {"skip": skip}))
