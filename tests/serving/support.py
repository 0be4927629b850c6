"""`wowbits serve` in this process, on a real port, for clients that bring their own sockets."""

import socket
from contextlib import contextmanager
from typing import NamedTuple

import httpx
import openai
import uvicorn
from anyio.from_thread import start_blocking_portal

from reconciler.runtime.serving.app import open_app
from reconciler.store.database import Database
from reconciler.store.location import locate
from tests.runtime.remote import PATIENCE
from tests.runtime.servers import service_of

TOKEN = "0123456789abcdef0123"


class Listening(NamedTuple):
    http: httpx.Client
    openai: openai.OpenAI  # it has the server's token
    log: list

    def ask(self, model, text="Hi", *, before=(), **options):
        messages = [*before, {"role": "user", "content": text}]
        return self.openai.chat.completions.create(model=model, messages=messages, **options)


@contextmanager
def on_a_port(workspace, *names, token=None):
    log = []
    with (
        Database(locate(workspace.url, None)) as database,
        socket.create_server(("127.0.0.1", 0)) as listener,
        start_blocking_portal() as portal,
        portal.wrap_async_context_manager(
            open_app(service_of(database, names, log.append), token)
        ) as app,
    ):
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        server = uvicorn.Server(uvicorn.Config(app, log_config=None))
        serving = portal.start_task_soon(server.serve, [listener])
        try:
            with (
                httpx.Client(base_url=url, timeout=PATIENCE) as http,
                openai.OpenAI(base_url=f"{url}/v1", api_key=token or "none") as client,
            ):
                yield Listening(http, client, log)
        finally:
            server.should_exit = True
            serving.result()


def pieces_of(stream):
    return [c.choices[0].delta.content for c in stream if c.choices and c.choices[0].delta.content]
