"""Checks of a request's body as it arrives, so that nothing of a bad one is held or stored."""

import json
import re
from dataclasses import dataclass

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

LARGEST_REQUEST = 20 * 2**20  # bytes
_SURROGATE = re.compile(rb"\\u[dD][89a-fA-F]|\xed[\xa0-\xbf]")


@dataclass(frozen=True)
class CheckBody:
    app: ASGIApp

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        body = bytearray()

        async def checked() -> Message:
            _check_size(int(Headers(scope=scope).get("content-length", 0)))
            message = await receive()
            body.extend(message.get("body", b""))
            _check_size(len(body))
            if not message.get("more_body"):
                _check_text(body)
                body.clear()
            return message

        await self.app(scope, checked if scope["type"] == "http" else receive, send)


def _check_text(body: bytearray) -> None:
    """JSON can spell half of a surrogate pair, which could be stored but never sent back."""
    try:
        if _SURROGATE.search(body):
            json.dumps(json.loads(body), ensure_ascii=False).encode()
    except UnicodeEncodeError:
        cause = "The request holds half of a surrogate pair, which is not text."
        raise HTTPException(400, cause) from None
    except (ValueError, RecursionError):
        pass  # the route says what is wrong with its JSON


def _check_size(size: int) -> None:
    if size > LARGEST_REQUEST:
        raise HTTPException(413, f"A request may be at most {LARGEST_REQUEST // 2**20} MiB.")
