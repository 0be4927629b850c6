"""ADK's web application, with its agent from a release and its conversations in a database."""

import asyncio
import os
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager
from tempfile import TemporaryDirectory

from fastapi import FastAPI, Request
from fastapi.responses import JSONResponse
from google.adk.artifacts import InMemoryArtifactService
from google.adk.auth.credential_service.in_memory_credential_service import (
    InMemoryCredentialService,
)
from google.adk.cli.api_server import ApiServer
from google.adk.cli.dev_server import DevServer
from google.adk.evaluation.local_eval_set_results_manager import LocalEvalSetResultsManager
from google.adk.evaluation.local_eval_sets_manager import LocalEvalSetsManager
from google.adk.memory import InMemoryMemoryService

from reconciler.model.errors import WowbitsError
from reconciler.model.release import ReadRelease
from reconciler.runtime.agents.approvals import NotWaiting
from reconciler.runtime.agents.blueprint import Blueprint
from reconciler.runtime.agents.host import Host
from reconciler.runtime.agents.message import BadRequest, TooLarge
from reconciler.runtime.serving import web_ui
from reconciler.runtime.serving.access import RequireToken
from reconciler.runtime.serving.left_out import leave_out
from reconciler.runtime.serving.limits import LimitRequestSize
from reconciler.runtime.serving.runner import RequestRunner
from reconciler.runtime.serving.served import ServedAgent
from reconciler.runtime.serving.sessions import SessionService
from reconciler.store.conversations import ConversationStore
from reconciler.store.database import Database

_STATUSES = ((TooLarge, 413), (BadRequest, 400), (NotWaiting, 409))


@asynccontextmanager
async def open_app(
    read_release: ReadRelease,
    database: Database,
    name: str,
    *,
    web: bool,
    token: str | None,
    warn: Callable[[str], None],
) -> AsyncIterator[FastAPI]:
    """The application for an agent, whose conversations are kept in `database`.

    What would fail every message is raised here instead.
    """
    with TemporaryDirectory() as scratch:
        async with Host(warn, hidden_database=database.location) as host:
            blueprint = Blueprint.of(await asyncio.to_thread(read_release), name)
            await host.prepare(blueprint)
            store = ConversationStore(database)
            store.prepare()
            served = ServedAgent(read_release, blueprint)
            server = _server(host, served, SessionService(store, served.id_of), web, scratch)
            with _otel_variables_hidden():
                app = server.get_fast_api_app(
                    web_assets_dir=str(web_ui.ASSETS) if web else None,
                    # On loopback ADK refuses other Host headers, which a proxy may send.
                    bind_host="0.0.0.0" if token else "127.0.0.1",
                )
            app.add_exception_handler(WowbitsError, _error_response)
            app.add_middleware(LimitRequestSize)
            app.state.host = host
            leave_out(app)
            if web:
                web_ui.keep_local(app)
            if token:
                app.add_middleware(RequireToken, token=token)
            yield app


def _server(
    host: Host, served: ServedAgent, sessions: SessionService, web: bool, scratch: str
) -> ApiServer:
    """`scratch` is an empty folder, for whatever ADK's developer tools want to write."""

    class AdkServer(DevServer if web else ApiServer):  # type: ignore[misc]
        async def get_runner_async(self, app_name: str) -> RequestRunner:
            """A runner for one request. ADK's own would be cached, and miss every apply."""
            blueprint = await served.current(app_name)
            return RequestRunner(host, blueprint, sessions, self.artifact_service, web)

    return AdkServer(
        agent_loader=served,
        session_service=sessions,
        memory_service=InMemoryMemoryService(),
        artifact_service=InMemoryArtifactService(),
        credential_service=InMemoryCredentialService(),
        eval_sets_manager=LocalEvalSetsManager(scratch),
        eval_set_results_manager=LocalEvalSetResultsManager(scratch),
        agents_dir=scratch,
    )


def _error_response(_request: Request, error: Exception) -> JSONResponse:
    status = next((status for kind, status in _STATUSES if isinstance(error, kind)), 503)
    return JSONResponse({"detail": str(error)}, status)


@contextmanager
def _otel_variables_hidden() -> Iterator[None]:
    """ADK would export spans of every tool, APM or not, if it saw where the collector is."""
    hidden = {name: os.environ.pop(name) for name in list(os.environ) if "OTEL_" in name}
    try:
        yield
    finally:
        os.environ.update(hidden)
