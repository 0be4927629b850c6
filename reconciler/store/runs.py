"""A run as a row, and finding runs. `run_log.py` writes them."""

import json
import math
from datetime import UTC
from typing import Any

import msgspec
import sqlalchemy as sa

from reconciler.model.errors import WowbitsError
from reconciler.model.runs import Run, RunFilter, ToolUse
from reconciler.store.tables import runs
from reconciler.store.transaction import Transaction
from reconciler.store.values import storable, stored_time
from reconciler.store.wowbits_tables import agents


def to_row(run: Run) -> dict[str, Any]:
    tools = [msgspec.structs.asdict(use) | {"name": storable(use.name)} for use in run.tools]
    return {
        "id": run.id,
        "time": stored_time(run.time),
        "agent": run.agent,
        "agent_id": run.agent_id,
        "revision": run.revision,
        "user_id": storable(run.user),
        "conversation_id": storable(run.conversation),
        "invocation_id": run.invocation and storable(run.invocation),
        "error": run.error and storable(run.error),
        "duration_ms": run.duration_ms,
        "input_tokens": run.input_tokens,
        "output_tokens": run.output_tokens,
        "cost": run.cost if math.isfinite(run.cost or 0) else None,
        "tools": json.dumps(tools, ensure_ascii=False),
        "tool_errors": sum(use.outcome != "ok" for use in run.tools),
    }


def read_run(transaction: Transaction, run_id: str) -> Run:
    for row in transaction.rows(runs, sa.select(runs).where(runs.c.id == storable(run_id))):
        return _from_row(row)
    raise WowbitsError(f'There is no run "{run_id}". `wowbits runs` lists them.', code="no-run")


def list_runs(transaction: Transaction, wanted: RunFilter, limit: int) -> list[Run]:
    """The newest runs first. An agent is found by the name that it had then, or that it has now."""
    query = sa.select(runs).order_by(runs.c.time.desc()).limit(limit)
    if wanted.user is not None:
        query = query.where(runs.c.user_id == storable(wanted.user))
    if wanted.since:
        query = query.where(runs.c.time >= stored_time(wanted.since))
    if wanted.failed:
        query = query.where(runs.c.error.is_not(None))
    if wanted.agent is not None:
        name = storable(wanted.agent)
        named = sa.select(sa.cast(agents.c.id, sa.Text)).where(agents.c.name == name)
        ways = [runs.c.agent == name]
        ways += (runs.c.agent_id == id_ for (id_,) in transaction.rows(agents, named))
        # With OR, all of the agent's runs would be sorted. Each of these stops at the limit.
        found = sa.union(*(query.where(way).subquery().select() for way in ways)).subquery()
        query = sa.select(found).order_by(found.c.time.desc()).limit(limit)
    return list(map(_from_row, transaction.rows(runs, query)))


def _from_row(row: sa.Row[Any]) -> Run:
    return Run(
        id=row.id,
        time=row.time.replace(tzinfo=UTC),
        agent=row.agent,
        agent_id=row.agent_id,
        revision=row.revision,
        user=row.user_id,
        conversation=row.conversation_id,
        invocation=row.invocation_id,
        error=row.error,
        duration_ms=row.duration_ms,
        input_tokens=row.input_tokens,
        output_tokens=row.output_tokens,
        cost=row.cost,
        tools=msgspec.json.decode(row.tools, type=tuple[ToolUse, ...]),
    )
