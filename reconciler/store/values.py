"""Texts and times in the form that both databases store."""

from datetime import UTC, datetime

_LONGEST_TEXT = 2000  # bytes. PostgreSQL refuses an index entry of more than about 2,700.


def storable(text: str) -> str:
    """Text that either database takes. A client chooses its ids, and a model its tools' names."""
    encoded = text.replace("\0", "\\x00").encode(errors="backslashreplace")
    return encoded[:_LONGEST_TEXT].decode(errors="ignore")


def stored_time(time: datetime) -> datetime:
    """The columns have no time zone, and hold UTC."""
    return time.astimezone(UTC).replace(tzinfo=None)


def stored_now() -> datetime:
    return stored_time(datetime.now(UTC))
