"""Answering one message: the three execution modes.

A turn that paused for an approval is resumed by running it again from the top. Each run of a node
finds the steps that are on record for its branch, and goes on after the last of them.
"""

import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

from google.genai import types

from reconciler.model.address import Address
from reconciler.model.event_marks import ORDER, SAVED, SPEAKER
from reconciler.runtime.agents.approvals import Lapsed, order_of_steps
from reconciler.runtime.agents.asking import ModelAsker, Question
from reconciler.runtime.agents.blueprint import Blueprint, identifier
from reconciler.runtime.agents.calling import ToolCaller
from reconciler.runtime.agents.exchange import ModelError
from reconciler.runtime.agents.journal import Journal
from reconciler.runtime.agents.past_calls import PastCall
from reconciler.runtime.agents.prompts import Brief, StepResult, system_prompt, user_prompt
from reconciler.runtime.agents.skills import Offer, OfferedSkill
from reconciler.runtime.agents.steps import Call, branch_below, mark, text_of
from reconciler.runtime.agents.tasks import Paused, together
from reconciler.runtime.agents.tools import CallResult, OfferedTool, is_unknown, named
from reconciler.runtime.agents.transcript import CALLS_MADE, Transcript, as_results, past_calls
from reconciler.runtime.functions.errors import ToolError
from reconciler.runtime.notices import Notice


class Answer(NamedTuple):
    """What running one node gave."""

    text: str
    results: tuple[StepResult, ...]  # what later steps get to see
    spoken: bool = False  # whether a model has already said the text to the user


