"""ADK's session service, on our own tables. No connection holds state, so any pooler will do."""

import asyncio
import json
from collections.abc import Awaitable, Callable, Mapping
from datetime import UTC, datetime
from typing import Any, NamedTuple
from uuid import uuid4

import sqlalchemy as sa
from google.adk.errors.already_exists_error import AlreadyExistsError
from google.adk.errors.session_not_found_error import SessionNotFoundError
from google.adk.events import Event
from google.adk.sessions import BaseSessionService, Session
from google.adk.sessions.base_session_service import GetSessionConfig, ListSessionsResponse
from sqlalchemy.dialects import postgresql, sqlite

from reconciler.model.errors import WowbitsError
from reconciler.runtime.serving import tables
from reconciler.runtime.serving.tables import ConversationDatabase

_LONGEST_NAME = 255


class BadRequest(WowbitsError):
    """A client sent something that cannot be part of a conversation."""


class _Key(NamedTuple):
    agent_id: str
    user_id: str
    conversation_id: str

    def of(self, table: sa.Table) -> sa.ColumnElement[bool]:
        return sa.and_(*(table.c[part] == value for part, value in self._asdict().items()))

    def scope_of(self, state_key: str) -> "_Key":
        if state_key.startswith("app:"):
            return _Key(self.agent_id, "", "")
        return self._replace(conversation_id="") if state_key.startswith("user:") else self


class Conversations(BaseSessionService):
    def __init__(
        self, database: ConversationDatabase, agent_id: Callable[[str], Awaitable[str]]
    ) -> None:
        self._database = database
        self._agent_id = agent_id  # of an app's name

    async def create_session(
        self,
        *,
        app_name: str,
        user_id: str,
        state: dict[str, Any] | None = None,
        session_id: str | None = None,
    ) -> Session:
        key = await self._key(app_name, user_id, session_id or str(uuid4()))

        def create() -> Session:
            with self._database.writing() as connection:
                row = key._asdict() | {"length": 0, "updated_at": _now()}
                insert = _insert(connection, tables.conversations).on_conflict_do_nothing()
                if not connection.execute(insert.values(row)).rowcount:
                    raise AlreadyExistsError(f"Session {key.conversation_id} already exists.")
                _write_state(connection, key, state or {})
                session = _read(connection, app_name, key)
                assert session
                return session

        return await asyncio.to_thread(create)

    async def get_session(
        self,
        *,
        app_name: str,
        user_id: str,
        session_id: str,
        config: GetSessionConfig | None = None,
    ) -> Session | None:
        key = await self._key(app_name, user_id, session_id)

        def read() -> Session | None:
            with self._database.snapshot() as transaction:
                return _read(transaction.connection, app_name, key)

        session = await asyncio.to_thread(read)
        if session and config and config.after_timestamp:
            session.events = [e for e in session.events if e.timestamp >= config.after_timestamp]
        if session and config and (count := config.num_recent_events) is not None:
            session.events = session.events[-count:] if count else []
        return session

    async def list_sessions(
        self, *, app_name: str, user_id: str | None = None
    ) -> ListSessionsResponse:
        columns = tables.conversations.c
        query = sa.select(tables.conversations).order_by(columns.updated_at)
        query = query.where(columns.agent_id == await self._agent_id(app_name))
        if user_id is not None:
            query = query.where(columns.user_id == _checked(user_id))

        def read() -> list[Session]:
            with self._database.snapshot() as transaction:
                return [_session(app_name, row) for row in transaction.connection.execute(query)]

        return ListSessionsResponse(sessions=await asyncio.to_thread(read))

    async def delete_session(self, *, app_name: str, user_id: str, session_id: str) -> None:
        key = await self._key(app_name, user_id, session_id)

        def delete() -> None:
            with self._database.writing() as connection:
                for table in (tables.conversations, tables.events, tables.state):
                    connection.execute(table.delete().where(key.of(table)))

        await asyncio.to_thread(delete)

    async def append_event(self, session: Session, event: Event) -> Event:
        """Events are only ever added, so two servers can write to one conversation."""
        if event.partial:
            return event
        key = await self._key(session.app_name, session.user_id, session.id)
        event = await super().append_event(session, event)
        stored = json.dumps(event.model_dump(mode="json", exclude_none=True))
        table = tables.conversations
        lengthen = table.update().values(length=table.c.length + 1, updated_at=_now())

        def append() -> None:
            with self._database.writing() as connection:
                number = connection.scalar(lengthen.where(key.of(table)).returning(table.c.length))
                if number is None:
                    raise SessionNotFoundError(f"Session {session.id} was deleted.")
                row = key._asdict() | {"number": number, "event": stored}
                connection.execute(tables.events.insert(), row)
                _write_state(connection, key, event.actions.state_delta)

        await asyncio.to_thread(append)
        session.last_update_time = event.timestamp
        return event

    async def _key(self, app_name: str, user_id: str, session_id: str) -> _Key:
        return _Key(await self._agent_id(app_name), _checked(user_id), _checked(session_id))


def _checked(name: str) -> str:
    if not 0 < len(name) <= _LONGEST_NAME or not name.isprintable():
        raise BadRequest(f"Ids and state keys must be 1 to {_LONGEST_NAME} printable characters.")
    return name


def _now() -> datetime:
    return datetime.now(UTC).replace(tzinfo=None)


def _insert(connection: sa.Connection, table: sa.Table) -> sqlite.Insert | postgresql.Insert:
    return sqlite.insert(table) if connection.dialect.name == "sqlite" else postgresql.insert(table)


def _write_state(connection: sa.Connection, key: _Key, values: Mapping[str, Any]) -> None:
    rows = [
        key.scope_of(name)._asdict() | {"key": _checked(name), "value": json.dumps(values[name])}
        for name in sorted(values)  # one order for all writers, so that none deadlocks
        if not name.startswith("temp:")
    ]
    if rows:
        insert = _insert(connection, tables.state)
        upsert = insert.on_conflict_do_update(
            index_elements=[*tables.KEY, "key"], set_={"value": insert.excluded.value}
        )
        connection.execute(upsert, rows)


def _session(app_name: str, row: sa.Row[Any]) -> Session:
    return Session(
        app_name=app_name,
        user_id=row.user_id,
        id=row.conversation_id,
        last_update_time=row.updated_at.replace(tzinfo=UTC).timestamp(),
    )


def _read(connection: sa.Connection, app_name: str, key: _Key) -> Session | None:
    conversations, events, state = tables.conversations, tables.events, tables.state
    row = connection.execute(sa.select(conversations).where(key.of(conversations))).first()
    if row is None:
        return None
    session = _session(app_name, row)
    scopes = sa.or_(*(key.scope_of(prefix).of(state) for prefix in ("app:", "user:", "")))
    values = connection.execute(sa.select(state.c.key, state.c.value).where(scopes))
    session.state = {name: json.loads(value) for name, value in values}
    stored = sa.select(events.c.event).where(key.of(events)).order_by(events.c.number)
    session.events = [Event.model_validate(json.loads(e)) for e in connection.scalars(stored)]
    return session
