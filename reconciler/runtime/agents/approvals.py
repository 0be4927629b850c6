"""Approvals, as ADK's `adk_request_confirmation` exchange.

All that is known of an approval follows from the order of a conversation's events. The store gives
every server the same order, so they agree on which answer counts without taking any lock:

- Only the turn of the latest message can wait for answers.
- The first answer to a request counts, and any other is ignored.
- The turn goes on when all its requests are answered, in the run that stored the last answer.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from google.adk.events import Event
from google.adk.tools.tool_confirmation import ToolConfirmation
from google.genai import types

from reconciler.model.digests import digest
from reconciler.model.errors import WowbitsError
from reconciler.model.event_marks import ASKS
from reconciler.runtime.agents.blueprint import Blueprint
from reconciler.runtime.agents.steps import Call, mark

REQUEST_NAME = "adk_request_confirmation"


class NotWaiting(WowbitsError):
    code = "approval-not-waiting"

    def __init__(self) -> None:
        super().__init__(
            "No call in this conversation is waiting for that answer, so it ran nothing. "
            "The request was already answered, or a newer message replaced it."
        )


class Lapsed(NotWaiting):
    code = "approval-lapsed"

    def __str__(self) -> str:
        return (
            "The agent's steps were changed while the call waited, so the answer ran nothing. "
            "Send a new message to go on."
        )


def order_of_steps(blueprint: Blueprint) -> str:
    """A digest. While it stays the same, a resumed turn finds each finished step in its place."""
    id_of, mode = blueprint.id_of, blueprint.mode
    order = {}
    for node in blueprint.nodes:
        if mode(node) != "llm":
            skills = list(map(id_of, blueprint.skills(node)))
            if mode(node) == "parallel":
                skills.sort()  # they were in the order of their names, which a rename may change
            order[id_of(node)] = [mode(node), skills]
    return digest(order)


class ApprovalRequest(NamedTuple):
    id: str
    tool: str
    arguments: dict[str, Any]


def request_for(calls: Iterable[Call]) -> types.Content:
    def part(call: Call) -> types.Part:
        arguments = {
            "originalFunctionCall": {"id": call.request.id, "name": call.name}
            | {"args": call.arguments},
            "toolConfirmation": {"hint": f"{call.name} needs your approval.", "confirmed": False},
        }
        request = types.FunctionCall(id=call.key, name=REQUEST_NAME, args=arguments)
        return types.Part(function_call=request)

    return types.Content(role="model", parts=list(map(part, calls)))


def requests_in(event: Event) -> list[ApprovalRequest]:
    return [
        ApprovalRequest(request.id or "", call["name"], call["args"])
        for request in event.get_function_calls()
        if request.name == REQUEST_NAME and (call := (request.args or {})["originalFunctionCall"])
    ]


def answer_with(decisions: Mapping[str, bool]) -> types.Content:
    """The message that approves or declines the requests with these ids."""
    answers = (
        types.FunctionResponse(id=key, name=REQUEST_NAME, response={"confirmed": approved})
        for key, approved in decisions.items()
    )
    return types.Content(role="user", parts=[types.Part(function_response=a) for a in answers])


def decisions_in(message: types.Content) -> dict[str, bool]:
    """What a message answers. Raises `ValueError` if an answer is not in ADK's form."""
    return {
        answer.id or "": ToolConfirmation.from_response_dict(answer.response or {}).confirmed
        for part in message.parts or ()
        if (answer := part.function_response) and answer.name == REQUEST_NAME
    }


@dataclass
class Approvals:
    """Where the approvals of a conversation stand. Requests are known by their call's key."""

    decided: dict[str, bool] = field(default_factory=dict)  # those with which a turn went on
    waiting: set[str] = field(default_factory=set)
    request: Event | None = None  # the event that asked for those that are waiting
    counted: set[str] = field(default_factory=set)  # the ids of the events whose answers count

    @classmethod
    def of(cls, events: Iterable[Event]) -> "Approvals":
        approvals, latest_turn = cls(), None
        given: dict[str, bool] = {}
        for event in events:
            if event.author != "user":
                if mark(event, ASKS) and event.invocation_id == latest_turn:
                    approvals.request, given = event, {}
                    approvals.waiting = {request.id for request in requests_in(event)}
            elif not event.content:
                if event.actions.rewind_before_invocation_id:
                    approvals.waiting, latest_turn = set(), None
            elif not (answers := decisions_in(event.content)):
                approvals.waiting, latest_turn = set(), event.invocation_id
            elif answers.keys() <= approvals.waiting:
                approvals.counted.add(event.id)
                approvals.waiting -= answers.keys()
                given |= answers
                if not approvals.waiting:
                    approvals.decided |= given
        return approvals

    def still_waiting(self) -> Event:
        """The request again, with only the calls that have no answer yet."""
        assert self.request
        calls = [call for call in self.request.get_function_calls() if call.id in self.waiting]
        content = types.Content(role="model", parts=[types.Part(function_call=c) for c in calls])
        return self.request.model_copy(
            update={"content": content, "long_running_tool_ids": set(self.waiting)}
        )
