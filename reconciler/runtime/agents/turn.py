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
from google.adk.workflow._errors import DynamicNodeFailError
from google.genai import types

from reconciler.model.address import Address
from reconciler.model.errors import WowbitsError
from reconciler.runtime.agents.blueprint import Blueprint, identifier
from reconciler.runtime.agents.history import AUTHOR, SPEAKER, History, steps_so_far, text_of
from reconciler.runtime.agents.prompts import Brief, Result, opening, system_prompt
from reconciler.runtime.agents.tools import Offer, adk_tools
from reconciler.runtime.functions import ToolError
from reconciler.runtime.functions.declarations import Declaration

_REQUEST = {
    "type": "object",
    "properties": {"request": {"type": "string", "description": "What the skill should do."}},
    "required": ["request"],
    "additionalProperties": False,
}


class Outcome(NamedTuple):
    text: str
    results: tuple[Result, ...]  # what later steps get to see
    spoken: bool = False  # whether a model has already said the text to the user


@dataclass(frozen=True)
class Turn:
    plan: Blueprint
    message: types.Content
    history: History
    models: Mapping[Address, BaseLlm]
    offers: Mapping[Address, list[Offer]]
    warn: Callable[[str], None]

    async def run(self, context: Context, node: Address, brief: Brief) -> Outcome:
        """Raises `DynamicNodeFailError` if a model fails with no `llm` node above to be told."""
        mode = self.plan.mode(node)
        perform = {"llm": self._llm, "sequential": self._sequential, "parallel": self._parallel}
        outcome = await perform[mode](context, node, brief.under(self.plan[node]))
        if key := self.plan[node]["config"]["output_key"]:
            context.state[key] = outcome.text
        if key or mode == "llm":
            own = Result(node.name, key, outcome.text)
            return outcome._replace(results=(*outcome.results, own))
        return outcome

    async def _sequential(self, context: Context, node: Address, brief: Brief) -> Outcome:
        *earlier, last = self.plan.skills(node)
        results: list[Result] = []
        for step in earlier:
            quiet = replace(brief, speaks=False).after(results)
            results += (await self.run(context, step, quiet)).results
        outcome = await self.run(context, last, brief.after(results))
        return outcome._replace(results=(*results, *outcome.results))

    async def _parallel(self, context: Context, node: Address, brief: Brief) -> Outcome:
        quiet = replace(brief, speaks=False)
        try:
            async with asyncio.TaskGroup() as group:
                branches = {
                    skill.name: group.create_task(self.run(context, skill, quiet))
                    for skill in self.plan.skills(node)
                }
        except ExceptionGroup as failures:
            raise failures.exceptions[0] from None
        outcomes = {name: branch.result() for name, branch in branches.items()}
        return Outcome(
            "\n\n".join(f"## {name}\n\n{outcome.text}" for name, outcome in outcomes.items()),
            tuple(result for outcome in outcomes.values() for result in outcome.results),
        )

    async def _llm(self, context: Context, node: Address, brief: Brief) -> Outcome:
        saved: list[Result] = []  # the output_key values of the skills that it has called
        skills = [self._skill(skill, brief, saved) for skill in self.plan.skills(node)]
        tools = adk_tools([*self.offers[node], *skills])
        name, row = identifier(node.name), self.plan.id_of(node)
        branch = f"{name}@{uuid4().hex[:12]}"
        before = [
            *self.history.read_by(row, {tool.name for tool in tools}),
            opening(self.message, brief),
        ]

        def set_contents(callback_context: Context, llm_request: LlmRequest) -> None:
            steps = steps_so_far(callback_context.session.events, branch)
            llm_request.contents = [content.model_copy(deep=True) for content in (*before, *steps)]

        def sign(callback_context: Context, llm_response: LlmResponse) -> None:
            marks = {AUTHOR: row, SPEAKER: row} if brief.speaks else {AUTHOR: row}
            llm_response.custom_metadata = {**(llm_response.custom_metadata or {}), **marks}

        agent = LlmAgent(
            name=name,
            mode="single_turn",
            model=self.models[node],
            # A callable, because ADK would take every `{word}` in a string for a state key.
            instruction=lambda now: system_prompt(
                self.plan[node], brief, now.state, self.plan.output_keys
            ),
            tools=[*tools],
            before_model_callback=set_contents,
            after_model_callback=sign,
        )
        try:
            await context.run_node(agent, self.message, override_branch=branch)
        except DynamicNodeFailError as failure:
            if isinstance(failure.error, LlmCallsLimitExceededError):
                failure.error = WowbitsError(f"{node} was stopped: {failure.error}.")
            raise
        steps = steps_so_far(context.session.events, branch)
        text = text_of(steps[-1]) if steps and steps[-1].role == "model" else ""
        return Outcome(text, tuple(saved), spoken=brief.speaks)

    def _skill(self, skill: Address, brief: Brief, saved: list[Result]) -> Offer:
        """A skill as a tool, so that its parent gets control back."""
        description = self.plan[skill]["description"] or f"The {skill.name} skill."
        declared = Declaration(skill.name, description, _REQUEST)

        async def call(arguments: dict[str, Any], context: Context) -> Any:
            try:
                request = declared.checked(arguments)["request"]
            except ToolError as error:
                return {"error": str(error)}
            try:
                asked = replace(brief, request=request, speaks=False).after(saved)
                outcome = await self.run(context, skill, asked)
            except DynamicNodeFailError as failure:
                self.warn(str(failure.error))
                return {"error": str(failure.error)}
            saved.extend(result for result in outcome.results if result.key)
            return {"result": outcome.text}

        return Offer(skill.name, "skill", description, _REQUEST, call)
