"""The reasons not to carry out a plan. Each keeps the plan, so that it can still be shown."""

from dataclasses import dataclass

from reconciler.model.errors import WowbitsError, raise_errors
from reconciler.model.history import Provenance
from reconciler.model.plan import Plan
from reconciler.model.wording import first_few
from reconciler.planning.review import Reviewed
from reconciler.store.project_sets import has_ancestor
from reconciler.store.transaction import Transaction


@dataclass(frozen=True)
class Consent:
    """What the caller has agreed to, each danger by a switch of its own."""

    mass_delete: bool = False
    older_commit: bool = False
    undo_rollback: bool = False
    outside_writes: bool = True  # False for a `sync` without --self-heal
    despite_warnings: bool = True  # False under --strict


class Refused(WowbitsError):
    def __init__(self, plan: Plan, reason: str) -> None:
        self.plan = plan
        super().__init__(f"{reason} Nothing was changed.")


class Blocked(Refused):
    code = "blocked"

    def __init__(self, plan: Plan) -> None:
        names = first_few([str(change.address) for change in plan.changes if change.blocked])
        super().__init__(plan, f"The plan is blocked at {names}.")


class Stale(Refused):
    code = "stale-plan"


class MassDelete(Refused):
    code = "mass-delete"


class OlderCommit(Refused):
    code = "older-commit"


class UndoesRollback(Refused):
    code = "undoes-rollback"


class OutsideWrites(Refused):
    code = "drift"


class Suspended(Refused):
    code = "suspended"


def refuse_suspended(plan: Plan, provenance: Provenance) -> None:
    """A suspension stops `sync` and `github apply`, and never a person's own command."""
    deployment = plan.deployment
    if deployment and (suspension := deployment.suspension) and provenance.origin != "command":
        raise Suspended(
            plan,
            f"{suspension.actor} suspended the project on {suspension.time:%Y-%m-%d at %H:%M} UTC: "
            f'"{suspension.reason}". `wowbits resume` ends that.',
        )


def refuse_new_environment(plan: Plan, provenance: Provenance) -> None:
    """The database would remember a person's --env, and the branch would then deploy that."""
    desired, deployment = plan.desired, plan.deployment
    if deployment and deployment.branch_revision is not None and provenance.origin == "command":
        if desired.environment != deployment.environment:
            raise WowbitsError(
                "A branch deploys to this database with no environment. Check --env and --db, or "
                f'give "{desired.environment}" to its workflow or its `sync` first.',
                code="wrong-environment",
            )


def refuse_unsafe(plan: Plan, reviewed: Reviewed | None, consent: Consent) -> None:
    raise_errors(plan.warnings, strict=not consent.despite_warnings)
    if reviewed and (outdated := reviewed.outdated_by(plan)):
        raise Stale(
            plan,
            f"The plan is stale: the database has changed since it was made, at "
            f"{first_few(outdated)}. Plan again.",
        )
    if plan.blocked:
        raise Blocked(plan)
    if plan.undone_rollbacks and not consent.undo_rollback:
        advice = (
            "To go further back, name a revision from `wowbits history`."
            if plan.desired.rollback
            else "Revert the change in Git."
        )
        raise UndoesRollback(
            plan, f"{why_held(plan)} {advice} To bring it back all the same, pass --undo-rollback."
        )
    outside = [str(c.address) for c in plan.changes if c.drifted or c.overwrites_applies]
    if outside and not consent.outside_writes:
        raise OutsideWrites(
            plan,
            f"The plan overwrites what was edited by hand, or applied from outside the branch, in "
            f"{first_few(outside)}. Put that in Git, or overwrite it with --self-heal.",
        )
    if plan.is_mass_delete and not consent.mass_delete:
        raise MassDelete(
            plan,
            f"The plan deletes {plan.summary['delete']} of the project's {plan.owned_count} "
            "resources. If that is meant, pass --allow-mass-delete.",
        )


def why_held(plan: Plan) -> str:
    numbers = " and ".join(map(str, plan.undone_rollbacks))
    names = first_few([str(change.address) for change in plan.changes if change.undoes_rollback])
    return f"The plan brings back what the rollback in revision {numbers} took out of {names}."


def refuse_older(
    transaction: Transaction, plan: Plan, provenance: Provenance, consent: Consent
) -> bool:
    """Refuse changes that come from an older commit. Returns whether the commit is older."""
    reason = why_older(transaction, plan, provenance)
    if reason and plan.changes and not consent.older_commit:
        raise OlderCommit(plan, f"{reason} To apply it all the same, pass --allow-older-commit.")
    return reason is not None


def why_older(transaction: Transaction, plan: Plan, provenance: Provenance) -> str | None:
    deployment, commit = plan.deployment, provenance.commit
    if not (deployment and deployment.commit and commit) or plan.desired.rollback:
        return None
    lineage = (commit, *provenance.ancestors)
    if deployment.commit in lineage:
        return None
    if provenance.origin == "sync" and deployment.branch_commit in (None, *lineage):
        return None  # the branch has not gone back; the newer commit was applied from elsewhere
    is_known_ancestor = has_ancestor(transaction, deployment, commit)
    is_older = is_known_ancestor or provenance.precedes(deployment.commit)
    if is_older is None and provenance.time and deployment.shallow_time:
        is_older = provenance.time < deployment.shallow_time  # shallow clones leave no other clue
    if not is_older:
        return None
    return f"The commit {commit[:10]} is older than {deployment.commit[:10]}, which is deployed."
