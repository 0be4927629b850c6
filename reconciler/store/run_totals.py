"""Counts, sums and percentiles of the run log, worked out by the database."""

from datetime import datetime
from typing import Any

import sqlalchemy as sa

from reconciler.model.runs import Grouping, Totals
from reconciler.store.tables import runs
from reconciler.store.transaction import Transaction
from reconciler.store.values import stored_time
from reconciler.store.wowbits_tables import agents

_GROUP = {"revision": ("project", "revision"), "agent": ("agent",), "tool": ("tool",)}
_SUMMED = ("tool_errors", "input_tokens", "output_tokens")


def read_totals(
    transaction: Transaction, by: Grouping, since: datetime | None, limit: int
) -> list[Totals]:
    """The most recently used revisions first, or the busiest agents or tools."""
    samples = _calls(transaction) if by == "tool" else _runs(by)
    if since:
        samples = samples.where(runs.c.time >= stored_time(since))
    ranked = _ranked(samples.subquery(), by).c
    group, count = [ranked[name] for name in _GROUP[by]], sa.func.count()
    whole = {
        "count": count,
        "errors": count.filter(ranked.failed),
        "median_ms": _percentile(ranked, 0.5),
        "p95_ms": _percentile(ranked, 0.95),
    }
    cost: Any = sa.null()
    if by != "tool":
        whole |= {name: sa.func.sum(ranked[name]) for name in _SUMMED}
        unpriced = ranked.cost.is_(None) & (ranked.input_tokens + ranked.output_tokens > 0)
        cost = sa.case((count.filter(unpriced) == 0, sa.func.sum(ranked.cost)))
    first = sa.func.max(ranked.time) if by == "revision" else count
    query = sa.select(
        *group, cost.label("cost"), *(value.label(name) for name, value in whole.items())
    )
    query = query.group_by(*group).order_by(first.desc(), *group).limit(limit)
    return [
        Totals(
            {name: row[name] for name in _GROUP[by]},
            cost=row["cost"],
            **{name: round(row[name]) for name in whole},
        )
        for row in (found._mapping for found in transaction.rows(runs, query))
    ]


def _runs(by: Grouping) -> sa.Select[Any]:
    query = sa.select(
        *runs.c["time", "project", "revision", "duration_ms", "cost", *_SUMMED],
        runs.c.error.is_not(None).label("failed"),
    )
    if by == "revision":
        return query
    # A renamed agent has one line, under the name that it has now.
    named = runs.outerjoin(agents, sa.cast(agents.c.id, sa.Text) == runs.c.agent_id)
    name = sa.func.coalesce(agents.c.name, runs.c.agent)
    return query.add_columns(name.label("agent")).select_from(named)


def _calls(transaction: Transaction) -> sa.Select[Any]:
    if transaction.is_postgres:
        each = sa.func.json_array_elements(sa.cast(runs.c.tools, sa.JSON))
    else:
        each = sa.func.json_each(runs.c.tools)
    call = each.table_valued(sa.column("value", sa.JSON), joins_implicitly=True).c.value
    return sa.select(
        runs.c.time,
        call["name"].as_string().label("tool"),
        call["duration_ms"].as_float().label("duration_ms"),
        (call["outcome"].as_string() != "ok").label("failed"),
    )


def _ranked(samples: sa.Subquery, by: Grouping) -> sa.Subquery:
    """Each sample with its place in its group, counted from 0, and the group's last place."""
    group = [samples.c[name] for name in _GROUP[by]]
    place = sa.func.row_number().over(partition_by=group, order_by=samples.c.duration_ms) - 1
    last = sa.func.count().over(partition_by=group) - 1
    return sa.select(samples, place.label("place"), last.label("last")).subquery()


def _percentile(ranked: Any, fraction: float) -> Any:
    """As `percentile_cont`, which SQLite lacks: between the two samples that are nearest."""
    distance = sa.func.abs(ranked.place - ranked.last * sa.cast(fraction, sa.Double))
    return sa.func.sum((1 - distance) * ranked.duration_ms).filter(distance < 1)
