"""OpenAI's protocol, with an agent as the model. Each request is a conversation of its own."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any
from uuid import uuid4

from google.genai import types
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from reconciler.model.errors import WowbitsError
from reconciler.runtime.agents.message import Message
from reconciler.runtime.agents.run import LiveRun
from reconciler.runtime.agents.steps import text_of
from reconciler.runtime.router import Router
from reconciler.runtime.serving.errors import openai_response
from reconciler.runtime.serving.intake import Intake
from reconciler.runtime.serving.openai_reply import Completion
from reconciler.runtime.serving.openai_request import CompletionRequest, addressing, fields_of
from reconciler.runtime.serving.served import Listing, NotServed

AUTO = "auto"


@dataclass(frozen=True)
class OpenAiApi:
    intake: Intake

    def routes(self) -> list[Route]:
        return [
            Route("/v1/models", self.models),
            Route("/v1/models/{name:path}", self.model),
            Route("/v1/chat/completions", self.complete, methods=["POST"]),
        ]

    async def models(self, _request: Request) -> Response:
        names = _model_names(await self.intake.agents.listing())
        return JSONResponse({"object": "list", "data": list(map(_as_model, names))})

    async def model(self, request: Request) -> Response:
        name = request.path_params["name"]
        if name not in _model_names(await self.intake.agents.listing()):
            raise NotServed(f'This server does not serve an agent "{name[:200]}".')
        return JSONResponse(_as_model(name))

    async def complete(self, request: Request) -> Response:
        async with self.intake.admitting("", "", ""):
            fields = fields_of(await request.body())
        conversation = str(uuid4())
        async with self.intake.admitting(*addressing(fields), conversation):
            asked = CompletionRequest.of(fields)
        completion = await self._begin(asked, conversation)
        watching = asyncio.create_task(_stop_if_client_leaves(request, completion.run))
        try:
            response = await completion.response()
        except Exception as error:
            response = openai_response(error)
            # OpenAI's clients would send the message again, and its tools would run twice.
            response.headers["x-should-retry"] = "false"
        finally:
            watching.cancel()
        response.headers["x-request-id"] = completion.run.report.id
        return response

    async def _begin(self, asked: CompletionRequest, conversation: str) -> Completion:
        intake, name, content = self.intake, asked.model, asked.message
        if name == AUTO:
            async with intake.admitting(name, asked.user, conversation):
                listing = await intake.agents.listing()
                if AUTO not in listing.active:
                    name, content = await asyncio.to_thread(_routed, listing, asked)
        async with intake.admitting(name, asked.user, conversation):
            found = await intake.agents.find(name)
            blueprint = found.blueprint
            message = Message(content, asked.user, conversation, streamed=asked.streamed)
            sessions = intake.sessions.of_agent(found.id)
            if asked.history:
                await sessions.create_with_history(asked.user, conversation, asked.history)
        return Completion(asked, blueprint, intake.host.send(blueprint, message, sessions))


def _model_names(listing: Listing) -> list[str]:
    active = listing.active
    return [*active, AUTO] if active and AUTO not in active else active


def _as_model(name: str) -> dict[str, Any]:
    return {"id": name, "object": "model", "created": 0, "owned_by": "wowbits"}


def _routed(listing: Listing, asked: CompletionRequest) -> tuple[str, types.Content]:
    """The agent that `wowbits chat` would pick after this history, and the message for it."""
    router, text = Router(listing.agents), text_of(asked.message)
    try:
        route = router.route(text)
    except WowbitsError as error:
        if error.code == "unknown-agent":  # its text would put a word of the message in the log
            cause = "The message begins with an @name that no agent has. /v1/models lists them."
            raise NotServed(cause) from None
        if error.code != "no-route":
            raise
        route = router.route(text, _previous_agent(router, asked.said_before))
    if route.message == text:
        return route.agent, asked.message
    files = [part for part in asked.message.parts or () if part.text is None]
    return route.agent, types.Content(role="user", parts=[types.Part(text=route.message), *files])


def _previous_agent(router: Router, said_before: Sequence[str]) -> str | None:
    for text in reversed(said_before):
        with suppress(WowbitsError):
            return router.route(text).agent
    return None


async def _stop_if_client_leaves(request: Request, run: LiveRun) -> None:
    while (await request.receive())["type"] != "http.disconnect":
        pass
    run.stop()
