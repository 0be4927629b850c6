"""A plan for programs. Keys may be added; one that changes or goes means a new format version."""

import json
from typing import Any

from reconciler.render.diffs import unified_diff
from reconciler.reporting.fields import Field
from reconciler.reporting.files import Code
from reconciler.reporting.report import Item, Report

FORMAT_VERSION = 1


def to_json(data: Any) -> str:
    # GitHub Actions obeys ##[command] anywhere in a printed line. To a parser this is the same.
    return json.dumps(data).replace("##[", "#\\u0023[") + "\n"


def plan_data(report: Report) -> dict[str, Any]:
    undone = sorted({item.undoes_rollback for item in report.items if item.undoes_rollback})
    diffs: dict[Code, str] = {}
    return {
        "format_version": FORMAT_VERSION,
        **({"undoes_rollbacks": undone} if undone else {}),
        "project": report.project,
        "environment": report.environment,
        "digest": report.digest(),
        "summary": report.summary,
        "changes": [_change(item, diffs) for item in report.items],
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


def _change(item: Item, diffs: dict[Code, str]) -> dict[str, Any]:
    change: dict[str, Any] = {
        "address": str(item.address),
        "action": item.action,
        "drifted": item.drifted,
        "affects": list(map(str, item.affects)),
        "fields": [_field(field, diffs) for field in item.fields],
    }
    if item.previous:
        change["previous"] = str(item.previous)
    if item.signature:
        change["signature"] = dict(zip(("before", "after"), item.signature, strict=True))
    if item.blocked:
        change["blocked"] = item.blocked
    if item.undoes_rollback:
        change["undoes_rollback"] = item.undoes_rollback
    if item.overwrites_applies:
        change["overwrites_applies"] = item.overwrites_applies
    if item.note:
        change["note"] = item.note
    return change


def _field(field: Field, diffs: dict[Code, str]) -> dict[str, Any]:
    """`diffs` holds those that the plan has had so far."""
    data = {"path": field.name, "before": field.before, "after": field.after}
    if field.drifted:
        data |= {"drifted": True, "applied": field.applied, "changed_in_git": field.changed_in_git}
    if field.risk:
        data["risk"] = field.risk.name.lower()
    if field.drops_null:
        data["drops_null"] = True
    if field.hidden_change:
        data["hidden_change"] = True
    if (code := field.code) and code.withheld:
        data["withheld"] = code.withheld
    elif code and code not in diffs:
        data["diff"] = diffs[code] = unified_diff(code.before, code.after)
    elif code and (field.before or field.path[0] != "shared"):  # a new library is given only once
        data["diff"] = diffs[code]
    return data
