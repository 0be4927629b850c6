"""When a worker or an MCP server that nothing is using is ended."""

import time
from typing import NamedTuple


class IdleLimits(NamedTuple):
    """In seconds. A process is *replaced* once the releases of every origin have moved on from it.

    Even then it stays for a while, because an older release may still be in use.
    """

    current: float = 6 * 3600.0
    replaced: float = 30.0

    @property
    def check_interval(self) -> float:
        return min(self) / 2

    def exceeded(self, last_used: float, *, is_current: bool) -> bool:
        """`last_used` is a reading of `time.monotonic`."""
        return time.monotonic() - last_used >= (self.current if is_current else self.replaced)


DEFAULT_IDLE_LIMITS = IdleLimits()
