"""A plan for programs. Keys may be added; one that changes or goes means a new format version."""

import json
from difflib import unified_diff
from typing import Any

from reconciler.reporting.report import Field, Item, Report

FORMAT_VERSION = 1


def to_json(data: Any) -> str:
    # GitHub Actions obeys ##[command] anywhere in a printed line. To a parser this is the same.
    return json.dumps(data).replace("##[", "#\\u0023[") + "\n"


def plan_data(report: Report) -> dict[str, Any]:
    return {
        "format_version": FORMAT_VERSION,
        "project": report.project,
        "environment": report.environment,
        "digest": report.digest,
        "summary": report.summary,
        "changes": [_change(item) for item in report.items],
        "gains": [
            {"agent": str(agent), "resources": list(map(str, resources)), "secrets": secrets}
            for agent, resources, secrets in report.gains
        ],
        "uploads": report.uploads._asdict(),
        "warnings": [
            {
                "code": warning.code,
                "message": warning.message,
                "place": str(warning.place) if warning.place else None,
            }
            for warning in report.warnings
        ],
        "skipped": report.skipped,
    }


def _change(item: Item) -> dict[str, Any]:
    change: dict[str, Any] = {
        "address": str(item.address),
        "action": item.action,
        "drifted": item.drifted,
        "affects": list(map(str, item.affects)),
        "fields": list(map(_field, item.fields)),
    }
    if item.previous:
        change["previous"] = str(item.previous)
    if item.signature:
        change["signature"] = dict(zip(("before", "after"), item.signature, strict=True))
    if item.blocked:
        change["blocked"] = item.blocked
    if item.undoes_rollback:
        change["undoes_rollback"] = item.undoes_rollback
    if item.note:
        change["note"] = item.note
    return change


def _field(field: Field) -> dict[str, Any]:
    data = {"path": field.name, "before": field.before, "after": field.after}
    if field.drifted:
        data |= {"drifted": True, "applied": field.applied, "changed_in_git": field.changed_in_git}
    if field.code and not field.code.withheld:
        old, new = (text.split("\n") if text else [] for text in field.code[:2])
        data["diff"] = "\n".join(list(unified_diff(old, new, lineterm=""))[2:])
    return data
