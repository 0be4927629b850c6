"""What the database remembers of each project."""

import msgspec
import sqlalchemy as sa

from reconciler.model.history import SyncResult
from reconciler.model.state import Deployment, Suspension
from reconciler.store import tables
from reconciler.store.transaction import Transaction

_table = tables.projects


def read_deployments(transaction: Transaction) -> dict[str | None, Deployment]:
    return {
        row.name or None: Deployment(
            id=row.id,
            name=row.name or None,
            environment=row.environment,
            revision=row.revision,
            commit=row.commit_id,
            whole_commit=row.whole_commit_id,
            shallow_time=row.shallow_time,
            branch_revision=row.branch_revision,
            branch_commit=row.branch_commit,
            settled_revision=row.settled_revision,
            suspension=row.suspension and msgspec.json.decode(row.suspension, type=Suspension),
        )
        for row in transaction.rows(_table)
    }


def save_deployment(transaction: Transaction, deployment: Deployment, *, is_new: bool) -> None:
    statement = _table.insert() if is_new else _table.update().where(_table.c.id == deployment.id)
    transaction.connection.execute(
        statement.values(
            id=deployment.id,
            name=deployment.name or "",
            environment=deployment.environment,
            revision=deployment.revision,
            commit_id=deployment.commit,
            whole_commit_id=deployment.whole_commit,
            shallow_time=deployment.shallow_time,
            branch_revision=deployment.branch_revision,
            branch_commit=deployment.branch_commit,
            settled_revision=deployment.settled_revision,
            suspension=deployment.suspension and _json(deployment.suspension),
        )
    )


def read_syncs(transaction: Transaction) -> dict[str, SyncResult]:
    """The last sync of each project that has had one, by the project's id."""
    rows = transaction.rows(_table, transaction.select([_table.c.id, _table.c.last_sync]))
    return {id_: msgspec.json.decode(text, type=SyncResult) for id_, text in rows if text}


def can_save_sync(transaction: Transaction) -> bool:
    return (transaction.version or "") >= str(_table.c.last_sync.info["since"])


def save_sync(connection: sa.Connection, project_id: str, result: SyncResult) -> None:
    connection.execute(
        _table.update().where(_table.c.id == project_id), {"last_sync": _json(result)}
    )


def _json(value: object) -> str:
    return msgspec.json.encode(value).decode()
