"""One round of `sync`: make the database match a commit of the branch, or say why not."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path, PurePath

from reconciler.deploy.apply import Applier, ApplyResult
from reconciler.deploy.plan import PlanOptions, deployment_of, plan_in
from reconciler.deploy.provenance import provenance_of
from reconciler.deploy.refusals import Consent, refuse_suspended
from reconciler.loading.discovery import find_scope
from reconciler.loading.loader import load_project
from reconciler.loading.project import Project
from reconciler.model.errors import WowbitsError
from reconciler.model.history import Provenance, SyncResult
from reconciler.model.plan import Plan
from reconciler.model.state import Deployments
from reconciler.store.database import Database
from reconciler.store.project_sets import read_checked
from reconciler.store.projects import can_save_sync, read_deployments, read_syncs, save_sync
from reconciler.sync.clone import Clone


@dataclass
class Follower:
    clone: Clone
    path: PurePath | None  # of the project in the repository
    database: Database
    environment: str | None
    self_heal: bool
    lock_timeout: float
    _provenance: Provenance | None = None  # of the commit that is checked out
    _project: Project | WowbitsError | None = None  # as read from that commit

    @property
    def source(self) -> str:
        return f"{self.clone}, folder {self.path}" if self.path else str(self.clone)

    def subject_of(self, commit: str | None) -> str | None:
        known = self._provenance
        return known.subject if known and known.commit == commit else None

    def deploy(self, commit: str) -> ApplyResult:
        """Raises `WowbitsError`, with nothing written, unless the database then matches."""
        project, provenance = self._read(commit)
        with self.database.snapshot() as transaction:
            deployment = deployment_of(project, read_deployments(transaction))
            desired = PlanOptions(self.environment).desired(project, deployment)
            plan = plan_in(transaction, desired)
        refuse_suspended(plan, provenance)
        if _is_deployed(plan, commit):  # so most rounds take no lock
            return ApplyResult(plan, None)
        consent = Consent(outside_writes=self.self_heal)
        applier = Applier(
            self.database, provenance, consent, self.lock_timeout, on_branch=self.clone.contains
        )
        return applier.apply(desired)

    def record(self, result: SyncResult) -> None:
        """Keep the result for `status`."""
        with suppress(WowbitsError):  # if the database is down, the result says so already
            with self.database.snapshot() as transaction:
                if not can_save_sync(transaction):
                    return
                deployments, syncs = read_deployments(transaction), read_syncs(transaction)
            ids = self._project_ids(result, deployments, syncs)
            with self.database.writing() as connection:
                for id_ in ids:
                    save_sync(connection, id_, result)

    def _project_ids(
        self,
        result: SyncResult,
        deployments: Deployments,
        syncs: Mapping[str, SyncResult],
    ) -> list[str]:
        """If a broken commit names no project, an earlier result or a deployed commit finds it."""
        project = self._project if isinstance(self._project, Project) else None
        name = project.header.name if project else None
        if project and (name or result.matches):
            if known := deployment_of(project, deployments):
                return [known.id]
        if earlier := [id_ for id_, last in syncs.items() if last.source == result.source]:
            return earlier
        unsynced = (d for d in deployments.values() if d.id not in syncs)
        related = [d.id for d in unsynced if d.commit and self.clone.contains(d.commit)]
        return related if len(related) == 1 and not name else []

    def _read(self, commit: str) -> tuple[Project, Provenance]:
        """The files of one commit are read once, however many rounds it stays the tip."""
        if self._provenance is None or self._provenance.commit != commit:
            self._provenance = self._project = None
            self.clone.check_out(commit)
            self._provenance = replace(provenance_of(self.clone.folder), origin="sync", dirty=False)
        if self._project is None:
            with self.database.snapshot() as transaction:
                known_valid = read_checked(transaction)
            try:
                self._project = load_project(find_scope(self._root()), known_valid)
            except WowbitsError as error:
                if error.code == "git":  # it may pass, unlike a fault of the commit
                    raise
                self._project = error
        if isinstance(self._project, WowbitsError):
            raise self._project.with_traceback(None)
        return self._project, self._provenance

    def _root(self) -> Path:
        top = self.clone.folder
        usual = "project" if (top / "project").is_dir() else "."
        root = (top / (self.path or usual)).resolve()
        if not (root.is_relative_to(top) and root.is_dir()):
            raise WowbitsError(
                f"The repository has no folder {self.path or usual}.", code="no-such-path"
            )
        return root


def _is_deployed(plan: Plan, commit: str) -> bool:
    """Whether an apply would neither change nor record anything."""
    known = plan.deployment
    recorded = known and (known.branch_commit, known.branch_revision) == (commit, known.revision)
    return bool(recorded and not plan.changes and not plan.accepted)
