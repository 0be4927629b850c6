"""Revisions. A revision holds its changes, never a copy of the project."""

import json
from collections.abc import Collection, Iterator, Sequence
from datetime import UTC
from typing import Any

import msgspec
import sqlalchemy as sa

from reconciler.model.history import HeldValue, Provenance, Revision, RevisionEntry
from reconciler.model.plan import Plan
from reconciler.model.state import Deployment
from reconciler.store import forms, tables
from reconciler.store.transaction import Transaction
from reconciler.store.values import stored_now

_revisions = tables.revisions.c


def add_revision(
    transaction: Transaction,
    deployment: Deployment,
    plan: Plan,
    entries: Sequence[RevisionEntry],
    provenance: Provenance,
    *,
    older: bool,
) -> None:
    rollback = plan.desired.rollback
    row = {
        "project_id": deployment.id,
        "number": deployment.revision,
        "applied_at": stored_now(),
        "actor": provenance.actor,
        "commit_id": provenance.commit,
        "dirty": provenance.dirty,
        "whole": plan.desired.whole,
        "restores": rollback.restores if rollback else None,
        "digest": plan.digest,
        "summary": json.dumps(plan.summary),
        "entries": forms.history_text(entries),
        "origin": provenance.origin,
        "subject": provenance.subject,
        "older": older,
        "matched": "[]",
    }
    transaction.connection.execute(tables.revisions.insert(), row)


def read_revisions(transaction: Transaction, deployment: Deployment) -> list[Revision]:
    """Oldest first."""
    columns = [c for c in _revisions if c.name not in ("project_id", "entries")]
    query = transaction.select(columns).where(_revisions.project_id == deployment.id)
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
            origin=row.origin or forms.origin_in(row.actor),
            subject=row.subject,
            older=bool(row.older),
            held=row.held and msgspec.json.decode(row.held, type=frozenset[HeldValue]),
            matched=_matched(row),
        )
        for row in transaction.rows(tables.revisions, query.order_by(_revisions.number))
    ]


def _matched(row: sa.Row[Any]) -> tuple[str | None, ...]:
    if row.matched is not None:
        return tuple(json.loads(row.matched))
    # The first release did not record it.
    return (row.commit_id,) if row.whole and row.restores is None and not row.dirty else ()


def read_entries(
    transaction: Transaction, deployment: Deployment, first: int, last: int
) -> Iterator[list[RevisionEntry]]:
    """The entries of each revision in a range, newest first."""
    query = sa.select(_revisions.entries).where(
        _revisions.project_id == deployment.id, _revisions.number.between(first, last)
    )
    for (text,) in transaction.rows(tables.revisions, query.order_by(_revisions.number.desc())):
        yield forms.open_history(text)


def drop_revisions(transaction: Transaction, deployment: Deployment, *, before: int) -> int:
    old = _revisions.number < before
    statement = tables.revisions.delete().where(_revisions.project_id == deployment.id, old)
    return transaction.connection.execute(statement).rowcount


def save_held(
    transaction: Transaction, deployment: Deployment, number: int, held: Collection[HeldValue]
) -> None:
    revision = _revisions.project_id == deployment.id, _revisions.number == number
    statement = tables.revisions.update().where(*revision)
    transaction.connection.execute(statement.values(held=json.dumps(sorted(held))))


def save_matched(
    transaction: Transaction, deployment: Deployment, commits: Sequence[str | None]
) -> None:
    """They are those of the newest revision."""
    revision = _revisions.project_id == deployment.id, _revisions.number == deployment.revision
    statement = tables.revisions.update().where(*revision)
    transaction.connection.execute(statement.values(matched=json.dumps(commits)))


def rewrite_entries(
    transaction: Transaction, deployment: Deployment, number: int, entries: Sequence[RevisionEntry]
) -> None:
    revision = _revisions.project_id == deployment.id, _revisions.number == number
    statement = tables.revisions.update().where(*revision)
    transaction.connection.execute(statement.values(entries=forms.history_text(entries)))
