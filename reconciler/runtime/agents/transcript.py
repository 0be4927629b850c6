"""The conversation so far, as a model should read it.

A session holds the events of every skill and step. The conversation is the part that the user
took part in: their messages, and the events of whichever node spoke for the agent.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence

from google.adk.events import Event, get_active_events
from google.genai import types

# Keys of an event's `custom_metadata`. Their value is the id of a node's row, so that a rename
# changes nothing.
AUTHOR = "wowbits_author"  # on all that a model wrote
SPEAKER = "wowbits_speaker"  # on what was spoken to the user

REFUSED = "REFUSED"  # the `error_code` of an event, if a provider rejected the request's content


def speaker_of(event: Event) -> str | None:
    return (event.custom_metadata or {}).get(SPEAKER)


def text_of(content: types.Content | None) -> str:
    parts = content.parts if content else None
    return "".join(part.text for part in parts or () if part.text and not part.thought)


class Transcript:
    def __init__(self, events: list[Event], invocation: str) -> None:
        turns: dict[str, list[Event]] = defaultdict(list)
        for event in get_active_events(events):
            if event.invocation_id != invocation:
                turns[event.invocation_id].append(event)
        self._turns = [
            [event for event in turn if event.content and event.content.parts]
            for turn in _without_refused(list(turns.values()))
        ]

    def for_node(self, node_id: str, tools: Collection[str]) -> list[types.Content]:
        """The user's messages and the agent's replies, with some of the node's own tool calls.

        It sees its calls in a turn where it spoke to the user, and in a turn that ended with no
        reply, so that it does not repeat them. Calls of tools that it no longer has are left out.
        """
        return [content for turn in self._turns for content in _turn(turn, node_id, tools)]


def _without_refused(turns: list[list[Event]]) -> list[list[Event]]:
    """Once a provider refuses two turns in a row, drop the refused turns before the second.

    One of them may hold what the provider rejects, and would make it refuse every later message.
    """
    refused = [
        any(event.error_code == REFUSED for event in turn)
        and not any(speaker_of(event) or event.get_function_responses() for event in turn)
        for turn in turns
    ]
    repeated = max((n for n in range(1, len(turns)) if refused[n - 1] and refused[n]), default=0)
    return [turn for n, turn in enumerate(turns) if n >= repeated or not refused[n]]


def _turn(events: Sequence[Event], node_id: str, tools: Collection[str]) -> Iterator[types.Content]:
    replied = any(speaker_of(event) and not event.get_function_calls() for event in events)
    for index, event in enumerate(events):
        assert event.content
        # Events that a client supplied when it created the session come from no node.
        spoken = speaker_of(event) or not event.node_info.path
        own = (event.custom_metadata or {}).get(SPEAKER if replied else AUTHOR) == node_id
        calls = event.get_function_calls()
        if event.author == "user":
            yield event.content
        elif (
            calls
            and own
            and all(call.name in tools for call in calls)
            and (results := _results(event, events[index + 1 :]))
        ):
            yield from (event.content, results)
        elif (spoken or own) and (text := text_of(event.content)):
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
