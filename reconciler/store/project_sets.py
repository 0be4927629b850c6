"""The two sets that are kept for each project: ancestor commits, and digests of valid files."""

import sqlalchemy as sa

from reconciler.model.state import Deployment
from reconciler.store.tables import ancestors, checked
from reconciler.store.transaction import Transaction


def has_ancestor(transaction: Transaction, deployment: Deployment, commit: str) -> bool:
    """Whether the commit is known to lie before the deployed one."""
    query = sa.select(ancestors).where(
        ancestors.c.project_id == deployment.id, ancestors.c.member == commit
    )
    return bool(transaction.rows(ancestors, query))


def save_ancestors(
    transaction: Transaction, deployment: Deployment, commits: frozenset[str], *, keep_others: bool
) -> None:
    _save(transaction, ancestors, deployment, commits, keep_others)


def read_checked(transaction: Transaction) -> frozenset[str]:
    """The digests of the files that passed validation, in any project."""
    return frozenset(digest for (digest,) in transaction.rows(checked, sa.select(checked.c.member)))


def save_checked(
    transaction: Transaction, deployment: Deployment, digests: frozenset[str], *, keep_others: bool
) -> None:
    _save(transaction, checked, deployment, digests, keep_others)


def _save(
    transaction: Transaction,
    table: sa.Table,
    deployment: Deployment,
    members: frozenset[str],
    keep_others: bool,
) -> None:
    """Write only the difference from what is stored."""
    ours = table.c.project_id == deployment.id
    stored = set(transaction.connection.scalars(sa.select(table.c.member).where(ours)))
    if not keep_others and (extra := stored - members):
        among = transaction.among(table.c.member, extra)
        transaction.connection.execute(table.delete().where(ours, among))
    if new := members - stored:
        rows = [{"project_id": deployment.id, "member": member} for member in new]
        transaction.insert(table, rows)
