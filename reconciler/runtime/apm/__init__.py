"""Traces of the tools that have APM on. This package needs OpenTelemetry, but not ADK.

    with Apm(warn) as apm, apm.trace(None, revision) as trace:
        with trace.tool("find_order", traced=True, digest=digest):
            ...

A trace is collected as it happens and exported when it ends, but only if it is `wanted`. It
holds names, numbers and the kinds of errors: never a prompt, an argument, a result or
an error's message, which may quote any of those.
"""

from reconciler.runtime.apm.export import Apm
from reconciler.runtime.apm.trace import Trace

__all__ = ["Apm", "Trace"]
