"""Who may use the server: anyone on this machine, or whoever has the token."""

import base64
import hmac
import ipaddress
import os
from dataclasses import dataclass, field

from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send
from starlette.websockets import WebSocketClose

from reconciler.model.errors import WowbitsError
from reconciler.runtime.environment import TOKEN_VARIABLE

_OPEN = ("/health", "/ready")
_SHORTEST_TOKEN = 16
_MAKE_ONE = "`openssl rand -hex 32` makes one"


def take_token(host: str) -> str | None:
    """The token, taken out of the environment so that no function inherits it."""
    token = os.environ.pop(TOKEN_VARIABLE, "").strip()
    if token and len(token) < _SHORTEST_TOKEN:
        raise WowbitsError(
            f"{TOKEN_VARIABLE} is too short to resist guessing. "
            f"Use at least {_SHORTEST_TOKEN} characters; {_MAKE_ONE}.",
            code="short-api-token",
        )
    if not token and not _is_loopback(host):
        raise WowbitsError(
            f"On {host}, anyone who can reach the port could run the agent's tools and read its "
            f"conversations. Set {TOKEN_VARIABLE} to a token that clients must send; {_MAKE_ONE}.",
            code="no-api-token",
        )
    return token or None


def _is_loopback(host: str) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


@dataclass(frozen=True)
class RequireToken:
    """Takes the token as a bearer token, or as the password that a browser asks for."""

    app: ASGIApp
    token: str = field(repr=False)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan" or scope["path"] in _OPEN or is_admitted(scope, self.token):
            await self.app(scope, receive, send)
        elif scope["type"] == "websocket":
            await WebSocketClose()(scope, receive, send)
        else:
            detail = f"Send the value of {TOKEN_VARIABLE} as `Authorization: Bearer TOKEN`."
            challenge = {"WWW-Authenticate": 'Basic realm="wowbits", charset="UTF-8"'}
            await JSONResponse({"detail": detail}, 401, challenge)(scope, receive, send)


def is_admitted(scope: Scope, token: str) -> bool:
    scheme, _, value = Headers(scope=scope).get("authorization", "").partition(" ")
    given = value.strip().encode("latin-1")
    if scheme.lower() == "basic":
        try:
            given = base64.b64decode(given).partition(b":")[2]
        except ValueError:
            return False
    elif scheme.lower() != "bearer":
        return False
    return hmac.compare_digest(given, token.encode())
