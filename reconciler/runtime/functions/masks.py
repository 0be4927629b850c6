"""Keeping known secrets out of what a function returns and prints."""

import asyncio
import json
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import IO, Any
from urllib.parse import quote

from reconciler.model.secrets import MASK

Output = IO[Any] | int

_SHORTEST_SECRET = 6  # masking anything shorter would garble ordinary words
_LONGEST_LINE = 2**16  # in bytes; a longer one is passed on in pieces


class Mask:
    """Replaces the secrets that it has been told of."""

    def __init__(self, secrets: Iterable[Any] = ()) -> None:
        self._secrets: set[str] = set()
        self._pattern: re.Pattern[str] | None = None
        self.longest = 0
        self.add(secrets)

    def add(self, secrets: Iterable[Any]) -> None:
        if new := set(map(str, secrets)) - self._secrets:
            self._secrets |= new
            spellings = {spelling for secret in self._secrets for spelling in _spellings(secret)}
            if longest_first := sorted(spellings, key=len, reverse=True):
                self._pattern = re.compile("|".join(map(re.escape, longest_first)))
                self.longest = len(longest_first[0].encode(errors="replace"))

    def text(self, text: str) -> str:
        return self._pattern.sub(MASK, text) if self._pattern else text

    def data(self, value: Any) -> Any:
        """JSON data with every text masked, keys too."""
        if self._pattern is None:
            return value
        if isinstance(value, dict):
            return {self.text(key): self.data(item) for key, item in value.items()}
        if isinstance(value, list):
            return list(map(self.data, value))
        if isinstance(value, str):
            return self.text(value)
        return MASK if self._pattern.fullmatch(str(value)) else value


def _spellings(secret: str) -> Iterator[str]:
    """A secret and each of its lines: as they are, and as a URL, Python or JSON quotes them."""
    for text in {secret, *map(str.strip, secret.splitlines())}:
        if len(text) >= _SHORTEST_SECRET:
            raw = text.encode(errors="replace")
            yield from (text, quote(raw), quote(raw, safe=""), repr(text)[1:-1], repr(raw)[2:-1])
            yield from (json.dumps(text, ensure_ascii=only)[1:-1] for only in (True, False))


@contextmanager
def masked_output(output: Output, mask: Mask) -> Iterator[int]:
    """A descriptor for a worker to print to. Each line goes on to `output` once it is masked."""
    target = output if isinstance(output, int) else output.fileno()
    loop, pending = asyncio.get_running_loop(), b""

    def masked(printed: bytes) -> bytes:
        return mask.text(printed.decode(errors="surrogateescape")).encode(errors="surrogateescape")

    def write(printed: bytes) -> None:
        with suppress(OSError):  # a log that is closed must not stop the function
            while printed:
                printed = printed[os.write(target, printed) :]

    def relay() -> None:
        nonlocal pending
        with suppress(BlockingIOError):
            lines, newline, pending = (pending + os.read(ours, 2**20)).rpartition(b"\n")
            write(masked(lines + newline))
        if len(pending) > _LONGEST_LINE + mask.longest:
            pending = masked(pending)
            cut = max(len(pending) - mask.longest, 0)  # the rest may be the start of a secret
            write(pending[:cut])
            pending = pending[cut:]

    ours, theirs = os.pipe()
    os.set_blocking(ours, False)
    loop.add_reader(ours, relay)
    try:
        yield theirs
    finally:
        loop.remove_reader(ours)
        relay()
        write(masked(pending))
        os.close(ours)
        os.close(theirs)
