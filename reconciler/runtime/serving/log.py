"""What a server tells its operator: one line for each message, failed tool and warning."""

import json
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any, Literal

from reconciler.model.errors import WowbitsError
from reconciler.model.runs import TOOL_OUTCOMES, Run
from reconciler.render.lines import visible
from reconciler.runtime.agents.logged import failure_text
from reconciler.runtime.agents.report import RunReport
from reconciler.runtime.notices import code_of, current_run_id

Level = Literal["info", "warning", "error"]

_LONGEST_TEXT = 2000  # characters


@dataclass(frozen=True)
class Entry:
    level: Level
    event: Literal["start", "message", "tool", "warning"]
    fields: Mapping[str, Any]
    text: str | None = None
    time: datetime = field(default_factory=lambda: datetime.now(UTC))


class ServerLog:
    """`write` is called from any thread."""

    def __init__(self, write: Callable[[Entry], None]) -> None:
        self._destination = write

    def _write(self, entry: Entry) -> None:
        with suppress(OSError):  # a full disk or a closed pipe fails no message
            self._destination(entry)

    def warn(self, text: str) -> None:
        fields = {"code": code_of(text), "run": current_run_id.get()}
        self._write(Entry("warning", "warning", fields, text))

    def unplaced(self, app_name: str, failure: WowbitsError) -> None:
        """A message failed before its agent was known, so it has no run."""
        fields = {
            "agent": app_name[:_LONGEST_TEXT] or None,
            "outcome": "error",
            "code": failure.code,
        }
        self._write(Entry("error", "message", fields, str(failure)))

    def ended(self, run: Run, report: RunReport) -> None:
        where = {"run": run.id, "agent": run.agent, "revision": run.revision}
        for call in report.calls:
            if call.outcome != "done" and not call.is_skill:
                fields = where | {
                    "tool": call.name[:_LONGEST_TEXT],
                    "outcome": TOOL_OUTCOMES[call.outcome],
                }
                level: Level = "warning" if call.outcome == "not_run" else "error"
                self._write(Entry(level, "tool", fields, str(call.result.get("error", ""))))
        fields = where | {
            "user": run.user[:_LONGEST_TEXT],
            "conversation": run.conversation[:_LONGEST_TEXT],
            "outcome": run.outcome,
            "code": run.error,
            "duration_ms": run.duration_ms,
            "input_tokens": run.input_tokens,
            "output_tokens": run.output_tokens,
        }
        if report.failure:
            self._write(Entry("error", "message", fields, failure_text(report.failure)))
        else:
            self._write(Entry("info", "message", fields))


def text_line(entry: Entry) -> str:
    """Values are quoted where need be, so that nothing a client sends can pass for a field."""
    pairs = (f"{key}={_word(value)}" for key, value in entry.fields.items() if value is not None)
    kind = [entry.level] if entry.event == entry.level else [entry.level, entry.event]
    line = " ".join([_time(entry), *kind, *pairs])
    return visible(f"{line}: {entry.text[:_LONGEST_TEXT]}" if entry.text else line)


def json_line(entry: Entry) -> str:
    head = {"time": _time(entry), "level": entry.level, "event": entry.event}
    return json.dumps({**head, **entry.fields, "text": entry.text and entry.text[:_LONGEST_TEXT]})


def _time(entry: Entry) -> str:
    return entry.time.isoformat(timespec="milliseconds").replace("+00:00", "Z")


def _word(value: object) -> str:
    text = str(value)
    is_plain = text and all(c.isalnum() or c in "-_.@/" for c in text)
    return text if is_plain else json.dumps(text, ensure_ascii=False)
