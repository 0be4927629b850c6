"""`wowbits run agent`, in this process or as a real one, and a client of its API."""

import json
import re
import signal
from contextlib import contextmanager
from functools import partial

import httpx
from anyio.from_thread import start_blocking_portal

from reconciler.model.event_marks import SPEAKER
from reconciler.runtime.serving.app import Service, open_app
from reconciler.runtime.serving.log import ServerLog
from reconciler.store.agent_reader import AgentReader
from reconciler.store.database import Database
from reconciler.store.location import locate
from tests.runtime.remote import PATIENCE
from tests.support.documents import project


class Client:
    def __init__(self, request, app, warnings, log=()):
        self.request, self.app, self.warnings, self.log = request, app, warnings, log

    def post(self, text, *, path="/run", user="u1", session="s1", headers=None, **fields):
        message = {"role": "user", "parts": [{"text": text}]}
        body = {"appName": self.app, "userId": user, "sessionId": session, "newMessage": message}
        return self.request("POST", path, json=body | fields, headers=headers)

    def say(self, text, **options):
        """The agent's reply: the last text that was meant for the user."""
        response = self.post(text, **options)
        assert response.status_code == 200, response.text
        spoken = [e for e in response.json() if SPEAKER in e.get("customMetadata", ())]
        return text_of(spoken[-1])

    def stream(self, text):
        lines = self.post(text, path="/run_sse", streaming=True).text.splitlines()
        return [json.loads(line.removeprefix("data: ")) for line in lines if line]

    def refusal(self, text="Hello"):
        response = self.post(text)
        assert response.status_code == 503, response.text
        return response.json()["detail"]

    def sessions(self, method="GET", session=None, *, user="u1", **options):
        path = f"/apps/{self.app}/users/{user}/sessions"
        return self.request(method, f"{path}/{session}" if session else path, **options)


def text_of(event):
    return "".join(part.get("text", "") for part in event.get("content", {}).get("parts", ()))


def deploy(workspace, *documents, functions=(), flags=()):
    workspace.define(project(), *documents, functions=functions)
    workspace.apply(*flags)


def service_of(database, names, write=print, web=False):
    source, log = AgentReader(database), ServerLog(write)
    return Service(source, database, log, names, web, hidden_database=database.location)


@contextmanager
def in_this_process(workspace, name="desk", *, web=False, token=None, patience=None):
    """The whole application but its socket, which saves importing ADK for each test.

    Without a name, it serves every agent.
    """
    warnings, entries = [], []

    def write(entry):
        entries.append(entry)
        if entry.text and entry.event != "tool":
            warnings.append(entry.text)

    database = Database(locate(workspace.url, None), patience=patience)
    opening = open_app(service_of(database, [name] if name else (), write, web), token)
    with (
        database,
        start_blocking_portal() as portal,
        portal.wrap_async_context_manager(opening) as app,
    ):
        http = httpx.AsyncClient(transport=httpx.ASGITransport(app), base_url="http://127.0.0.1")

        def request(*arguments, **options):
            return portal.call(partial(http.request, *arguments, **options))

        yield Client(request, name, warnings, entries)


@contextmanager
def as_a_process(workspace, *arguments, name="desk", env=None):
    """Stops it as a service manager would. `warnings` then holds the rest of its output."""
    with workspace.spawn("run", "agent", name, "--port", "0", *arguments, env=env) as process:
        try:
            greeting = process.stderr.readline()
            port = re.search(r"^Serving .*:(\d+)$", greeting)
            assert port, greeting
            with httpx.Client(base_url=f"http://127.0.0.1:{port[1]}", timeout=PATIENCE) as http:
                client = Client(http.request, name, [])
                yield client
        finally:
            process.send_signal(signal.SIGTERM)
            out, err = process.communicate(timeout=PATIENCE)
    assert (process.returncode, out) == (0, ""), err
    client.warnings += [line for line in err.splitlines() if " info message " not in line]
