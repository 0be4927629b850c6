"""Projects and their revisions. A revision holds its changes, never a copy of the project."""

import json
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from typing import Any

import sqlalchemy as sa

from reconciler.model.address import Address
from reconciler.model.history import Entry, Prior, Provenance, Revision
from reconciler.model.plan import Change, Plan
from reconciler.model.specs import canonical
from reconciler.model.state import Deployment
from reconciler.store import tables
from reconciler.store.transaction import Transaction

_revisions = tables.revisions.c


def save_deployment(transaction: Transaction, deployment: Deployment, *, is_new: bool) -> None:
    table = tables.projects
    statement = table.insert() if is_new else table.update().where(table.c.id == deployment.id)
    transaction.connection.execute(
        statement.values(
            id=deployment.id,
            name=deployment.name or "",
            environment=deployment.environment,
            revision=deployment.revision,
            commit_id=deployment.commit,
            whole_commit_id=deployment.whole_commit,
            rolled_back=deployment.rolled_back,
            shallow_time=deployment.shallow_time,
        )
    )


def add_revision(
    transaction: Transaction,
    deployment: Deployment,
    plan: Plan,
    entries: Sequence[Entry],
    provenance: Provenance,
) -> None:
    row = {
        "project_id": deployment.id,
        "number": deployment.revision,
        "applied_at": datetime.now(UTC).replace(tzinfo=None),
        "actor": provenance.actor,
        "commit_id": provenance.commit,
        "dirty": provenance.dirty,
        "whole": plan.desired.whole,
        "restores": plan.desired.restores,
        "digest": plan.digest,
        "summary": json.dumps(plan.summary),
        "entries": canonical([_encode(entry) for entry in entries]),
    }
    transaction.connection.execute(tables.revisions.insert(), row)


def read_revisions(transaction: Transaction, deployment: Deployment) -> list[Revision]:
    """Oldest first."""
    columns = [c for c in _revisions if c.name not in ("project_id", "entries")]
    query = sa.select(*columns).where(_revisions.project_id == deployment.id)
    return [
        Revision(
            number=row.number,
            time=row.applied_at.replace(tzinfo=UTC),
            actor=row.actor,
            commit=row.commit_id,
            dirty=row.dirty,
            whole=row.whole,
            restores=row.restores,
            digest=row.digest,
            summary=json.loads(row.summary),
        )
        for row in transaction.rows(tables.revisions, query.order_by(_revisions.number))
    ]


def read_entries(
    transaction: Transaction, deployment: Deployment, first: int, last: int
) -> Iterator[list[Entry]]:
    """The entries of each revision in a range, newest first."""
    query = sa.select(_revisions.entries).where(
        _revisions.project_id == deployment.id, _revisions.number.between(first, last)
    )
    for (text,) in transaction.rows(tables.revisions, query.order_by(_revisions.number.desc())):
        yield [_decode(entry) for entry in json.loads(text)]


def drop_revisions(transaction: Transaction, deployment: Deployment, *, keep: int) -> int:
    old = _revisions.number <= deployment.revision - min(keep, deployment.revision)
    statement = tables.revisions.delete().where(_revisions.project_id == deployment.id, old)
    return transaction.connection.execute(statement).rowcount


def has_member(
    transaction: Transaction, table: sa.Table, deployment: Deployment, member: str
) -> bool:
    query = sa.select(table).where(table.c.project_id == deployment.id, table.c.member == member)
    return bool(transaction.rows(table, query))


def save_members(
    transaction: Transaction,
    table: sa.Table,
    deployment: Deployment,
    members: frozenset[str],
    *,
    keep_others: bool,
) -> None:
    """Make a project's set hold the members, writing only the difference."""
    ours = table.c.project_id == deployment.id
    held = set(transaction.connection.scalars(sa.select(table.c.member).where(ours)))
    if not keep_others and (extra := held - members):
        among = transaction.among(table.c.member, extra)
        transaction.connection.execute(table.delete().where(ours, among))
    if new := members - held:
        rows = [{"project_id": deployment.id, "member": member} for member in new]
        transaction.insert(table, rows)


def _encode(entry: Entry) -> dict[str, Any]:
    change, prior = entry
    encoded = {
        "address": change.address,
        "action": change.action,
        "id": change.id,
        "previous": change.previous,
        "before": change.before,
        "after": change.after,
        "owned": change.owned,
        "applied": change.applied,
        "affects": [agent.name for agent in change.affects],
        # A prior spec is most often the one that the change started from.
        "prior": prior
        and [prior.name, prior.owned, prior.spec is not change.before and prior.spec],
        "links": {str(a): id_ for a, id_ in prior.links.items()} if prior and prior.links else None,
    }
    return {key: value for key, value in encoded.items() if value is not None}


def _decode(data: dict[str, Any]) -> Entry:
    change = Change(
        Address(*data["address"]),
        data["action"],
        data.get("before"),
        data.get("after"),
        id=data.get("id"),
        previous=Address(*data["previous"]) if "previous" in data else None,
        owned=data["owned"],
        drifted="applied" in data,
        applied=data.get("applied"),
        affects=tuple(Address("agent", name) for name in data["affects"]),
    )
    if "prior" not in data:
        return Entry(change, None)
    name, owned, spec = data["prior"]
    links = {Address.parse(text): id_ for text, id_ in data.get("links", {}).items()}
    return Entry(change, Prior(name, spec or data["before"], owned, links))
