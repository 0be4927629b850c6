"""The events of recent conversations, kept parsed so that a message reads only what is new."""

import json
import threading
from collections import OrderedDict
from typing import NamedTuple

from google.adk.events import Event

from reconciler.store.conversations import ConversationKey, ConversationStore, StoredConversation

_MOST_CHARACTERS = 8_000_000  # of stored JSON. Parsed, it takes about eight times as many bytes.


class _Known(NamedTuple):
    events: tuple[Event, ...] = ()
    characters: int = 0


class RecentEvents:
    """Stored events never change, and all readers share the parsed ones. Do not alter them."""

    def __init__(self, store: ConversationStore) -> None:
        self._store = store
        self._known: OrderedDict[ConversationKey, _Known] = OrderedDict()
        self._characters = 0
        self._lock = threading.Lock()

    def read(self, key: ConversationKey) -> tuple[StoredConversation, list[Event]] | None:
        """The conversation and all its events. It blocks."""
        known = self.forget(key)
        # The last known event is read again, since the conversation may have been deleted and
        # begun anew on another server.
        stored = self._store.read(key, skip=max(len(known.events) - 1, 0))
        if stored is None:
            return None
        texts = stored.events
        if known.events:
            if not texts or parsed(texts[0]) != known.events[-1]:
                return self.read(key)
            texts = texts[1:]
        events = (*known.events, *map(parsed, texts))
        self._keep(key, _Known(events, known.characters + sum(map(len, texts))))
        return stored, list(events)

    def forget(self, key: ConversationKey) -> _Known:
        with self._lock:
            known = self._known.pop(key, _Known())
            self._characters -= known.characters
            return known

    def _keep(self, key: ConversationKey, known: _Known) -> None:
        with self._lock:
            if known.events and self._known.setdefault(key, known) is known:
                self._characters += known.characters
            while self._characters > _MOST_CHARACTERS:
                self._characters -= self._known.popitem(last=False)[1].characters


def parsed(text: str) -> Event:
    return Event.model_validate(json.loads(text))
