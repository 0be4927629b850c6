"""The limit on the size of a request, which is enforced before the request is held in memory."""

from dataclasses import dataclass

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

LARGEST_REQUEST = 20 * 2**20  # bytes


@dataclass(frozen=True)
class LimitRequestSize:
    app: ASGIApp

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        received = 0

        async def counted() -> Message:
            nonlocal received
            _check(int(Headers(scope=scope).get("content-length", 0)))
            message = await receive()
            received += len(message.get("body", b""))
            _check(received)
            return message

        await self.app(scope, counted if scope["type"] == "http" else receive, send)


def _check(size: int) -> None:
    if size > LARGEST_REQUEST:
        raise HTTPException(413, f"A request may be at most {LARGEST_REQUEST // 2**20} MiB.")
