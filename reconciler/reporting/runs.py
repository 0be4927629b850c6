"""Runs and their totals as JSON data, with the secrets in conversations masked."""

from dataclasses import asdict
from typing import Any

from msgspec import structs, to_builtins

from reconciler.model.runs import Run, StoredTurn, Totals
from reconciler.model.secrets import MASK, mask_text
from reconciler.model.secrets.names import holds_secret


def run_data(run: Run) -> dict[str, Any]:
    return {
        "id": run.id,
        "time": run.time.isoformat(),
        "agent": run.agent,
        "revision": run.revision,
        "user": run.user,
        "conversation": run.conversation,
        "outcome": run.outcome,
        "error": run.error,
        "duration_ms": run.duration_ms,
        "input_tokens": run.input_tokens,
        "output_tokens": run.output_tokens,
        "cost": run.cost,
        "tools": [to_builtins(use) for use in run.tools],
    }


def turn_data(turn: StoredTurn) -> dict[str, Any]:
    return {key: masked(value) for key, value in asdict(turn).items()}


def totals_data(totals: Totals) -> dict[str, Any]:
    data = structs.asdict(totals)
    return {**data.pop("group"), **data, "error_rate": totals.errors / totals.count}


def masked(value: Any, is_secret: bool = False) -> Any:
    """Texts and numbers under a secret-named key are masked, and the secrets in other texts."""
    if is_secret and type(value) in (int, float):
        return MASK
    if isinstance(value, str):
        return MASK if is_secret and value else mask_text(value)
    if isinstance(value, dict):
        return {mask_text(k): masked(v, is_secret or holds_secret(k)) for k, v in value.items()}
    return [masked(item, is_secret) for item in value] if isinstance(value, list) else value
