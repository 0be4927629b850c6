"""ADK's web application, set up to take its agent and its conversations from the database."""

import os
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager
from tempfile import TemporaryDirectory

from fastapi import FastAPI, Request
from fastapi.responses import JSONResponse
from google.adk.apps import App
from google.adk.artifacts import InMemoryArtifactService
from google.adk.auth.credential_service.in_memory_credential_service import (
    InMemoryCredentialService,
)
from google.adk.cli.api_server import ApiServer
from google.adk.cli.dev_server import DevServer
from google.adk.evaluation.local_eval_set_results_manager import LocalEvalSetResultsManager
from google.adk.evaluation.local_eval_sets_manager import LocalEvalSetsManager
from google.adk.memory import InMemoryMemoryService
from google.adk.runners import Runner

from reconciler.model.errors import WowbitsError
from reconciler.runtime.agents.blueprint import blueprint
from reconciler.runtime.agents.host import Host
from reconciler.runtime.serving import web_ui
from reconciler.runtime.serving.access import RequireToken
from reconciler.runtime.serving.conversations import BadRequest, Conversations
from reconciler.runtime.serving.left_out import leave_out
from reconciler.runtime.serving.runner import RequestRunner
from reconciler.runtime.serving.served import Served
from reconciler.runtime.serving.tables import ConversationDatabase
from reconciler.store.location import Location


@asynccontextmanager
async def open_app(
    location: Location, name: str, *, web: bool, token: str | None, warn: Callable[[str], None]
) -> AsyncIterator[FastAPI]:
    """The application for an agent. What would fail every message is raised here instead."""
    with ConversationDatabase(location) as database, TemporaryDirectory() as scratch:
        async with Host(database, warn) as host:
            plan = blueprint(await host.read(), name)
            await host.prepare(plan)
            database.create_tables()
            served = Served(host, plan)
            server = _server(served, Conversations(database, served.id_of), web, scratch, warn)
            with _no_collector():
                app = server.get_fast_api_app(
                    web_assets_dir=str(web_ui.ASSETS) if web else None,
                    # Told of loopback, ADK refuses other Host headers. A proxy may send its own.
                    bind_host="0.0.0.0" if token else "127.0.0.1",
                )
            app.add_exception_handler(WowbitsError, _refusal)
            leave_out(app)
            if web:
                web_ui.keep_local(app)
            if token:
                app.add_middleware(RequireToken, token=token)
            yield app


def _server(
    served: Served,
    conversations: Conversations,
    web: bool,
    scratch: str,
    warn: Callable[[str], None],
) -> ApiServer:
    """`scratch` is an empty folder, for whatever ADK's developer tools want to write."""

    class Server(DevServer if web else ApiServer):  # type: ignore[misc]
        async def get_runner_async(self, app_name: str) -> Runner:
            """A runner for one request. ADK's own would be cached, and miss every apply."""
            agent = await served.current(app_name)
            runner = RequestRunner(
                app=App(name=served.app_name, root_agent=agent),
                session_service=conversations,
                artifact_service=self.artifact_service,
                auto_create_session=True,
            )
            runner.warn = warn
            return runner

    return Server(
        agent_loader=served,
        session_service=conversations,
        memory_service=InMemoryMemoryService(),
        artifact_service=InMemoryArtifactService(),
        credential_service=InMemoryCredentialService(),
        eval_sets_manager=LocalEvalSetsManager(scratch),
        eval_set_results_manager=LocalEvalSetResultsManager(scratch),
        agents_dir=scratch,
    )


def _refusal(_request: Request, error: Exception) -> JSONResponse:
    return JSONResponse({"detail": str(error)}, 400 if isinstance(error, BadRequest) else 503)


@contextmanager
def _no_collector() -> Iterator[None]:
    """ADK would export spans of every tool, APM or not, if it saw where the collector is."""
    hidden = {name: os.environ.pop(name) for name in list(os.environ) if "OTEL_" in name}
    try:
        yield
    finally:
        os.environ.update(hidden)
