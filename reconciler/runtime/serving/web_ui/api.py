"""ADK's API as the web UI gets it. The page has a prefix of its own, which no other client uses."""

import json
import re
from dataclasses import dataclass
from typing import Any

from starlette.requests import Request
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from reconciler.runtime.serving.web_ui.events import as_shown, failure_event, importable

PREFIX = "/dev-ui/api"

_SESSIONS = re.compile(r"/apps/[^/]+/users/[^/]+/sessions(/[^/]+)?")
_DATA = b"data: "


@dataclass(frozen=True)
class PageApi:
    routes: ASGIApp  # ADK's own

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        path = scope["path"].removeprefix(PREFIX)
        if path == "/run_sse":
            await self.routes(scope, receive, _EventStream(send))
        elif _SESSIONS.fullmatch(path):
            await self._sessions(scope, receive, send)
        else:
            await self.routes(scope, receive, send)

    async def _sessions(self, scope: Scope, receive: Receive, send: Send) -> None:
        body = await Request(scope, receive).body()
        if scope["method"] == "POST":
            body = importable(body)
        status, pieces = 0, []

        async def give() -> Message:
            return {"type": "http.request", "body": body}

        async def keep(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            pieces.append(message.get("body", b""))

        await self.routes(scope, give, keep)
        answer = json.loads(b"".join(pieces) or "null")
        if isinstance(answer, dict) and "events" in answer:
            answer["events"] = list(filter(None, map(as_shown, answer["events"])))
        await JSONResponse(answer, status)(scope, receive, send)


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
            events = [{"error": json.loads(self._unread)["detail"]}]
        shown = filter(None, map(self._shown, events))
        body = b"".join(_DATA + json.dumps(event).encode() + b"\n\n" for event in shown)
        await self._send({**message, "body": body})

    def _shown(self, event: dict[str, Any]) -> dict[str, Any] | None:
        """A failure is shown once, in the conversation, where the page would only flash it."""
        if "error" in event:
            return None if self._has_shown_failure else failure_event(event)
        self._has_shown_failure |= "errorCode" in event
        return as_shown(event)
