"""The HTTP server of `serve`, `run agent` and `dev`."""

import asyncio
import math
import socket
from collections.abc import Callable

import uvicorn
from fastapi import FastAPI

from reconciler.model.errors import WowbitsError
from reconciler.runtime.agents.host import Host
from reconciler.runtime.serving.access import take_token
from reconciler.runtime.serving.app import Service, open_app

LAST_REPLY_SECONDS = 30.0
_LAST_BYTES_SECONDS = 3  # for the errors to reach their clients
# Longer than clients and proxies keep an idle connection. If the server closed it first, it could
# do so just as a message is sent, and the sender could not tell whether that message had run.
_IDLE_SECONDS = 620


class _HttpServer(uvicorn.Server):
    def __init__(self, app: FastAPI) -> None:
        patience = math.ceil(LAST_REPLY_SECONDS) + _LAST_BYTES_SECONDS
        config = uvicorn.Config(
            app,
            log_level="warning",
            timeout_graceful_shutdown=patience,
            timeout_keep_alive=_IDLE_SECONDS,
        )
        super().__init__(config)
        self._host: Host = app.state.host

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        """End the replies that take too long with an error, before uvicorn cuts them off."""
        deadline = asyncio.get_running_loop().call_later(LAST_REPLY_SECONDS, self._host.stop_runs)
        await super().shutdown(sockets)
        deadline.cancel()
        self._host.stop_runs()
        if self.server_state.tasks:  # after a second signal, uvicorn has not waited for them
            await asyncio.wait(self.server_state.tasks, timeout=_LAST_BYTES_SECONDS)

    def handle_exit(self, sig: int, frame: object) -> None:
        """Stop, but do not raise the signal again: workers and traces are still to be closed."""
        self.force_exit, self.should_exit = self.should_exit, True


async def serve(service: Service, address: str, port: int, announce: Callable[[str], None]) -> None:
    """Serve until interrupted. Replies under way get some time to finish.

    `announce` gets the server's URL, once requests can be sent to it.
    """
    token = take_token(address)
    with _listening(address, port) as listener:
        async with open_app(service, token) as app:
            shown = f"[{address}]" if ":" in address else address
            announce(f"http://{shown}:{listener.getsockname()[1]}")
            await _HttpServer(app).serve([listener])


def _listening(address: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in address else socket.AF_INET
    try:
        return socket.create_server((address, port), family=family)
    except OSError as error:
        cause = (error.strerror or str(error)).partition(" (")[0]
        raise WowbitsError(
            f"Cannot listen on {address}, port {port}: {cause}. Choose another --host or --port.",
            code="cannot-listen",
        ) from None
