"""Failures as HTTP responses: in OpenAI's shape below `/v1`, and in FastAPI's elsewhere."""

import json
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from starlette.datastructures import Headers
from starlette.requests import Request
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from reconciler.runtime.agents.logged import failure_code

_STATUSES = {
    **dict.fromkeys(("bad-request", "bad-parameter", "unsupported-parameter"), 400),
    **dict.fromkeys(("no-route", "empty-message"), 400),
    "unknown-agent": 404,
    "approval-not-waiting": 409,
    "message-too-large": 413,
    "internal-error": 500,
}
_OPENAI_STATUSES = _STATUSES | {"agent-deleted": 404}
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
    return JSONResponse({"detail": str(error)}, _STATUSES.get(failure_code(error), 503))


def openai_response(error: Exception) -> JSONResponse:
    return JSONResponse(openai_error(error), _OPENAI_STATUSES.get(failure_code(error), 503))


def openai_error(error: Exception) -> dict[str, Any]:
    status = _OPENAI_STATUSES.get(code := failure_code(error), 503)
    text = _UNEXPECTED if status == 500 else str(error)
    return _shaped(status, text, code, getattr(error, "parameter", None))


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
