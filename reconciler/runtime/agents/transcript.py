"""The conversation so far, as a model should read it.

A session holds the events of every skill and step. The conversation is the part that the user
took part in: their messages, and the events of whichever node spoke for the agent.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from functools import cached_property
from typing import Any

from google.adk.events import Event, get_active_events
from google.genai import types

from reconciler.runtime.agents.approvals import Approvals
from reconciler.runtime.agents.steps import AUTHOR, SPEAKER, Call, Step, Steps, mark, text_of
from reconciler.runtime.agents.tools import CallResult

NO_RESULT = CallResult.error(
    "unknown", "No result of this call is on record, so it was interrupted or is still running"
)
_NOT_APPROVED = "The tool did not run: it needs the user's approval, which was not given."
_UNFINISHED = "The skill did not finish."


class Transcript:
    """The turns before the one with this invocation id. Nothing in them is copied."""

    def __init__(self, events: list[Event], invocation: str) -> None:
        self._events = get_active_events(events)
        self._turns: dict[str, list[Event]] = defaultdict(list)
        for event in self._events:
            if event.invocation_id != invocation and event.content and event.content.parts:
                self._turns[event.invocation_id].append(event)

    def for_node(self, node_id: str, tools: Collection[str]) -> list[types.Content]:
        """The user's messages and the agent's replies, with some of the node's own tool calls.

        It sees its calls in a turn where it spoke to the user, and in a turn that ended with no
        reply, so that it does not repeat them. Calls of tools that it no longer has are left out.
        """
        contents: list[types.Content] = []
        for events in self._turns.values():
            contents += self._turn(events, node_id, tools)
        return contents

    def _turn(
        self, events: list[Event], node_id: str, tools: Collection[str]
    ) -> Iterator[types.Content]:
        calling = {id(event) for event in events if event.get_function_calls()}
        replied = any(mark(event, SPEAKER) and id(event) not in calling for event in events)
        steps = Steps.of(events if calling else ())
        with_calls = {id(step.event): step for step in steps.all if step.calls}
        for event in events:
            assert event.content
            if event.author == "user":
                if not event.get_function_responses():
                    yield event.content
                continue
            own = mark(event, SPEAKER if replied else AUTHOR) == node_id
            step = with_calls.get(id(event))
            if own and step and all(call.name in tools for call in step.calls):
                yield from (event.content, results_of(step, steps, self._decided))
            # Events that a client supplied when it created the session have no author's mark.
            elif own or mark(event, SPEAKER) or not mark(event, AUTHOR):
                yield from _text_only(event.content)

    @cached_property
    def _decided(self) -> Mapping[str, bool]:
        return Approvals.of(self._events).decided


def _text_only(content: types.Content) -> Iterator[types.Content]:
    if text := text_of(content):
        as_it_is = content.role == "model" and len(content.parts or ()) == 1
        yield content if as_it_is else types.ModelContent(text)


def results_of(step: Step, steps: Steps, decided: Mapping[str, bool]) -> types.Content:
    """A result for each of the step's calls. Where none is on record, it says what is known."""
    results = (
        call.result
        or types.FunctionResponse(
            id=call.request.id, name=call.name, response=_without_result(call, steps, decided)
        )
        for call in step.calls
    )
    return types.Content(role="user", parts=[types.Part(function_response=r) for r in results])


def _without_result(call: Call, steps: Steps, decided: Mapping[str, bool]) -> dict[str, Any]:
    if call.runs_a_skill:
        return unfinished_skill(_UNFINISHED, call, steps, decided)
    may_have_run = call.held_for is None or decided.get(call.key)
    return NO_RESULT.response if may_have_run else {"error": _NOT_APPROVED}


def unfinished_skill(
    error: str, call: Call, steps: Steps, decided: Mapping[str, bool]
) -> dict[str, Any]:
    """The result of a skill that gave no answer. It lists what the skill had done by then."""
    made = [
        {
            "tool": below.name,
            "arguments": below.arguments,
            "result": below.result.response
            if below.result
            else _without_result(below, steps, decided),
        }
        for below in steps.tool_calls_below(call)
    ]
    return {"error": error, "calls_made": made} if made else {"error": error}
