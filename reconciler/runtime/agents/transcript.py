"""The conversation so far, as a model should read it.

A session holds the events of every skill and step. The conversation is the user's messages, what
was said to the user, and every call of a tool, whichever node made it.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import cached_property
from typing import Any

from google.adk.events import Event, get_active_events
from google.genai import types

from reconciler.model.event_marks import AUTHOR, SPEAKER
from reconciler.runtime.agents.approvals import Approvals
from reconciler.runtime.agents.past_calls import CallsInWords, PastCall
from reconciler.runtime.agents.steps import Call, Step, Steps, mark, text_of
from reconciler.runtime.agents.tools import CallResult

NO_RESULT = CallResult.error(
    "unknown", "No result of this call is on record, so it was interrupted or is still running"
)
CALLS_MADE = "calls_made"  # in a skill's result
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
        """The node's own calls of tools that it still has are calls. All others are in words."""
        contents: list[types.Content] = []
        for events in self._turns.values():
            contents += self._turn(events, node_id, tools)
        return contents

    def _turn(
        self, events: list[Event], node_id: str, tools: Collection[str]
    ) -> list[types.Content]:
        calling = {id(event) for event in events if event.get_function_calls()}
        replied = any(mark(event, SPEAKER) and id(event) not in calling for event in events)
        steps = Steps.of(events if calling else ())
        with_calls = {id(step.event): step for step in steps.all if step.calls}
        contents: list[types.Content] = []
        in_words: list[Call] = []
        for event in events:
            assert event.content
            if event.author == "user":
                if not event.get_function_responses():
                    contents.append(event.content)
                continue
            own = mark(event, AUTHOR) == node_id
            if step := with_calls.get(id(event)):
                if own and all(call.name in tools for call in step.calls):
                    contents += (event.content, self._results_of(step))
                    continue
                in_words += (call for call in step.calls if own or not call.runs_a_skill)
            # Events that a client supplied when it created the session have no author's mark.
            if mark(event, SPEAKER) or not mark(event, AUTHOR) or (own and not replied):
                contents += _text_only(event.content)
        if in_words:
            contents.insert(1, CallsInWords.of(past_calls(in_words, self._decided, node_id)))
        return contents

    def _results_of(self, step: Step) -> types.Content:
        return as_results(
            call.result
            if call.result and not call.runs_a_skill
            else types.FunctionResponse(
                id=call.request.id, name=call.name, response=response_of(call, self._decided)
            )
            for call in step.calls
        )

    @cached_property
    def _decided(self) -> Mapping[str, bool]:
        return Approvals.of(self._events).decided


def _text_only(content: types.Content) -> Iterator[types.Content]:
    if text := text_of(content):
        as_it_is = content.role == "model" and len(content.parts or ()) == 1
        yield content if as_it_is else types.ModelContent(text)


def as_results(results: Iterable[types.FunctionResponse | None]) -> types.Content:
    return types.Content(role="user", parts=[types.Part(function_response=r) for r in results])


def response_of(call: Call, decided: Mapping[str, bool]) -> dict[str, Any]:
    """The call's result or, where none is on record, what is known."""
    response = call.result and call.result.response
    if call.runs_a_skill:  # the calls that it made are told one by one
        response = response or {"error": _UNFINISHED}
        return {key: value for key, value in response.items() if key != CALLS_MADE}
    may_have_run = call.held_for is None or decided.get(call.key)
    return response or (NO_RESULT.response if may_have_run else {"error": _NOT_APPROVED})


def past_calls(calls: Iterable[Call], decided: Mapping[str, bool], reader: str) -> list[PastCall]:
    """Node by node, so that the order does not depend on which parallel branch was quicker."""
    return [
        PastCall(
            call.name,
            call.arguments,
            response_of(call, decided),
            None if mark(call.event, AUTHOR) == reader else call.event.author,
        )
        for call in sorted(calls, key=lambda call: call.event.author)
    ]
