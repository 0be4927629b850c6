"""The conversation so far, as a model should read it.

A session holds the events of every skill and step. The conversation is the part that the user
took part in: their messages, and the events of whichever node spoke for the agent.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence

from google.adk.events import Event
from google.adk.events._rewind_events import get_active_events
from google.genai import types

# The key in an event's `custom_metadata` that marks it as spoken to the user. Its value is the
# id of the speaker's row, so that a rename changes nothing.
SPEAKER = "wowbits_speaker"


def speaker_of(event: Event) -> str | None:
    return (event.custom_metadata or {}).get(SPEAKER)


def text_of(content: types.Content | None) -> str:
    parts = content.parts if content else None
    return "".join(part.text for part in parts or () if part.text and not part.thought)


class History:
    def __init__(self, events: list[Event], invocation: str) -> None:
        turns: dict[str, list[Event]] = defaultdict(list)
        for event in get_active_events(events):
            if event.invocation_id != invocation and event.content and event.content.parts:
                turns[event.invocation_id].append(event)
        # A message that nothing came of is left out: it may be why the model refused.
        self._turns = [
            turn
            for invocation, turn in turns.items()
            if not invocation or any(event.author != "user" for event in turn)
        ]

    def read_by(self, node_id: str, tools: Collection[str]) -> list[types.Content]:
        """Messages and replies. A speaker also gets its own calls of the tools it still has."""
        return [content for turn in self._turns for content in _turn(turn, node_id, tools)]


def _turn(events: Sequence[Event], node_id: str, tools: Collection[str]) -> Iterator[types.Content]:
    for index, event in enumerate(events):
        assert event.content
        # Events that a client supplied when it created the session come from no node.
        spoken = speaker_of(event) or not event.node_info.path
        calls = event.get_function_calls()
        if event.author == "user":
            yield event.content
        elif (
            calls
            and speaker_of(event) == node_id
            and all(call.name in tools for call in calls)
            and (results := _results(event, events[index + 1 :]))
        ):
            yield from (event.content, results)
        elif spoken and (text := text_of(event.content)):
            yield types.ModelContent(text)


def _results(call: Event, later: Sequence[Event]) -> types.Content | None:
    """What the tools returned, unless the turn was cut short before they did."""
    following = next((event for event in later if event.branch == call.branch), None)
    return following.content if following and following.get_function_responses() else None


def steps_so_far(events: list[Event], branch: str) -> list[types.Content]:
    """The tool calls and results of the run that is under way on a branch."""
    return [
        event.content
        for event in events
        if event.branch == branch and event.author != "user" and event.content
    ]
