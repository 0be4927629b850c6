"""ADK's session service, on our own tables. What ADK calls a session is one conversation."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from typing import Any
from uuid import uuid4

from google.adk.errors.already_exists_error import AlreadyExistsError
from google.adk.errors.session_not_found_error import SessionNotFoundError
from google.adk.events import Event
from google.adk.sessions import BaseSessionService, Session
from google.adk.sessions.base_session_service import GetSessionConfig, ListSessionsResponse

from reconciler.model.errors import WowbitsError
from reconciler.store.conversations import ConversationKey, ConversationStore, StoredConversation

_LONGEST_NAME = 255


class BadRequest(WowbitsError):
    """A client sent something that cannot be part of a conversation."""

    code = "bad-request"


class SessionService(BaseSessionService):
    def __init__(
        self, store: ConversationStore, agent_id_of_app: Callable[[str], Awaitable[str]]
    ) -> None:
        self._store = store
        self._agent_id_of_app = agent_id_of_app

    async def create_session(
        self,
        *,
        app_name: str,
        user_id: str,
        state: dict[str, Any] | None = None,
        session_id: str | None = None,
    ) -> Session:
        key = await self._key(app_name, user_id, session_id or str(uuid4()))
        created = await asyncio.to_thread(self._store.create, key, _to_store(state or {}))
        if created is None:
            raise AlreadyExistsError(f"Session {key.conversation_id} already exists.")
        return _session(app_name, created)

    async def get_session(
        self,
        *,
        app_name: str,
        user_id: str,
        session_id: str,
        config: GetSessionConfig | None = None,
    ) -> Session | None:
        key = await self._key(app_name, user_id, session_id)

        def read() -> Session | None:  # parsing a long conversation would hold up the event loop
            stored = self._store.read(key)
            return _session(app_name, stored) if stored else None

        session = await asyncio.to_thread(read)
        if session and config and config.after_timestamp:
            session.events = [e for e in session.events if e.timestamp >= config.after_timestamp]
        if session and config and (count := config.num_recent_events) is not None:
            session.events = session.events[-count:] if count else []
        return session

    async def list_sessions(
        self, *, app_name: str, user_id: str | None = None
    ) -> ListSessionsResponse:
        agent_id = await self._agent_id_of_app(app_name)
        user_id = None if user_id is None else _checked(user_id)
        found = await asyncio.to_thread(self._store.listing, agent_id, user_id)
        return ListSessionsResponse(sessions=[_session(app_name, stored) for stored in found])

    async def delete_session(self, *, app_name: str, user_id: str, session_id: str) -> None:
        await asyncio.to_thread(self._store.delete, await self._key(app_name, user_id, session_id))

    async def append_event(self, session: Session, event: Event) -> Event:
        if event.partial:
            return event
        key = await self._key(session.app_name, session.user_id, session.id)
        event = await super().append_event(session, event)
        data = event.model_dump(mode="json", exclude_none=True)
        changes = _to_store(event.actions.state_delta)
        if not await asyncio.to_thread(self._store.append, key, data, changes):
            raise SessionNotFoundError(f"Session {session.id} was deleted.")
        session.last_update_time = event.timestamp
        return event

    async def _key(self, app_name: str, user_id: str, session_id: str) -> ConversationKey:
        agent_id = await self._agent_id_of_app(app_name)
        return ConversationKey(agent_id, _checked(user_id), _checked(session_id))


def _checked(name: str) -> str:
    if not 0 < len(name) <= _LONGEST_NAME or not name.isprintable():
        raise BadRequest(f"Ids and state keys must be 1 to {_LONGEST_NAME} printable characters.")
    return name


def _to_store(state: Mapping[str, Any]) -> dict[str, Any]:
    """The state without ADK's `temp:` keys, which last for one message."""
    return {_checked(key): value for key, value in state.items() if not key.startswith("temp:")}


def _session(app_name: str, stored: StoredConversation) -> Session:
    return Session(
        app_name=app_name,
        user_id=stored.key.user_id,
        id=stored.key.conversation_id,
        last_update_time=stored.updated_at.timestamp(),
        state=stored.state,
        events=[Event.model_validate(event) for event in stored.events],
    )
