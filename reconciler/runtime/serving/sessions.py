"""ADK's session service, on our own tables. What ADK calls a session is one conversation."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable, Mapping
from typing import Any, Self
from uuid import uuid4

from google.adk.errors.already_exists_error import AlreadyExistsError
from google.adk.errors.session_not_found_error import SessionNotFoundError
from google.adk.events import Event
from google.adk.sessions import BaseSessionService, Session
from google.adk.sessions.base_session_service import GetSessionConfig, ListSessionsResponse
from google.genai import types

from reconciler.runtime.agents.message import BadRequest
from reconciler.runtime.serving.recent import RecentEvents, parsed
from reconciler.store.conversations import ConversationKey, ConversationStore, StoredConversation

_LONGEST_NAME = 255


class SessionService(BaseSessionService):
    def __init__(
        self,
        store: ConversationStore,
        agent_id_of_app: Callable[[str], Awaitable[str]],
        recent: RecentEvents | None = None,
    ) -> None:
        self._store = store
        self._recent = recent or RecentEvents(store)
        self._agent_id_of_app = agent_id_of_app

    def of_agent(self, agent_id: str) -> Self:
        """The conversations of one agent, whatever an apply does to its name meanwhile."""

        async def always(_app_name: str) -> str:
            return agent_id

        return type(self)(self._store, always, self._recent)

    async def create_with_history(
        self, user_id: str, session_id: str, history: Iterable[types.Content]
    ) -> None:
        """Begin a conversation of the agent of `of_agent` with what a client says came before."""
        key = await self._key("", user_id, session_id)
        events = (
            _as_data(Event(author="user" if content.role == "user" else "agent", content=content))
            for content in history
        )
        await asyncio.to_thread(self._store.create, key, {}, events)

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
        if not (found := await asyncio.to_thread(self._recent.read, key)):
            return None
        stored, events = found
        if config and config.after_timestamp:
            events = [event for event in events if event.timestamp >= config.after_timestamp]
        if config and (count := config.num_recent_events) is not None:
            events = events[-count:] if count else []
        session = _session(app_name, stored)
        session.events = events
        return session

    async def list_sessions(
        self, *, app_name: str, user_id: str | None = None
    ) -> ListSessionsResponse:
        agent_id = await self._agent_id_of_app(app_name)
        user_id = None if user_id is None else _checked(user_id)
        found = await asyncio.to_thread(self._store.listing, agent_id, user_id)
        return ListSessionsResponse(sessions=[_session(app_name, stored) for stored in found])

    async def delete_session(self, *, app_name: str, user_id: str, session_id: str) -> None:
        key = await self._key(app_name, user_id, session_id)
        await asyncio.to_thread(self._store.delete, key)
        self._recent.forget(key)

    async def append_event(self, session: Session, event: Event) -> Event:
        """Afterwards the session holds, in order, all that any server stored up to this event."""
        if event.partial:
            return event
        key = await self._key(session.app_name, session.user_id, session.id)
        data = _as_data(event)
        data["actions"]["state_delta"] = changes = _to_store(data["actions"]["state_delta"])
        known = len(session.events)
        missed = await asyncio.to_thread(self._store.append, key, data, changes, known)
        if missed is None:
            raise SessionNotFoundError(f"Session {session.id} was deleted.")
        for stored in (*map(parsed, missed), event):
            await super().append_event(session, stored)
        session.last_update_time = event.timestamp
        return event

    async def _key(self, app_name: str, user_id: str, session_id: str) -> ConversationKey:
        agent_id = await self._agent_id_of_app(app_name)
        return ConversationKey(agent_id, _checked(user_id), _checked(session_id))


def _as_data(event: Event) -> dict[str, Any]:
    return event.model_dump(mode="json", exclude_none=True)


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
    )
