"""Runs and their totals as text, from the data of `reporting/runs.py`."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from reconciler.model.wording import first_few, plural, utc_time
from reconciler.render.lines import visible
from reconciler.render.text import heading

_Data = dict[str, Any]
_EARLIER_TURNS = 5


def run_cells(run: _Data) -> dict[str, str]:
    return {
        "Run": run["id"],
        "Time": utc_time(run["time"]),
        "Agent": run["agent"],
        "Revision": _or_dash(run["revision"]),
        "User": run["user"],
        "Outcome": f"error: {run['error']}" if run["error"] else run["outcome"],
        "Took": _duration(run["duration_ms"]),
        "Tools": _tools(run["tools"]),
    }


def totals_cells(totals: _Data) -> dict[str, str]:
    group = [name for name in ("project", "revision", "agent", "tool") if name in totals]
    cells = {name: _or_dash(totals[name]) for name in group} | {
        "Calls" if "tool" in totals else "Runs": f"{totals['count']:,}",
        "Errors": f"{totals['errors']:,} ({totals['error_rate']:.1%})",
        "Median": _duration(totals["median_ms"]),
        "95th": _duration(totals["p95_ms"]),
    }
    if "tool" in totals:
        return cells
    return cells | {
        "Tool errors": f"{totals['tool_errors']:,}",
        "Tokens": _tokens(totals),
        "Cost": _cost(totals["cost"]),
    }


def run_text(run: _Data, turns: Sequence[_Data]) -> str:
    facts = run_cells(run) | {"Tokens": _tokens(run), "Cost": _cost(run["cost"])}
    lines = ["", f"Conversation {run['conversation']}"]
    if not turns:
        lines.append("This turn is not stored: it failed before that, or it has been deleted.")
    if hidden := len(turns[: -_EARLIER_TURNS - 1]):
        lines.append(f"(--format json also has {plural(hidden, 'earlier turn')}.)")
    for turn in turns[-_EARLIER_TURNS - 1 :]:
        lines += ["", "This run:"] if turn is turns[-1] else ["", "Earlier:"]
        lines += _turn_lines(turn)
    return heading(facts.items()) + "".join(f"{visible(line)}\n" for line in lines)


def _turn_lines(turn: _Data) -> Iterator[str]:
    yield from _labelled("user", turn["message"])
    for call in turn["calls"]:
        kind = "skill" if call["is_skill"] else "tool"
        yield f"  {kind:<8}{call['name']} {json.dumps(call['arguments'], ensure_ascii=False)}"
        if call["result"] is None:
            yield from _labelled("result", "None is stored.")
        else:
            label = call["outcome"] if call["outcome"] not in (None, "ok") else "result"
            yield from _labelled(label, json.dumps(call["result"], ensure_ascii=False))
    for label, key in (("agent", "reply"), ("failed", "error")):
        if turn[key] is not None:
            yield from _labelled(label, turn[key])


def _labelled(label: str, text: str) -> Iterator[str]:
    """Later lines are indented, so that no message can pass for another."""
    for number, line in enumerate(text.split("\n")):
        yield f"  {'' if number else label:<8}{line}"


def _tools(uses: Sequence[_Data]) -> str:
    """Those that did not succeed come first."""
    counts = Counter((use["name"], use["outcome"]) for use in uses)
    names = [
        name + f" x{count}" * (count > 1) + f" ({outcome})" * (outcome != "ok")
        for (name, outcome), count in sorted(counts.items(), key=lambda item: item[0][1] == "ok")
    ]
    return first_few(names, 3) or "-"


def _duration(milliseconds: int) -> str:
    return f"{milliseconds} ms" if milliseconds < 1000 else f"{milliseconds / 1000:,.1f} s"


def _tokens(data: _Data) -> str:
    return f"{data['input_tokens']:,} in, {data['output_tokens']:,} out"


def _cost(dollars: float | None) -> str:
    if dollars is None:
        return "unknown"
    return "<$0.0001" if 0 < dollars < 0.0001 else f"${dollars:,.4f}"


def _or_dash(value: object) -> str:
    return "-" if value in (None, "") else str(value)
