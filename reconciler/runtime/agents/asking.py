"""Asking a node's model for its next step, and putting the reply on record."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import aclosing
from typing import Any, NamedTuple
from uuid import uuid4

from google.adk.agents.run_config import RunConfig, StreamingMode  # type: ignore[attr-defined]
from google.adk.models.llm_request import LlmRequest
from google.adk.models.llm_response import LlmResponse
from google.genai import types

from reconciler.model.address import Address
from reconciler.model.errors import WowbitsError
from reconciler.model.event_marks import AUTHOR, HELD, LEFT_OUT, ORDER, SKILL_CALLS, SPEAKER
from reconciler.runtime.agents.approvals import order_of_steps
from reconciler.runtime.agents.blueprint import Blueprint, identifier
from reconciler.runtime.agents.fitting import Prompt
from reconciler.runtime.agents.journal import Journal
from reconciler.runtime.agents.model import Model, NodeRequest
from reconciler.runtime.agents.skills import Offer, OfferedSkill
from reconciler.runtime.agents.tools import OfferedTool


class Question(NamedTuple):
    node: Address
    branch: str
    system_prompt: Prompt
    contents: Sequence[types.Content]
    offered: Mapping[str, Offer]
    speaks: bool


class ModelAsker:
    def __init__(
        self, blueprint: Blueprint, journal: Journal, model_of: Callable[[Address], Model]
    ) -> None:
        self._blueprint = blueprint
        self._journal = journal
        self._model_of = model_of
        self._config = journal.context.run_config or RunConfig()
        self._asked = len(journal.steps.all)  # those before a pause count too

    def check_room_for(self, node: Address) -> None:
        """Refuse at once a node whose steps and branches alone are too many for one message."""
        self._check(node, self._blueprint.fewest_model_calls(node))

    def _check(self, node: Address, calls: int) -> None:
        if 0 < (limit := self._config.max_llm_calls) < calls:
            raise WowbitsError(
                f"{node} was stopped: one message may cause at most {limit} model calls. "
                "ADK_MAX_LLM_CALLS changes that.",
                code="too-many-model-calls",
            )

    async def ask(self, question: Question) -> None:
        """Add one step to the question's branch. Its pieces go to the client as they come."""
        self._asked += 1
        self._check(self._blueprint.agent, self._asked)
        journal, model = self._journal, self._model_of(question.node)
        author, node_id = identifier(question.node.name), self._blueprint.id_of(question.node)
        marks = {AUTHOR: node_id, SPEAKER: node_id} if question.speaks else {AUTHOR: node_id}
        where = {"id": str(uuid4()), "branch": question.branch}
        streamed = self._config.streaming_mode == StreamingMode.SSE
        last = LlmResponse()
        parts: list[types.Part] = []
        request = _request(model, question)
        responses = model.generate_content_async(request, streamed)
        async with journal.spans.model(request, where["id"]) as observe, aclosing(responses):
            async for response in responses:
                observe(response)
                if response.partial:
                    piece = {"content": response.content, "partial": True}
                    journal.send(journal.event(author, marks, **where, **piece))
                else:
                    last = response
                    parts += (response.content and response.content.parts) or ()
        calls = [part.function_call for part in parts if part.function_call]
        _give_distinct_ids(calls)
        marks |= _marks_of(calls, question.offered)
        if HELD in marks:
            marks[ORDER] = order_of_steps(self._blueprint)
        if left_out := (last.custom_metadata or {}).get(LEFT_OUT):
            marks[LEFT_OUT] = left_out
        reply = journal.event(
            author,
            marks,
            content=types.Content(role="model", parts=parts) if parts else None,
            partial=False,
            model_version=last.model_version,
            finish_reason=last.finish_reason,
            usage_metadata=last.usage_metadata,
            grounding_metadata=last.grounding_metadata,
            **where,
        )
        await journal.record(reply)


def _request(model: Model, question: Question) -> LlmRequest:
    declarations = [
        types.FunctionDeclaration(
            name=name, description=tool.description, parameters_json_schema=tool.parameters
        )
        for name, tool in question.offered.items()
    ]
    config = types.GenerateContentConfig(
        system_instruction=question.system_prompt(None) or None,
        tools=[types.Tool(function_declarations=declarations)] if declarations else None,
    )
    request = NodeRequest(model=model.model, config=config, prompt=question.system_prompt)
    request.contents = list(question.contents)
    return request


def _give_distinct_ids(calls: Sequence[types.FunctionCall]) -> None:
    """A result finds its call by the id, which a provider may leave out or repeat."""
    seen = set()
    for call in calls:
        if not call.id or call.id in seen:
            call.id = f"call_{uuid4().hex[:24]}"
        seen.add(call.id)


def _marks_of(calls: Sequence[types.FunctionCall], offered: Mapping[str, Offer]) -> dict[str, Any]:
    tools = {call.id: offered[call.name] for call in calls if call.name and call.name in offered}
    marks = {
        HELD: {
            call_id: tool.digest
            for call_id, tool in tools.items()
            if isinstance(tool, OfferedTool) and tool.needs_approval
        },
        SKILL_CALLS: [call_id for call_id, tool in tools.items() if isinstance(tool, OfferedSkill)],
    }
    return {key: value for key, value in marks.items() if value}
