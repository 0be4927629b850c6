"""Binding an apply to the plan that somebody saw."""

from collections.abc import Mapping
from dataclasses import dataclass

from reconciler.model.desired import Desired
from reconciler.model.digests import digest
from reconciler.model.graph import reachable, uses
from reconciler.model.plan import Plan
from reconciler.model.state import row_data


@dataclass(frozen=True)
class Reviewed:
    """A plan, kept as what it asked for and a fingerprint of all that it rests on.

    Applying it plans again under the lock, and goes ahead only if the fingerprints are the same.
    """

    desired: Desired
    fingerprints: Mapping[str, str]

    def outdated_by(self, plan: Plan) -> list[str]:
        """The addresses at which a newer plan differs from this one."""
        now = fingerprints(plan)
        addresses = now.keys() | self.fingerprints.keys()
        return sorted(a for a in addresses if now.get(a) != self.fingerprints.get(a))


def review(plan: Plan) -> Reviewed:
    return Reviewed(plan.desired, fingerprints(plan))


def fingerprints(plan: Plan) -> dict[str, str]:
    """For each change, and for each row that a changed resource uses, however indirectly."""
    found: dict[str, str] = {}
    for change in plan.changes:
        address = str(change.address)  # twice, where a rollback replaces a row
        found[address] = digest([found.get(address), change.digest, change.id, change.affects])
    written = (change.address for change in plan.changes if change.after)
    for used in reachable(written, uses(plan.state.specs | {**plan.desired.resources})):
        if row := plan.state.rows.get(used):
            found.setdefault(str(used), digest([row.id, row_data(row.spec, row.damage)]))
    return found
