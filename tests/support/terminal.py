"""Somebody at the keyboard."""

import io


class Typing(io.StringIO):
    """Standard input on a terminal. `meanwhile` runs while the command waits for the answer."""

    def __init__(self, answer, meanwhile=lambda: None):
        super().__init__(f"{answer}\n")
        self.meanwhile = meanwhile

    def isatty(self):
        return True

    def readline(self, *arguments):
        self.meanwhile()
        return super().readline(*arguments)
