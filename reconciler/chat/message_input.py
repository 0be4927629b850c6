"""The line that is typed in, in the full-screen chat."""

from collections.abc import Callable
from typing import ClassVar

from textual import events
from textual.binding import Binding, BindingType
from textual.suggester import Suggester
from textual.widgets import Input

from reconciler.chat.text import escaped


class Mentions(Suggester):
    def __init__(self, complete: Callable[[str], str | None]) -> None:
        super().__init__(use_cache=False, case_sensitive=True)
        self._complete = complete

    async def get_suggestion(self, value: str) -> str | None:
        return self._complete(value)


class MessageInput(Input):
    """One line to type in. Textual's `Input` would paste only the first line of several."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("tab", "app.complete", "Complete @name")]
    LINE_BREAK = "\N{DOWNWARDS ARROW WITH CORNER LEFTWARDS}"

    def _on_paste(self, event: events.Paste) -> None:
        event.text = escaped(self.LINE_BREAK.join(event.text.splitlines()))  # Input pastes it

    async def key_tab(self, event: events.Key) -> None:
        """Handle Tab here: a binding runs out of order when several keys arrive at once."""
        event.stop()
        await self.app.run_action("complete")
