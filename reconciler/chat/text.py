"""Text on its way to the terminal."""

import re

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")


def escaped(text: str) -> str:
    """Control characters spelled out, one by one: an escape sequence may come in two pieces."""
    return _CONTROL.sub(lambda found: ascii(found[0])[1:-1], text.replace("\r", ""))


def using_line(agent: str) -> str:
    return escaped(f"[using @{agent}]")
