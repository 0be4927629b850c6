"""Making a conversation shorter or plainer when a provider will not take it as it is.

Each step gives up a little more, and the model is told what is missing. What is stored is never
changed, and neither is the message being answered.
"""

from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

from google.genai.types import Content, ModelContent, Part, UserContent

from reconciler.runtime.agents.past_calls import (
    IN_BRIEF,
    CallsInWords,
    as_json,
    calls_in,
    quoted,
    start_of,
)
from reconciler.runtime.agents.steps import text_of
from reconciler.runtime.agents.thinking import without_thinking
from reconciler.runtime.agents.tools import is_unknown

_CUTS = (8000, 500)  # the characters that are kept of a text or a result that has to be cut
_MEDIA_SIZE = 6000  # the characters of text that take about as many tokens as an image
_CALLS_LISTED = 20  # of the turns that are left out; earlier calls are only counted

Contents = tuple[Content, ...]
Prompt = Callable[[int | None], str]  # the system prompt, with filled-in values cut to a length
_Change = Callable[[Content], Iterator[Content]]


@dataclass(frozen=True)
class Conversation:
    prompt: Prompt
    stored: tuple[Contents, ...]  # the earlier turns: each is a message and all that followed it
    history: tuple[Contents, ...]  # the same turns, as they are sent unless they are left out
    message: Content  # the one being answered
    steps: Contents  # the calls and results for that message so far
    left_out: frozenset[int] = frozenset()  # indexes of turns
    lists_calls: bool = True  # whether calls in those turns are told with arguments and results
    longest: int | None = None  # the length to which the steps and the prompt's values are cut

    @classmethod
    def of(cls, prompt: Prompt, contents: Sequence[Content]) -> Self:
        turns: list[list[Content]] = []
        for content in contents:
            if not turns or _is_message(content):
                turns.append([])
            turns[-1].append(content)
        *earlier, (message, *steps) = turns
        history = tuple(tuple(map(without_thinking, turn)) for turn in earlier)
        return cls(prompt, history, history, message, tuple(steps))

    @property
    def kept(self) -> list[int]:
        return [n for n in range(len(self.history)) if n not in self.left_out]

    @property
    def unanswered(self) -> list[int]:
        return [n for n in self.kept if self.stored[n][-1].role == "user"]

    def sent(self) -> tuple[str, list[Content]]:
        """The system prompt and the contents of a request."""
        note = [UserContent(self._note())] if self.left_out else []
        earlier = (content for n in self.kept for content in self.history[n] if content.parts)
        steps = _changed(self.steps, partial(_cut, self.longest)) if self.longest else self.steps
        return self.prompt(self.longest), [*note, *earlier, self.message, *steps]

    def with_history_of(self, other: Self) -> Self:
        return replace(
            self, history=other.history, left_out=other.left_out, lists_calls=other.lists_calls
        )

    def without(self, turns: Collection[int]) -> Self:
        return replace(self, left_out=self.left_out.union(turns))

    def without_list_of_calls(self) -> Self:
        return replace(self, lists_calls=False)

    def shorter(self) -> Self | None:
        """The next to try after this one was too long for the model, if anything is left to try."""
        older_half = self.kept[: (len(self.kept) + 1) // 2]
        less_history = self._first_that_differs(
            self._with_largest_turn_cut(), self.without(older_half), self.without_list_of_calls()
        )
        return less_history or self.cut()

    def plainer(self) -> Self | None:
        """The next to try after this one was rejected, without leaving out any more turns."""
        return self._first_that_differs(
            self._with_turns(_without_media),
            self._with_steps(_without_media),
            self._with_turns(_calls_as_text)._with_steps(_calls_as_text),
            self.without_list_of_calls(),
        )

    def cut(self) -> Self | None:
        """For when leaving out every turn is no help. They come back, as there may now be room."""
        lengths = (length for length in _CUTS if not self.longest or length < self.longest)
        cuts = (replace(self, longest=length) for length in lengths)
        found = self._first_that_differs(*cuts, self._with_steps(_without_media))
        return found and replace(found, left_out=frozenset(), lists_calls=True)

    def after_refusal(self) -> Self | None:
        """A message that was refused must not fail the next. What was answered is never hidden."""
        return self._first_that_differs(self.without(self.unanswered), self.without_list_of_calls())

    def without_earlier_media(self) -> Self | None:
        """The last to try after any other failure. A link to a file may have expired, say."""
        return self._first_that_differs(self._with_turns(_without_media))

    def _note(self) -> str:
        note = "[Some earlier messages are left out, with their replies.]"
        if not (calls := [c for n in sorted(self.left_out) for c in calls_in(self.stored[n])]):
            return note
        counts = Counter(c.tool + " with unknown outcome" * is_unknown(c.response) for c in calls)
        made = ", ".join(f"{name} ({count})" for name, count in counts.items())
        latest = (call.in_words(IN_BRIEF) for call in calls[-_CALLS_LISTED:] if self.lists_calls)
        return "\n".join((note, f"[These tools were called for them: {made}.]", *latest))

    def _first_that_differs(self, *options: Self) -> Self | None:
        sent = self.sent()
        return next((other for other in options if other != self and other.sent() != sent), None)

    def _with_turns(self, change: _Change) -> Self:
        return replace(self, history=tuple(_changed(turn, change) for turn in self.history))

    def _with_steps(self, change: _Change) -> Self:
        return replace(self, steps=_changed(self.steps, change))

    def _with_largest_turn_cut(self) -> Self:
        """If one turn is larger than all the rest, the rest should not have to make room for it."""
        prompt, contents = self.sent()
        whole, turns = len(prompt) + sum(map(_size, contents)), list(self.history)
        for n in self.kept:
            if 2 * sum(map(_size, turns[n])) > whole:
                turns[n] = _changed(turns[n], partial(_cut, _CUTS[0]), _without_media)
        return replace(self, history=tuple(turns))


def _changed(contents: Contents, *changes: _Change) -> Contents:
    for change in changes:
        contents = tuple(new for content in contents for new in change(content))
    return contents


def _is_message(content: Content) -> bool:
    if content.role != "user" or isinstance(content, CallsInWords):
        return False
    return not any(part.function_response for part in content.parts or ())


def _size(content: Content) -> int:
    size = 0
    for part in content.parts or ():
        if result := part.function_response:
            size += len(as_json(result.response)) + _MEDIA_SIZE * len(result.parts or ())
        elif call := part.function_call:
            size += len(as_json(call.args))
        else:
            size += _MEDIA_SIZE if part.text is None else len(part.text)
    return size


def _with_parts(content: Content, change: Callable[[Part], Part]) -> Iterator[Content]:
    parts = [change(part) for part in content.parts or ()]
    yield content if parts == content.parts else content.model_copy(update={"parts": parts})


def _with_result(part: Part, **fields: Any) -> Part:
    assert part.function_response
    return Part(function_response=part.function_response.model_copy(update=fields))


def _without_media(content: Content) -> Iterator[Content]:
    def placeholder(part: Part) -> Part:
        if (result := part.function_response) and result.parts:
            note = {"attachments": "They are left out, as the model cannot take them."}
            return _with_result(part, parts=None, response=(result.response or {}) | note)
        if media := part.inline_data or part.file_data:
            return Part(text=f"[An attachment of the type {media.mime_type} is left out.]")
        return part

    return _with_parts(content, placeholder)


def _cut(longest: int, content: Content) -> Iterator[Content]:
    def shortened(part: Part) -> Part:
        if (result := part.function_response) and (response := result.response):
            stays = is_unknown(response) or list(response) == ["start_of_result"]
            if not stays and (start := start_of(text := as_json(response), longest)) != text:
                return _with_result(part, response={"start_of_result": start})
        elif part.text and not part.thought and start_of(part.text, longest) != part.text:
            return Part(text=start_of(part.text, longest))
        return part

    if isinstance(content, CallsInWords):  # each call is cut, so that none is lost
        return iter([CallsInWords.of(content.calls, IN_BRIEF)])
    return _with_parts(content, shortened)


def _calls_as_text(content: Content) -> Iterator[Content]:
    """Words need no ids, signatures or thinking, so no rule about those can refuse them."""
    told = []
    for part in content.parts or ():
        if call := part.function_call:
            told.append(f"[You called {call.name} with {as_json(call.args)}.]")
        elif result := part.function_response:
            told.append(f"Result of {result.name}:\n{quoted(as_json(result.response))}")
    if not told:
        yield content
        return
    if text := text_of(content).strip():
        yield ModelContent(text) if content.role == "model" else UserContent(text)
    # Said in the model's own voice, this would teach it to write calls instead of making them.
    yield UserContent("\n".join(told))
