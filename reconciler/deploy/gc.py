"""Dropping the old part of history, and the file contents that only it needed."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from reconciler.deploy.overwrites import holding_rollbacks
from reconciler.deploy.revisions import ProjectHistory, read_history
from reconciler.model.data import differing, to_data, value_at
from reconciler.model.history import RevisionEntry
from reconciler.model.kinds import Function, Spec, files_of
from reconciler.model.kinds.spec import with_value_at
from reconciler.model.secrets.names import MASK
from reconciler.model.secrets.settings import masked
from reconciler.store import contents, forms, history, schema
from reconciler.store.database import Database
from reconciler.store.projects import read_deployments
from reconciler.store.reader import read_state
from reconciler.store.transaction import Transaction

Projects = Sequence[str | None] | None  # None for all


class Collected(NamedTuple):
    revisions: int = 0
    files: int = 0
    bytes: int = 0
    held: int = 0  # revisions kept only for a rollback, or an apply from outside the branch


def count_droppable(database: Database, projects: Projects, keep: int, *, end_holds: bool) -> int:
    with database.snapshot() as transaction:
        return sum(
            revision.number < first
            for past in _histories(transaction, projects)
            for first in [_first_kept(_without_holds(past) if end_holds else past, keep)]
            for revision in past.revisions
        )


def collect_garbage(
    database: Database, projects: Projects, keep: int, lock_timeout: float, *, end_holds: bool
) -> Collected:
    """`end_holds` lets go of what rollbacks hold although the deployed files do not have it."""
    if not database.exists:
        return Collected()
    with database.locked(lock_timeout) as transaction:
        if not (chosen := _histories(transaction, projects)):
            return Collected()
        schema.upgrade(transaction)
        if end_holds:
            for past in chosen:
                for number in (revision.number for revision in past.revisions if revision.held):
                    history.save_held(transaction, past.deployment, number, ())
            chosen = list(map(_without_holds, chosen))
        dropped = sum(_shorten(transaction, past, keep) for past in chosen)
        files, size = contents.drop_all_but(transaction, _needed_files(transaction))
    kept = (past.deployment.revision - _first_kept(past, keep) + 1 for past in chosen)
    return Collected(dropped, files, size, sum(max(0, count - keep) for count in kept))


def spared_projects(database: Database, projects: Projects) -> list[str]:
    """The ids of the projects that were not chosen, whose runs and conversations stay."""
    with database.snapshot() as transaction:
        known = read_deployments(transaction)
        for unknown in {*(projects or ())} - known.keys():
            read_history(transaction, unknown)  # raises, and names the projects that there are
    return [d.id for name, d in known.items() if projects and name not in projects]


def _histories(transaction: Transaction, projects: Projects) -> list[ProjectHistory]:
    return [read_history(transaction, name) for name in projects or read_deployments(transaction)]


def _without_holds(past: ProjectHistory) -> ProjectHistory:
    return past._replace(revisions=[replace(revision, held=None) for revision in past.revisions])


def _first_kept(past: ProjectHistory, keep: int) -> int:
    """A rollback that holds stays, with all that it undid, since they say what is held.

    So does the branch's last deploy and all since, which say what did not come from the branch.
    """
    holding = [r.restores or 0 for r in holding_rollbacks(past.deployment, past.revisions)]
    if past.deployment.branch_revision is not None:
        holding.append(past.deployment.branch_revision)
    oldest = past.revisions[0].number if past.revisions else 1
    return max(oldest, min((past.deployment.revision - keep + 1, *holding)))


def _shorten(transaction: Transaction, past: ProjectHistory, keep: int) -> int:
    deployment, first = past.deployment, _first_kept(past, keep)
    for entries in history.read_entries(transaction, deployment, first, first):
        history.rewrite_entries(transaction, deployment, first, [*map(_without_past, entries)])
    return history.drop_revisions(transaction, deployment, before=first)


def _without_past(entry: RevisionEntry) -> RevisionEntry:
    """No rollback can undo the oldest revision, so it keeps only what showing it takes."""

    change = entry.change
    after = to_data(change.after) if change.after else {}

    def shown(spec: Spec | None) -> Spec | None:
        """Any text that was replaced may be a secret, whether or not it looks like one."""
        if spec is None or isinstance(spec, Function):  # its old files are dropped instead
            return spec
        data = masked(spec)
        for path in differing(to_data(spec), after):
            if (old := value_at(data, path)) is not None:
                data = with_value_at(data, path, _without_text(old))
        return forms.open_spec(spec.kind, data, forms.VERSION)

    return RevisionEntry(
        change._replace(before=shown(change.before), applied=shown(change.applied)), None
    )


def _without_text(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _without_text(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(_without_text, value))
    return MASK if isinstance(value, str) and value else value


def _needed_files(transaction: Transaction) -> set[str]:
    needed = files_of(record.spec for record in read_state(transaction).records)
    for deployment in read_deployments(transaction).values():
        for entries in history.read_entries(transaction, deployment, 1, deployment.revision):
            for change, prior in entries:
                needed |= files_of([change.after])
                if prior:
                    needed |= files_of([change.before, change.applied, prior.spec])
    return needed
