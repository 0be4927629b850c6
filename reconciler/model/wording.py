"""Small pieces of the sentences that people read."""

from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from textwrap import shorten


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def first_few(names: Sequence[str], most: int = 10) -> str:
    """The first names, and the number of the others."""
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more


def utc_time(iso_time: str) -> str:
    """A time in UTC as people read it, to the second."""
    return f"{iso_time[:10]} {iso_time[11:19]} UTC"


def summary_line(facts: Iterable[str], description: str) -> str:
    about = shorten(description, 60, placeholder="...")
    return ", ".join(filter(None, facts)) + (f": {about}" if about else "")


def did_you_mean(name: str, known: Iterable[str]) -> str:
    """A sentence to append to a message, or nothing when no name comes close."""
    by_fold = {candidate.casefold(): candidate for candidate in known}
    near = get_close_matches(name.casefold(), by_fold, n=1, cutoff=0.7)
    return f' Did you mean "{by_fold[near[0]]}"?' if near else ""
