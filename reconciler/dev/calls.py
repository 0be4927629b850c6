"""Tool calls as the person who is writing an agent sees them."""

import json
from typing import Any

from reconciler.render.lines import visible
from reconciler.reporting.runs import masked
from reconciler.runtime.agents.report import CallReport

_LONGEST_VALUE = 500  # characters


def call_line(call: CallReport) -> str:
    kind = "skill" if call.is_skill else "tool"
    outcome = f"{call.outcome.replace('_', ' ')}, {call.seconds * 1000:.0f} ms"
    return visible(
        f"[{kind} {call.name}] {_shown(call.arguments)} -> {_shown(call.result)} ({outcome})"
    )


def _shown(value: Any) -> str:
    text = json.dumps(masked(value), ensure_ascii=False, default=str)
    return text if len(text) <= _LONGEST_VALUE else f"{text[:_LONGEST_VALUE]}..."