@dataclass(frozen=True)
class Turn:
    blueprint: Blueprint
    journal: Journal
    transcript: Transcript
    offered: Mapping[Address, list[OfferedTool]]
    models: ModelAsker
    tools: ToolCaller
    warn: Callable[[str], None]

    async def answer(self) -> str:
        """Raises `Paused`, or `ModelError` if a model fails and no `llm` node is above it."""
        agent = self.blueprint.agent
        agent_id = self.blueprint.id_of(agent)
        orders = {mark(step.event, ORDER) for step in self.journal.steps.all} - {None}
        if orders and orders != {order_of_steps(self.blueprint)}:
            raise Lapsed
        try:
            answer = await self._run(agent, Brief(), branch_below("", agent_id))
        except Paused:
            await self.journal.record_temp_state(identifier(agent.name))
            raise
        if not answer.spoken:
            reply = types.ModelContent(answer.text)
            event = self.journal.event(identifier(agent.name), {SPEAKER: agent_id}, content=reply)
            await self.journal.record(event)
        return answer.text

    async def _run(self, node: Address, brief: Brief, branch: str) -> Answer:
        mode = self.blueprint.mode(node)
        perform = {"llm": self._llm, "sequential": self._sequential, "parallel": self._parallel}
        self.models.check_room_for(node)
        answer = await perform[mode](node, brief.with_guardrails_of(self.blueprint[node]), branch)
        if key := self.blueprint[node].config.output_key:
            await self.journal.record_state(identifier(node.name), branch, key, answer.text)
        if key or mode == "llm":
            own = StepResult(node.name, key, answer.text)
            return answer._replace(results=(*answer.results, own))
        return answer

    def _skills(self, node: Address, branch: str) -> Iterator[tuple[Address, str]]:
        """Each skill with its branch, which an apply that renames skills leaves alone."""
        seen: Counter[Address] = Counter()
        for skill in self.blueprint.skills(node):
            seen[skill] += 1
            yield skill, branch_below(branch, self.blueprint.id_of(skill), seen[skill])

    async def _sequential(self, node: Address, brief: Brief, branch: str) -> Answer:
        *earlier, (last, last_branch) = self._skills(node, branch)
        results: list[StepResult] = []
        for skill, below in earlier:
            quiet = replace(brief, speaks=False).with_results(results)
            results += (await self._run(skill, quiet, below)).results
            brief = brief.with_calls(self.journal.steps.tool_calls_below(below))
        answer = await self._run(last, brief.with_results(results), last_branch)
        return answer._replace(results=(*results, *answer.results))

    async def _parallel(self, node: Address, brief: Brief, branch: str) -> Answer:
        quiet = replace(brief, speaks=False)
        skills = dict(self._skills(node, branch))
        answers = await together([partial(self._run, s, quiet, b) for s, b in skills.items()])
        sections = (f"## {s.name}\n\n{a.text}" for s, a in zip(skills, answers, strict=True))
        return Answer("\n\n".join(sections), tuple(r for a in answers for r in a.results))

    async def _llm(self, node: Address, brief: Brief, branch: str) -> Answer:
        skills = [OfferedSkill.of(s, self.blueprint[s]) for s in self.blueprint.skills(node)]
        offers: list[Offer] = [*self.offered[node], *skills]
        offered = named(offers)
        contents = self.transcript.for_node(self.blueprint.id_of(node), offered)
        # Of what was done for this message, it is told what it could repeat and what is in doubt.
        made = self._past(brief.calls, self.blueprint.id_of(node))
        made = [call for call in made if call.tool in offered or is_unknown(call.response)]
        contents.append(user_prompt(self.journal.message, brief, made))
        steps = self.journal.steps.by_branch.setdefault(branch, [])
        saved: list[StepResult] = []  # the output_key values of the skills that it has called
        taken = 0
        while True:
            if taken == len(steps):
                state, keys = dict(self.journal.context.session.state), self.blueprint.output_keys
                prompt = partial(system_prompt, self.blueprint[node], brief, state, keys)
                await self.models.ask(
                    Question(node, branch, prompt, contents, offered, brief.speaks)
                )
            step, taken = steps[taken], taken + 1
            if not step.calls:
                spoken = bool(mark(step.event, SPEAKER))
                return Answer(text_of(step.event.content), tuple(saved), spoken)
            below = replace(brief, speaks=False).with_results(saved)
            open_calls = [call for call in step.calls if call.result is None]
            await together([partial(self._call, c, offered.get(c.name), below) for c in open_calls])
            results = [call.result_event for call in step.calls if call.result_event]
            saved += (StepResult(*value) for event in results for value in mark(event, SAVED) or ())
            if any(event.actions.skip_summarization for event in results):
                return Answer("", tuple(saved), brief.speaks)
            assert step.event.content
            contents += (step.event.content, as_results(call.result for call in step.calls))
            brief = brief.with_calls([made for call in step.calls for made in self._made_by(call)])

    async def _call(self, call: Call, tool: Offer | None, brief: Brief) -> None:
        if not call.runs_a_skill:
            await self.tools.carry_out(call, None if isinstance(tool, OfferedSkill) else tool)
            return
        self.journal.not_begun.discard(call.key)
        began, saved = time.monotonic(), []
        if not isinstance(tool, OfferedSkill):
            result = self._unfinished(call, "The skill was removed before it had finished.")
        else:
            try:
                asked = replace(brief, request=tool.request_in(call.arguments))
                answer = await self._run(tool.address, asked, call.skill_branch)
            except ToolError as error:
                result = CallResult.error("not_run", str(error))
            except ModelError as error:
                self.warn(Notice(error.code, str(error)))
                result = self._unfinished(call, str(error))
            else:
                result = CallResult.of(answer.text)
                in_doubt = [c for c in self._past(self._made_by(call)) if is_unknown(c.response)]
                result = _with_calls(result, in_doubt)
                saved = [list(step) for step in answer.results if step.key]
        marks = {SAVED: saved} if saved else {}
        await self.journal.record_result(call, result, time.monotonic() - began, marks=marks)

    def _unfinished(self, call: Call, error: str) -> CallResult:
        """The result of a skill that gave no answer. It lists what the skill had done by then."""
        return _with_calls(CallResult.error("failed", error), self._past(self._made_by(call)))

    def _made_by(self, call: Call) -> list[Call]:
        """The calls of tools that this call stands for."""
        if call.runs_a_skill:
            return self.journal.steps.tool_calls_below(call.skill_branch)
        return [call]

    def _past(self, calls: Iterable[Call], reader: str = "") -> list[PastCall]:
        return past_calls(calls, self.journal.decided, reader)


def _with_calls(result: CallResult, calls: list[PastCall]) -> CallResult:
    made = [{"tool": c.tool, "arguments": c.arguments, "result": c.response} for c in calls]
    return replace(result, response=result.response | {CALLS_MADE: made}) if made else result
