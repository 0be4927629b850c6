"""Failures as HTTP responses: in OpenAI's shape below `/v1`, and in FastAPI's elsewhere."""

import json
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from starlette.datastructures import Headers
from starlette.requests import Request
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from reconciler.runtime.agents.approvals import NotWaiting
from reconciler.runtime.agents.logged import failure_code
from reconciler.runtime.agents.message import BadRequest, TooLarge
from reconciler.runtime.serving.served import NotServed

_STATUSES = ((TooLarge, 413), (BadRequest, 400), (NotWaiting, 409), (NotServed, 404))
_OPENAI_STATUSES = {
    "no-route": 400,
    "empty-message": 400,
    "unknown-agent": 404,
    "agent-deleted": 404,
    "internal-error": 500,
}
_CODES = {
    400: "bad-request",
    401: "bad-api-token",
    403: "forbidden",
    404: "no-such-route",
    413: "message-too-large",
}
_UNEXPECTED = "The server failed unexpectedly. Its log has the cause."


def error_response(request: Request, error: Exception) -> JSONResponse:
    return openai_response(error) if _is_openai(request.scope) else adk_response(error)


def adk_response(error: Exception) -> JSONResponse:
    return JSONResponse({"detail": str(error)}, _status(error))


def openai_response(error: Exception) -> JSONResponse:
    """OpenAI's clients repeat a request after a status of 500 or more, unless told not to."""
    headers = None if failure_code(error) == "database" else {"x-should-retry": "false"}
    return JSONResponse(openai_error(error), _openai_status(error), headers)


def openai_error(error: Exception) -> dict[str, Any]:
    status, code = _openai_status(error), failure_code(error)
    text = _UNEXPECTED if status == 500 else str(error)
    return _shaped(status, text, code, getattr(error, "parameter", None))


def _status(error: Exception) -> int:
    return next((status for kind, status in _STATUSES if isinstance(error, kind)), 503)


def _openai_status(error: Exception) -> int:
    return _OPENAI_STATUSES.get(failure_code(error)) or _status(error)


def _shaped(status: int, text: str, code: str, parameter: str | None = None) -> dict[str, Any]:
    kind = "server_error" if status >= 500 else "invalid_request_error"
    return {"error": {"message": text, "type": kind, "param": parameter, "code": code}}


def _is_openai(scope: Scope) -> bool:
    return scope["type"] == "http" and f"{scope['path']}/".startswith("/v1/")


@dataclass(frozen=True)
class ShapeForOpenAi:
    """Gives OpenAI's shape to what the router and the checks of tokens, hosts and sizes refuse."""

    app: ASGIApp

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        start: Message = {}

        async def shaping(message: Message) -> None:
            if message.get("status", 0) >= 400:
                start.update(message)
            elif start:  # each of these responses has its body in one piece
                await _reshaped(start, message["body"])(scope, receive, send)
            else:
                await send(message)

        await self.app(scope, receive, shaping if _is_openai(scope) else send)


def _reshaped(start: Message, body: bytes) -> JSONResponse:
    status, data = start["status"], {"detail": body.decode()}
    with suppress(ValueError):
        data = json.loads(body)
    if "detail" in data:
        data = _shaped(status, data["detail"], _CODES.get(status, "refused"))
    headers = Headers(raw=start["headers"]).items()
    return JSONResponse(data, status, {k: v for k, v in headers if not k.startswith("content-")})
