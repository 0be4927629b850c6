"""The limits on a worker, and the variables that change them."""

import math
from collections.abc import Mapping
from typing import NamedTuple, Self

from reconciler.model.errors import WowbitsError

TIMEOUT_VARIABLE = "WOWBITS_FUNCTION_TIMEOUT"
IDLE_VARIABLE = "WOWBITS_FUNCTION_IDLE"
MEMORY_VARIABLE = "WOWBITS_FUNCTION_MEMORY"


class Limits(NamedTuple):
    timeout: float  # seconds for the import, and for a call of a tool with no timeout of its own
    idle: float  # seconds without a call, after which a worker ends
    memory: float  # MiB

    @classmethod
    def from_environment(cls, environ: Mapping[str, str]) -> Self:
        return cls(
            timeout=_number(environ, TIMEOUT_VARIABLE, 180, "seconds"),
            idle=_number(environ, IDLE_VARIABLE, 300, "seconds"),
            memory=_number(environ, MEMORY_VARIABLE, 8192, "MiB"),
        )


def _number(environ: Mapping[str, str], variable: str, default: float, unit: str) -> float:
    text = environ.get(variable) or str(default)
    try:
        if 0 < float(text) < math.inf:
            return float(text)
    except ValueError:
        pass
    raise WowbitsError(
        f'{variable} is "{text}". Set it to a number of {unit} above 0.', code="bad-variable"
    )
