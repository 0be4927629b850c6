"""JSON can spell half of a surrogate pair, which no database or provider then accepts."""

from typing import Any


def well_formed(value: Any) -> Any:
    """A copy of JSON data in which each lone surrogate has become U+FFFD."""
    if isinstance(value, dict):
        return {well_formed(key): well_formed(item) for key, item in value.items()}
    if isinstance(value, list):
        return [well_formed(item) for item in value]
    if isinstance(value, str) and not value.isascii():
        return value.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return value
