"""Answering one message: the three execution modes, as an ADK dynamic workflow.

Each `llm` node runs as a single-turn `LlmAgent` that is made for that one run, on a branch of its
own. Names and call ids therefore never have to be unique, and a skill may run under any number of
parents, or twice at once.
"""

import asyncio
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple
from uuid import uuid4

from google.adk.agents import LlmAgent
from google.adk.agents.context import Context
from google.adk.agents.invocation_context import LlmCallsLimitExceededError
from google.adk.models.base_llm import BaseLlm
from google.adk.models.llm_request import LlmRequest
from google.adk.models.llm_response import LlmResponse
from google.genai import types

from reconciler.model.address import Address
from reconciler.model.errors import WowbitsError
from reconciler.runtime.agents.adk_private import DynamicNodeFailError
from reconciler.runtime.agents.blueprint import Blueprint, identifier
from reconciler.runtime.agents.prompts import Brief, StepResult, system_prompt, user_prompt
from reconciler.runtime.agents.tools import CallResult, OfferedTool, adk_tools
from reconciler.runtime.agents.transcript import AUTHOR, SPEAKER, Transcript, steps_so_far, text_of
from reconciler.runtime.functions import ToolError
from reconciler.runtime.functions.declarations import Declaration

_REQUEST = {
    "type": "object",
    "properties": {"request": {"type": "string", "description": "What the skill should do."}},
    "required": ["request"],
    "additionalProperties": False,
}


class Answer(NamedTuple):
    """What running one node gave."""

    text: str
    results: tuple[StepResult, ...]  # what later steps get to see
    spoken: bool = False  # whether a model has already said the text to the user


@dataclass(frozen=True)
class Turn:
    blueprint: Blueprint
    message: types.Content
    transcript: Transcript
    models: Mapping[Address, BaseLlm]
    offered: Mapping[Address, list[OfferedTool]]
    warn: Callable[[str], None]

    async def run(self, context: Context, node: Address, brief: Brief) -> Answer:
        """Raises `DynamicNodeFailError` if a model fails and no `llm` node above handles it."""
        mode = self.blueprint.mode(node)
        perform = {"llm": self._llm, "sequential": self._sequential, "parallel": self._parallel}
        answer = await perform[mode](context, node, brief.with_guardrails_of(self.blueprint[node]))
        if key := self.blueprint[node].config.output_key:
            context.state[key] = answer.text
        if key or mode == "llm":
            own = StepResult(node.name, key, answer.text)
            return answer._replace(results=(*answer.results, own))
        return answer

    async def _sequential(self, context: Context, node: Address, brief: Brief) -> Answer:
        *earlier, last = self.blueprint.skills(node)
        results: list[StepResult] = []
        for step in earlier:
            quiet = replace(brief, speaks=False).with_results(results)
            results += (await self.run(context, step, quiet)).results
        answer = await self.run(context, last, brief.with_results(results))
        return answer._replace(results=(*results, *answer.results))

    async def _parallel(self, context: Context, node: Address, brief: Brief) -> Answer:
        quiet = replace(brief, speaks=False)
        try:
            async with asyncio.TaskGroup() as group:
                branches = {
                    skill.name: group.create_task(self.run(context, skill, quiet))
                    for skill in self.blueprint.skills(node)
                }
        except ExceptionGroup as failures:
            raise failures.exceptions[0] from None
        answers = {name: branch.result() for name, branch in branches.items()}
        return Answer(
            "\n\n".join(f"## {name}\n\n{answer.text}" for name, answer in answers.items()),
            tuple(result for answer in answers.values() for result in answer.results),
        )

    async def _llm(self, context: Context, node: Address, brief: Brief) -> Answer:
        saved: list[StepResult] = []  # the output_key values of the skills that it has called
        skills = [self._skill(skill, brief, saved) for skill in self.blueprint.skills(node)]
        tools = adk_tools([*self.offered[node], *skills])
        name, node_id = identifier(node.name), self.blueprint.id_of(node)
        branch = f"{name}@{uuid4().hex[:12]}"
        before = [
            *self.transcript.for_node(node_id, {tool.name for tool in tools}),
            user_prompt(self.message, brief),
        ]

        def set_contents(callback_context: Context, llm_request: LlmRequest) -> None:
            steps = steps_so_far(callback_context.session.events, branch)
            llm_request.contents = [content.model_copy(deep=True) for content in (*before, *steps)]

        def mark_author(callback_context: Context, llm_response: LlmResponse) -> None:
            marks = {AUTHOR: node_id, SPEAKER: node_id} if brief.speaks else {AUTHOR: node_id}
            llm_response.custom_metadata = {**(llm_response.custom_metadata or {}), **marks}

        agent = LlmAgent(
            name=name,
            mode="single_turn",
            model=self.models[node],
            # A callable, because ADK would take every `{word}` in a string for a state key.
            instruction=lambda now: system_prompt(
                self.blueprint[node], brief, now.state, self.blueprint.output_keys
            ),
            tools=[*tools],
            before_model_callback=set_contents,
            after_model_callback=mark_author,
        )
        try:
            await context.run_node(agent, self.message, override_branch=branch)
        except DynamicNodeFailError as failure:
            if isinstance(failure.error, LlmCallsLimitExceededError):
                failure.error = WowbitsError(
                    f"{node} was stopped: {failure.error}.", code="too-many-model-calls"
                )
            raise
        steps = steps_so_far(context.session.events, branch)
        text = text_of(steps[-1]) if steps and steps[-1].role == "model" else ""
        return Answer(text, tuple(saved), spoken=brief.speaks)

    def _skill(self, skill: Address, brief: Brief, saved: list[StepResult]) -> OfferedTool:
        """A skill as a tool, so that its parent gets control back."""
        description = self.blueprint[skill].description or f"The {skill.name} skill."
        declared = Declaration(skill.name, description, _REQUEST)

        async def call(arguments: dict[str, Any], context: Context) -> CallResult:
            try:
                request = declared.checked(arguments)["request"]
            except ToolError as error:
                return CallResult.error("not_run", str(error))
            try:
                asked = replace(brief, request=request, speaks=False).with_results(saved)
                answer = await self.run(context, skill, asked)
            except DynamicNodeFailError as failure:
                self.warn(str(failure.error))
                return CallResult.error("failed", str(failure.error))
            saved.extend(result for result in answer.results if result.key)
            return CallResult.of(answer.text)

        return OfferedTool(skill.name, "skill", description, _REQUEST, call)
