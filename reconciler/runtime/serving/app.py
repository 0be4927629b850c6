"""The web application of `serve`, `run agent` and `dev`."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from tempfile import TemporaryDirectory

from fastapi import FastAPI
from starlette.routing import Route

from reconciler.model.errors import WowbitsError
from reconciler.model.kinds import Agent
from reconciler.model.release import AgentSource
from reconciler.runtime.agents.host import Host
from reconciler.runtime.notices import Notice
from reconciler.runtime.serving import web_ui
from reconciler.runtime.serving.access import RequireToken
from reconciler.runtime.serving.adk_api import adk_app
from reconciler.runtime.serving.errors import ShapeForOpenAi, error_response
from reconciler.runtime.serving.intake import Intake
from reconciler.runtime.serving.left_out import leave_out
from reconciler.runtime.serving.limits import CheckBody
from reconciler.runtime.serving.log import ServerLog
from reconciler.runtime.serving.metrics import Metrics
from reconciler.runtime.serving.openai_api import OpenAiApi
from reconciler.runtime.serving.readiness import Readiness
from reconciler.runtime.serving.served import ServedAgents
from reconciler.runtime.serving.sessions import SessionService
from reconciler.store.conversations import ConversationStore
from reconciler.store.database import Database
from reconciler.store.location import Location
from reconciler.store.run_log import RunLog


@dataclass(frozen=True)
class Service:
    """What a server offers, and where it keeps things."""

    source: AgentSource
    conversations: Database
    log: ServerLog
    names: Sequence[str] = ()  # the agents to serve; all of them if there are none
    web: bool = False  # whether to serve ADK's web UI
    logs_runs: bool = True  # in the database of the conversations
    hidden_database: Location | None = None  # no function gets a variable that opens it


@asynccontextmanager
async def open_app(service: Service, token: str | None) -> AsyncIterator[FastAPI]:
    """Raises `WowbitsError` if an agent that is named is missing, or none of those can answer."""
    log, database = service.log, service.conversations

    def unlogged(text: str) -> None:
        log.warn(Notice("runs-not-logged", text))

    async with AsyncExitStack() as stack:
        scratch = stack.enter_context(TemporaryDirectory())
        run_log = stack.enter_context(RunLog(database, unlogged)) if service.logs_runs else None
        host = Host(log.warn, hidden_database=service.hidden_database, run_log=run_log)
        metrics = Metrics(lambda: host.running)
        host.observers += [log.ended, metrics.count]
        await stack.enter_async_context(host)
        agents = ServedAgents(service.source, service.names)
        await _prepare(host, agents, service.names)
        if service.logs_runs:
            await _warn_of_keys(host, agents, service.names)
        store = ConversationStore(database)
        await asyncio.to_thread(store.prepare)
        intake = Intake(host, agents, SessionService(store, agents.id_of), log, metrics)

        app = adk_app(intake, scratch, web=service.web, any_host=token is not None)
        app.router.routes[:0] = [
            *OpenAiApi(intake).routes(),
            Route("/ready", Readiness(intake, store, token).page),
            Route("/metrics", metrics.page),
        ]
        app.add_exception_handler(WowbitsError, error_response)
        app.state.host = host
        leave_out(app)
        if service.web:
            web_ui.keep_local(app)
        app.add_middleware(CheckBody)
        if token:
            app.add_middleware(RequireToken, token=token)
        app.add_middleware(ShapeForOpenAi)
        yield app


async def _prepare(host: Host, agents: ServedAgents, names: Sequence[str]) -> None:
    """Start what the named agents need. Any other agent starts nothing before its first message."""
    for name in names:
        (await agents.listing()).release.get(Agent, name)
    failures = []
    for name in names:
        try:
            await host.prepare((await agents.find(name)).blueprint)
        except WowbitsError as error:
            failures.append(error)
    if names and len(failures) == len(names):
        raise failures[0]
    for failure in failures:
        host.warn(Notice(failure.code, str(failure)))


async def _warn_of_keys(host: Host, agents: ServedAgents, names: Sequence[str]) -> None:
    """Of the named agents, or else of the first one. `/ready` looks further."""
    for name in names or (await agents.listing()).active[:1]:
        try:
            host.check((await agents.find(name)).blueprint)
        except WowbitsError as error:
            if error.code == "no-provider-key":
                host.warn(Notice(error.code, str(error)))
