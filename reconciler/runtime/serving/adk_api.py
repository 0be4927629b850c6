"""ADK's web application, with its agents from a source and its conversations in a database."""

import os
import re
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from functools import wraps
from typing import Any

from fastapi import FastAPI
from fastapi.routing import APIRoute
from google.adk.artifacts import InMemoryArtifactService
from google.adk.auth.credential_service.in_memory_credential_service import (
    InMemoryCredentialService,
)
from google.adk.cli.api_server import ApiServer, RunAgentRequest
from google.adk.cli.dev_server import DevServer
from google.adk.cli.utils.base_agent_loader import BaseAgentLoader
from google.adk.evaluation.local_eval_set_results_manager import LocalEvalSetResultsManager
from google.adk.evaluation.local_eval_sets_manager import LocalEvalSetsManager
from google.adk.memory import InMemoryMemoryService
from google.adk.workflow import BaseNode
from starlette.types import ASGIApp, Receive, Scope, Send

from reconciler.model.errors import WowbitsError
from reconciler.runtime.agents.blueprint import identifier
from reconciler.runtime.serving import web_ui
from reconciler.runtime.serving.drawing import drawing_of
from reconciler.runtime.serving.errors import adk_response
from reconciler.runtime.serving.intake import Intake
from reconciler.runtime.serving.runner import RequestRunner
from reconciler.runtime.serving.served import Listing, NotServed, ServedAgents

# The routes at which ADK asks its loader for an agent.
_LOADS_AN_AGENT = re.compile(r"(?:/dev)?/apps/([^/]+)/(?:app-info$|.*graph[^/]*$)")
# Here ADK would turn "no such agent" into status 500.
_CREATES_A_SESSION = re.compile(r"/apps/([^/]+)/users/[^/]+/sessions(?:/[^/]+)?$")
# The user and the conversation of the request's message. ADK asks for a runner without them.
_sender: ContextVar[tuple[str, str] | None] = ContextVar("sender", default=None)


def adk_app(intake: Intake, scratch: str, *, web: bool, any_host: bool) -> FastAPI:
    """`scratch` is an empty folder, for whatever ADK's developer tools want to write."""

    class AdkServer(DevServer if web else ApiServer):  # type: ignore[misc]
        async def get_runner_async(self, app_name: str) -> RequestRunner:
            """A runner for one request. ADK's own would be cached, and miss every apply."""
            try:
                found = await intake.agents.find(app_name)
                _ = found.blueprint  # it raises if the agent takes no messages
            except WowbitsError as error:
                if sender := _sender.get():
                    await intake.refuse(app_name, *sender, error)
                raise
            return RequestRunner(intake, app_name, found, self.artifact_service, web)

    loader = _Loader(intake.agents)
    server = AdkServer(
        agent_loader=loader,
        session_service=intake.sessions,
        memory_service=InMemoryMemoryService(),
        artifact_service=InMemoryArtifactService(),
        credential_service=InMemoryCredentialService(),
        eval_sets_manager=LocalEvalSetsManager(scratch),
        eval_set_results_manager=LocalEvalSetResultsManager(scratch),
        agents_dir=scratch,
    )
    with _otel_variables_hidden():
        app: FastAPI = server.get_fast_api_app(
            web_assets_dir=str(web_ui.ASSETS) if web else None,
            # On loopback ADK refuses other Host headers, which a proxy may send.
            bind_host="0.0.0.0" if any_host else "127.0.0.1",
        )
    for route in app.routes:
        if isinstance(route, APIRoute) and route.path in ("/run", "/run_sse"):
            route.endpoint = route.dependant.call = _noting_the_sender(route.endpoint)
    app.add_middleware(_ReadAhead, loader=loader)
    app.user_middleware.append(app.user_middleware.pop(0))  # after ADK's checks of the origin
    return app


def _noting_the_sender(endpoint: Callable[..., Awaitable[Any]]) -> Callable[..., Awaitable[Any]]:
    @wraps(endpoint)
    async def noting(req: RunAgentRequest, **others: Any) -> Any:
        _sender.set((req.user_id, req.session_id))
        return await endpoint(req, **others)

    return noting


class _Loader(BaseAgentLoader):
    """ADK asks it on the event loop, so it answers from what `_ReadAhead` has just read."""

    listing: Listing

    def __init__(self, agents: ServedAgents) -> None:
        self.agents = agents

    def list_agents(self) -> list[str]:
        return [self.listing.app_names[name] for name in self.listing.active]

    def list_agents_detailed(self) -> list[dict[str, Any]]:
        return [
            {
                "name": self.listing.app_names[name],
                "root_agent_name": identifier(name),
                "description": self.listing.agents[name].description,
                "language": "python",
            }
            for name in self.listing.active
        ]

    def load_agent(self, agent_name: str) -> BaseNode:
        if not (found := self.agents.last_found(agent_name)):
            raise NotServed(f'This server has no agent "{agent_name}".')
        return drawing_of(found.blueprint)


@dataclass(frozen=True)
class _ReadAhead:
    app: ASGIApp
    loader: _Loader

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        path = scope.get("path", "")
        try:
            if path == "/list-apps":
                self.loader.listing = await self.loader.agents.listing()
            elif loading := _LOADS_AN_AGENT.match(path):
                await self.loader.agents.find(loading[1])
            elif scope.get("method") == "POST" and (creating := _CREATES_A_SESSION.match(path)):
                await self.loader.agents.id_of(creating[1])
        except WowbitsError as error:
            await adk_response(error)(scope, receive, send)
        else:
            await self.app(scope, receive, send)


@contextmanager
def _otel_variables_hidden() -> Iterator[None]:
    """ADK would export spans of every tool, APM or not, if it saw where the collector is."""
    hidden = {name: os.environ.pop(name) for name in list(os.environ) if "OTEL_" in name}
    try:
        yield
    finally:
        os.environ.update(hidden)
