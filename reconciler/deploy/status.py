"""Reading each project's status, and suspending or resuming a project."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import UTC, datetime

from reconciler.deploy.overwrites import unsettled_rollbacks
from reconciler.deploy.provenance import actor
from reconciler.deploy.revisions import read_history
from reconciler.model.address import Address
from reconciler.model.errors import WowbitsError
from reconciler.model.kinds import agents_first
from reconciler.model.kinds.spec import same
from reconciler.model.state import State, Suspension
from reconciler.model.status import ProjectStatus
from reconciler.store import history, schema
from reconciler.store.database import Database
from reconciler.store.projects import read_syncs, save_deployment
from reconciler.store.reader import read_state

_LONGEST_REASON = 500


def read_statuses(database: Database, project: str | None = None) -> list[ProjectStatus]:
    """Of the named project, or of all."""
    with database.snapshot() as transaction:
        state, syncs, statuses = read_state(transaction), read_syncs(transaction), []
        chosen = (
            [read_history(transaction, project).deployment]
            if project
            else state.deployments.values()
        )
        for deployment in sorted(chosen, key=lambda deployment: deployment.name or ""):
            revisions = history.read_revisions(transaction, deployment)
            synced = deployment.branch_revision
            since_branch = [r for r in revisions if synced is not None and r.number > synced]
            statuses.append(
                ProjectStatus(
                    deployment=deployment,
                    revision=revisions[-1] if revisions else None,
                    last_sync=syncs.get(deployment.id),
                    drift=tuple(sorted(_drifted(state, deployment.name), key=agents_first)),
                    held=tuple(r.number for r in unsettled_rollbacks(deployment, revisions)),
                    outside=tuple(r.number for r in since_branch if r.restores is None),
                    time=datetime.now(UTC),
                )
            )
    return statuses


def _drifted(state: State, project: str | None) -> Iterator[Address]:
    yield from (record.address for record in state.vanished if record.owner == project)
    for address, row in state.rows.items():
        if (record := row.record) and record.owner == project:
            if row.damage or record.address != address or not same(record.spec, row.spec):
                yield address


def set_suspension(
    database: Database, project: str | None, reason: str | None, lock_timeout: float
) -> Suspension | None:
    """Suspend the project, or with no reason resume it. Returns the suspension that it had.

    It waits for an apply that is under way, so none can land after it has returned.
    """
    if reason is not None and not 0 < len(reason.strip()) <= _LONGEST_REASON:
        raise WowbitsError(f"A reason has 1 to {_LONGEST_REASON} characters.", code="usage")
    with database.snapshot() as transaction:
        read_history(transaction, project)  # an unknown project must not create a database
    with database.locked(lock_timeout) as transaction:
        deployment = read_history(transaction, project).deployment
        schema.upgrade(transaction)
        now = datetime.now(UTC).replace(microsecond=0)
        suspension = None if reason is None else Suspension(reason.strip(), actor(), now)
        save_deployment(transaction, replace(deployment, suspension=suspension), is_new=False)
    return deployment.suspension
