"""Making a conversation shorter or plainer when a provider will not take it as it is.

This is the one rule that keeps anything in a conversation from failing its later messages. Each
step gives up a little more, until only the message being answered is left. What is stored is
never changed, and neither is that message.
"""

import json
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

from google.genai.types import Content, ModelContent, Part, UserContent

from reconciler.runtime.agents.steps import text_of
from reconciler.runtime.agents.thinking import without_thinking

_LONGEST_TEXT = 8000  # the characters that are kept of a text or a result that has to be cut
_MEDIA_SIZE = 6000  # the characters of text that take about as many tokens as an image

Contents = tuple[Content, ...]


_Change = Callable[[Content], Iterator[Content]]


class PastTurn(NamedTuple):
    contents: Contents  # a message and all that followed it
    calls: tuple[str, ...]  # the tools that were called

    @classmethod
    def of(cls, contents: Sequence[Content]) -> Self:
        calls = (p.function_call for content in contents for p in content.parts or ())
        names = tuple(str(call.name) for call in calls if call)
        return cls(tuple(map(without_thinking, contents)), names)

    def changed(self, *changes: _Change) -> Self:
        return self._replace(contents=_changed(self.contents, *changes))


@dataclass(frozen=True)
class Conversation:
    history: tuple[PastTurn, ...]  # a turn that is left out has no contents
    message: Content  # the one being answered
    steps: Contents  # the calls and results for that message so far

    @classmethod
    def of(cls, contents: Sequence[Content]) -> Self:
        turns: list[list[Content]] = []
        for content in contents:
            if not turns or _is_message(content):
                turns.append([])
            turns[-1].append(content)
        *earlier, (message, *steps) = turns
        return cls(tuple(map(PastTurn.of, earlier)), message, tuple(steps))

    def contents(self) -> list[Content]:
        earlier = [content for turn in self.history for content in turn.contents if content.parts]
        if calls := Counter(
            name for turn in self.history if not turn.contents for name in turn.calls
        ):
            made = ", ".join(f"{name} ({count})" for name, count in calls.items())
            note = f"[Earlier messages are left out. These tools were called for them: {made}.]"
            earlier.insert(0, UserContent(note))
        return [*earlier, self.message, *self.steps]

    def shorter(self) -> Self | None:
        """The next to try after this one was too long for the model, if anything is left to try."""
        return self._first_that_differs(
            self._with_largest_cut, self._halved, lambda: self._with_steps(_cut, _without_media)
        )

    def plainer(self) -> Self | None:
        """The next to try after this one was refused for any other reason."""
        return self._first_that_differs(
            lambda: self._with_turns(_without_media),
            lambda: self._with_steps(_without_media),
            lambda: self._with_turns(_calls_as_text)._with_steps(_calls_as_text),
            lambda: self._with_turns(_cut)._with_steps(_cut),
            self._without_unanswered,
            self._halved,
        )

    def without_earlier_media(self) -> Self | None:
        """The last to try after any other failure. A link to a file may have expired, say."""
        return self._first_that_differs(lambda: self._with_turns(_without_media))

    def _first_that_differs(self, *options: Callable[[], Self]) -> Self | None:
        return next((other for option in options if (other := option()) != self), None)

    def _with_turns(self, change: _Change) -> Self:
        return replace(self, history=tuple(turn.changed(change) for turn in self.history))

    def _with_steps(self, *changes: _Change) -> Self:
        return replace(self, steps=_changed(self.steps, *changes))

    def _with_largest_cut(self) -> Self:
        """If one turn is larger than all the rest, the rest should not have to make room for it."""
        turns = [*self.history, PastTurn(self.steps, ())]
        sizes = [sum(map(_size, turn.contents)) for turn in turns]
        if 2 * max(sizes) > sum(sizes) + _size(self.message):
            largest = sizes.index(max(sizes))
            turns[largest] = turns[largest].changed(_cut, _without_media)
        return replace(self, history=tuple(turns[:-1]), steps=turns[-1].contents)

    def _without_unanswered(self) -> Self:
        return self._without({n for n, turn in enumerate(self.history) if len(turn.contents) == 1})

    def _halved(self) -> Self:
        kept = [n for n, turn in enumerate(self.history) if turn.contents]
        return self._without(set(kept[: (len(kept) + 1) // 2]))

    def _without(self, indexes: set[int]) -> Self:
        turns = (PastTurn((), t.calls) if n in indexes else t for n, t in enumerate(self.history))
        return replace(self, history=tuple(turns))


def _changed(contents: Contents, *changes: _Change) -> Contents:
    for change in changes:
        contents = tuple(new for content in contents for new in change(content))
    return contents


def _is_message(content: Content) -> bool:
    return content.role == "user" and not any(p.function_response for p in content.parts or ())


def _json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, default=str)


def _size(content: Content) -> int:
    size = 0
    for part in content.parts or ():
        if result := part.function_response:
            size += len(_json(result.response)) + _MEDIA_SIZE * len(result.parts or ())
        elif call := part.function_call:
            size += len(_json(call.args))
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


def _cut(content: Content) -> Iterator[Content]:
    def start_of(text: str) -> str:
        return f"{text[:_LONGEST_TEXT]} [{len(text) - _LONGEST_TEXT} more characters are left out.]"

    def shortened(part: Part) -> Part:
        if result := part.function_response:
            text = _json(result.response)
            if len(text) > _LONGEST_TEXT and list(result.response or ()) != ["start_of_result"]:
                return _with_result(part, response={"start_of_result": start_of(text)})
        elif part.text and not part.thought and len(part.text) > _LONGEST_TEXT + 100:
            return Part(text=start_of(part.text))
        return part

    return _with_parts(content, shortened)


def _calls_as_text(content: Content) -> Iterator[Content]:
    """Words need no ids, signatures or thinking, so no rule about those can refuse them."""
    told = []
    for part in content.parts or ():
        if call := part.function_call:
            told.append(f"[You called {call.name} with {_json(call.args)}.]")
        elif result := part.function_response:
            told.append(f"Result of {result.name}:\n<result>\n{_json(result.response)}\n</result>")
    if not told:
        yield content
        return
    if text := text_of(content).strip():
        yield ModelContent(text) if content.role == "model" else UserContent(text)
    # Said in the model's own voice, this would teach it to write calls instead of making them.
    yield UserContent("\n".join(told))
