"""A turn's stored events, read as steps: what a model said, and what came of each of its calls.

Each run of a node has a *branch* of its own, which starts with the branch of the run above it.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from hashlib import sha256
from typing import Any

from google.adk.events import Event
from google.genai import types

from reconciler.model.event_marks import ASKS, AUTHOR, HELD, SKILL_CALLS

# The first release stored ADK's "aborted" as the result of a call that may have finished.
_ABORTED = "INVOCATION_ABORTED"


def mark(event: Event, key: str) -> Any:
    return event.custom_metadata.get(key) if event.custom_metadata else None


def text_of(content: types.Content | None) -> str:
    parts = content.parts if content else None
    return "".join(part.text for part in parts or () if part.text and not part.thought)


def branch_below(branch: str, *identity: object) -> str:
    """The same for the same arguments, so a turn that is resumed finds its earlier steps."""
    name = sha256(repr(identity).encode()).hexdigest()[:12]
    return f"{branch}.{name}" if branch else name


@dataclass(eq=False)
class Call:
    """One call that a model made."""

    event: Event
    position: int
    request: types.FunctionCall
    result: types.FunctionResponse | None = None
    result_event: Event | None = None

    @property
    def key(self) -> str:
        """Unique, which a provider's id is not. It is also the id of a request for approval."""
        return f"adk-{self.event.id}-{self.position}"

    @property
    def name(self) -> str:
        return self.request.name or ""

    @property
    def arguments(self) -> dict[str, Any]:
        return self.request.args or {}

    @property
    def held_for(self) -> str | None:
        """If the call needs approval, the digest of the tool as it was when the model called it."""
        digest: str | None = (mark(self.event, HELD) or {}).get(self.request.id)
        return digest

    @property
    def runs_a_skill(self) -> bool:
        return self.request.id in (mark(self.event, SKILL_CALLS) or ())

    @property
    def skill_branch(self) -> str:
        return branch_below(self.event.branch or "", self.key)


@dataclass(frozen=True)
class Step:
    """One reply of a model."""

    event: Event
    calls: list[Call]


@dataclass
class Steps:
    """The steps of one turn, in the order in which they were stored."""

    all: list[Step] = field(default_factory=list)
    by_branch: dict[str | None, list[Step]] = field(default_factory=dict)

    @classmethod
    def of(cls, events: Iterable[Event]) -> "Steps":
        steps = cls()
        for event in events:
            steps.add(event)
        return steps

    def add(self, event: Event) -> list[Call]:
        """Take in the next event, and return the calls that it makes."""
        calls: list[Call] = []
        if event.author == "user" or event.error_code == _ABORTED or mark(event, ASKS):
            return calls
        if results := event.get_function_responses():
            for step in self.by_branch.get(event.branch, [])[-1:]:
                _pair(step.calls, results, event)
        elif event.content or mark(event, AUTHOR):
            calls = [Call(event, n, call) for n, call in enumerate(event.get_function_calls())]
            self.all.append(step := Step(event, calls))
            self.by_branch.setdefault(event.branch, []).append(step)
        return calls

    def calls(self) -> Iterator[Call]:
        return (call for step in self.all for call in step.calls)

    def tool_calls_below(self, branch: str) -> list[Call]:
        """The calls of tools that the run on a branch made, itself or through skills."""
        return [
            call
            for call in self.calls()
            if (call.event.branch or "").startswith(branch) and not call.runs_a_skill
        ]


def _pair(calls: list[Call], results: list[types.FunctionResponse], event: Event) -> None:
    for result in results:
        for call in calls:
            if call.result is None and call.request.id == result.id:
                call.result, call.result_event = result, event
                break
