"""The apply: lock, plan, check, write, confirm and record, all in one transaction."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple
from uuid import uuid4

from reconciler.deploy.overwrites import OnBranch
from reconciler.deploy.plan import make_plan, plan_in
from reconciler.deploy.refusals import (
    Consent,
    refuse_new_environment,
    refuse_older,
    refuse_suspended,
    refuse_unsafe,
)
from reconciler.deploy.settling import settle, settles
from reconciler.model.desired import Desired
from reconciler.model.errors import WowbitsError
from reconciler.model.history import Prior, Provenance, RevisionEntry
from reconciler.model.kinds.spec import same
from reconciler.model.plan import Change, Plan
from reconciler.model.state import Deployment
from reconciler.planning.review import Reviewed
from reconciler.store import history, schema
from reconciler.store.database import LOCK_TIMEOUT, Database
from reconciler.store.project_sets import save_ancestors, save_checked
from reconciler.store.projects import save_deployment
from reconciler.store.reader import read_state
from reconciler.store.transaction import Transaction
from reconciler.store.writer import Writer


class ApplyResult(NamedTuple):
    plan: Plan
    revision: int | None  # None if there was nothing to record


@dataclass(frozen=True)
class Applier:
    database: Database
    provenance: Provenance
    consent: Consent
    lock_timeout: float = LOCK_TIMEOUT
    progress: Callable[[str], None] = lambda _step: None
    on_branch: OnBranch | None = None

    def apply(self, wanted: Desired | Reviewed) -> ApplyResult:
        """Make the database match, or raise with nothing written.

        A `Reviewed` plan is carried out exactly as it was seen, or refused as stale.
        """
        reviewed = wanted if isinstance(wanted, Reviewed) else None
        desired = wanted.desired if isinstance(wanted, Reviewed) else wanted
        if not self.database.exists:  # so that a refusal leaves no empty SQLite file behind
            refuse_unsafe(make_plan(self.database, desired), reviewed, self.consent)
        self.progress("Waiting for the lock")
        with self.database.locked(self.lock_timeout) as transaction:
            self.progress("Planning")
            plan = plan_in(transaction, desired, self.on_branch)
            refuse_suspended(plan, self.provenance)
            refuse_new_environment(plan, self.provenance)
            is_older = refuse_older(transaction, plan, self.provenance, self.consent)
            refuse_unsafe(plan, reviewed, self.consent)
            # `sync` has just fetched its commit, so the branch itself has gone back to it.
            if is_older and not plan.changes and self.provenance.origin != "sync":
                return ApplyResult(plan, None)
            revision = self._write(transaction, plan, older=is_older)
            self.progress("Committing")
        return ApplyResult(plan, revision)

    def _write(self, transaction: Transaction, plan: Plan, *, older: bool) -> int | None:
        schema.upgrade(transaction)
        known = plan.deployment
        was = known or Deployment(uuid4().hex, plan.desired.project)
        writer = Writer(transaction, plan, self.progress)
        writer.write(was.id)
        entries = list(_entries(plan, writer.changes, was.name))
        now = self._deployment_after(transaction, was, plan, records_revision=bool(entries))
        if now != known:
            save_deployment(transaction, now, is_new=known is None)
        if entries:
            history.add_revision(transaction, now, plan, entries, self.provenance, older=older)
        settle(transaction, was, now, plan.desired, self.provenance, older=older)
        if checked := plan.desired.checkout.checked:
            partial = not plan.desired.whole
            save_checked(transaction, now, checked, keep_others=partial)
        if plan.changes:
            self.progress("Confirming")
            _confirm(transaction, plan)
        return now.revision if entries else None

    def _deployment_after(
        self, transaction: Transaction, was: Deployment, plan: Plan, *, records_revision: bool
    ) -> Deployment:
        desired, commit = plan.desired, self.provenance.commit
        revision = was.revision + records_revision
        now = replace(was, name=desired.project, environment=desired.environment, revision=revision)
        if desired.rollback:
            return now
        if desired.whole and self.provenance.origin != "command":
            now = replace(now, branch_revision=revision, branch_commit=commit)
        if settles(was, desired, self.provenance):
            now = replace(now, settled_revision=revision)
        if commit is None:
            return now
        if commit != was.commit:
            ancestors, shallow = self.provenance.ancestors, self.provenance.shallow
            if shallow and was.commit:
                ancestors |= {was.commit}
            save_ancestors(transaction, now, ancestors, keep_others=shallow)
            time = self.provenance.time if shallow else None
            now = replace(now, commit=commit, shallow_time=time)
        return replace(now, whole_commit=commit) if desired.whole else now


def _entries(plan: Plan, changes: list[Change], owner: str | None) -> Iterator[RevisionEntry]:
    """Each change with what undoing it restores, and each hand edit that has been accepted."""
    rows = {(address.kind, row.id): (address, row) for address, row in plan.state.rows.items()}
    vanished = {(record.address.kind, record.id): record for record in plan.state.vanished}
    for change in (*changes, *plan.accepted):
        key = (change.address.kind, change.id or "")
        address, row = rows.get(key, (change.address, None))
        record, prior = row.record if row else vanished.get(key), None
        if record and record.owner == owner:
            external = plan.state.external_ids(record.spec, owner)
            prior = Prior(record.address.name, record.spec, owner is not None, external)
        elif row:
            prior = Prior(address.name, row.spec, False, plan.state.external_ids(row.spec, owner))
        if change.action == "accept" and change.before and change.after and record:
            if same(change.before, change.after) and record.address == change.address:
                continue  # only a file has moved, or something that it uses has a new name
        yield RevisionEntry(change, prior)


def _confirm(transaction: Transaction, plan: Plan) -> None:
    """Read back what was written. A trigger or a rule in the database may have changed it."""
    live = read_state(transaction).rows
    expected = {c.address: c.after for c in plan.changes if c.action == "delete"}
    for address, spec in (expected | {**plan.desired.resources}).items():
        row = live.get(address)
        stored = same(row.spec, spec) and not row.damage if row and spec else not (row or spec)
        if not stored:
            raise WowbitsError(
                f"The database did not store {address} as it was written. Look for a trigger "
                "or a rule on its table. Nothing was changed.",
                code="not-stored",
            )
