"""ADK's API as the web UI gets it. The page has a prefix of its own, which no other client uses."""

import json
import re
from dataclasses import dataclass
from typing import Any

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from reconciler.runtime.serving.web_ui.events import as_shown, failure_event, importable

PREFIX = "/dev-ui/api"

_SESSIONS = re.compile(r"/apps/[^/]+/users/[^/]+/sessions(/[^/]+)?")
_DATA = b"data: "


@dataclass(frozen=True)
class PageApi:
    app: ASGIApp

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http" and scope["path"].startswith(f"{PREFIX}/"):
            scope = {**scope, "path": scope["path"].removeprefix(PREFIX)}
            if scope["path"] == "/run_sse":
                send = _EventStream(send)
            elif _SESSIONS.fullmatch(scope["path"]):
                receive, send = _importable(scope, receive), _SessionResponse(send)
        await self.app(scope, receive, send)


def _importable(scope: Scope, receive: Receive) -> Receive:
    async def whole_request() -> Message:
        return {"type": "http.request", "body": importable(await Request(scope, receive).body())}

    return whole_request


class _SessionResponse:
    """A stored conversation looks as it did when its events came."""

    def __init__(self, send: Send) -> None:
        self._send = send
        self._is_answer = False
        self._body = b""

    async def __call__(self, message: Message) -> None:
        if message["type"] == "http.response.start":
            self._is_answer = message["status"] == 200
            del MutableHeaders(scope=message)["content-length"]
        elif self._is_answer:
            self._body += message.get("body", b"")
            if message.get("more_body"):
                return
            answer = json.loads(self._body)
            if isinstance(answer, dict):
                answer["events"] = list(filter(None, map(as_shown, answer["events"])))
            message = {**message, "body": json.dumps(answer).encode()}
        await self._send(message)


class _EventStream:
    """The page reads only `data:` lines, whatever the status. So a refusal becomes one."""

    def __init__(self, send: Send) -> None:
        self._send = send
        self._is_refusal = False
        self._unread = b""
        self._has_shown_failure = False

    async def __call__(self, message: Message) -> None:
        if message["type"] == "http.response.start":
            if message["status"] != 200:
                self._is_refusal = True
                message["headers"] = [(b"content-type", b"text/event-stream")]
            await self._send(message)
            return
        self._unread += message.get("body", b"")
        if not self._is_refusal:
            *lines, self._unread = self._unread.split(b"\n")
            events = [json.loads(line[len(_DATA) :]) for line in lines if line.startswith(_DATA)]
        elif message.get("more_body"):
            return
        else:
            events = [{"error": _reason_in(self._unread)}]
        shown = filter(None, map(self._shown, events))
        body = b"".join(_DATA + json.dumps(event).encode() + b"\n\n" for event in shown)
        await self._send({**message, "body": body})

    def _shown(self, event: dict[str, Any]) -> dict[str, Any] | None:
        """A failure is shown once, in the conversation, where the page would only flash it."""
        if "error" in event:
            return None if self._has_shown_failure else failure_event(event)
        self._has_shown_failure |= "errorCode" in event
        return as_shown(event)


def _reason_in(refusal: bytes) -> Any:
    return json.loads(refusal)["detail"] if refusal.startswith(b"{") else refusal.decode()
