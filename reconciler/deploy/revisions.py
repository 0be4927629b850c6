"""Reading history, and going back in it."""

from collections.abc import Mapping
from typing import NamedTuple

from reconciler.deploy.plan import shown_contents
from reconciler.deploy.provenance import actor
from reconciler.model.address import Address
from reconciler.model.desired import Desired
from reconciler.model.errors import WowbitsError
from reconciler.model.history import Provenance, Revision
from reconciler.model.kinds import agents_first
from reconciler.model.plan import Change
from reconciler.model.state import Deployment
from reconciler.model.wording import did_you_mean
from reconciler.planning.rollback import desired_at
from reconciler.store import history
from reconciler.store.database import Database
from reconciler.store.projects import read_deployments
from reconciler.store.reader import read_state
from reconciler.store.transaction import Transaction


class ProjectHistory(NamedTuple):
    deployment: Deployment
    revisions: list[Revision]

    def revision(self, number: int) -> Revision:
        for revision in self.revisions:
            if revision.number == number:
                return revision
        numbers = [revision.number for revision in self.revisions]
        held = f"revisions {numbers[0]} to {numbers[-1]}" if numbers else "no revision"
        raise WowbitsError(
            f"There is no revision {number}. The database holds {held}.", code="unknown-revision"
        )


def read_history(transaction: Transaction, project: str | None) -> ProjectHistory:
    deployments = read_deployments(transaction)
    if project not in deployments:
        names = sorted(filter(None, deployments))
        which = f'the project "{project}"' if project else "an unnamed project"
        advice = f" It knows {', '.join(names)}; choose with --project." if names else ""
        raise WowbitsError(
            f"The database has no history of {which}."
            + (did_you_mean(project or "", names) or advice),
            code="unknown-project",
        )
    return ProjectHistory(
        deployments[project], history.read_revisions(transaction, deployments[project])
    )


def read_changes(
    transaction: Transaction, deployment: Deployment, number: int
) -> tuple[list[Change], Mapping[str, bytes]]:
    """What a revision did, and the files that showing it needs."""
    (entries,) = history.read_entries(transaction, deployment, number, number)
    changes = [entry.change for entry in entries]
    return changes, shown_contents(transaction, changes, {})


def changed_by(transaction: Transaction, past: ProjectHistory) -> dict[int, list[Address]]:
    """The resources that each revision changed, agents first."""
    entries = history.read_entries(transaction, past.deployment, 1, past.deployment.revision)
    return {
        revision.number: sorted((e.change.address for e in found), key=agents_first)
        for revision, found in zip(reversed(past.revisions), entries, strict=True)
    }


def rollback_to(
    database: Database, project: str | None, number: int | None
) -> tuple[Desired, Provenance]:
    """Without a number, return to the revision before the newest."""
    with database.snapshot() as transaction:
        past = read_history(transaction, project)
        deployment = past.deployment
        if number is None and deployment.revision < 2:
            raise WowbitsError(
                "There is no earlier revision to return to. To remove the whole project, use "
                "`wowbits apply --destroy`.",
                code="unknown-revision",
            )
        revision = past.revision(deployment.revision - 1 if number is None else number)
        later = history.read_entries(
            transaction, deployment, revision.number + 1, deployment.revision
        )
        desired = desired_at(revision.number, deployment, read_state(transaction), later)
    return desired, Provenance(actor(), revision.commit, revision.dirty, subject=revision.subject)
