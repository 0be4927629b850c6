"""The desired state that returns a project to an earlier revision.

It is found by undoing the later revisions, newest first, so history needs no snapshots.
"""

from collections.abc import Iterable, Mapping, Sequence

from reconciler.model.address import Address
from reconciler.model.desired import Desired, Rollback
from reconciler.model.history import Prior, RevisionEntry
from reconciler.model.kinds import Spec
from reconciler.model.state import Deployment, State

_Target = dict[tuple[str, str], Prior]  # what each row should return to, by its kind and id


def desired_at(
    number: int, deployment: Deployment, state: State, later: Iterable[Sequence[RevisionEntry]]
) -> Desired:
    """`later` holds the entries of each revision after `number`, newest first."""
    target = _target(deployment.name, state, later)
    names = {(address.kind, row.id): address.name for address, row in state.rows.items()}
    names |= {key: prior.name for key, prior in target.items()}
    resources: dict[Address, Spec] = {}
    ids: dict[Address, str] = {}
    released: set[Address] = set()
    # Where a row was replaced by hand and then adopted, the old spec goes into the new row.
    for (kind, id_), prior in sorted(target.items(), key=lambda item: item[1].owned):
        address = Address(kind, prior.name)
        now = {used: names.get((used.kind, i), used.name) for used, i in prior.external_ids.items()}
        resources[address] = prior.spec.with_renamed(now)
        ids.setdefault(address, id_)
        (released.discard if prior.owned else released.add)(address)
    return Desired(
        project=deployment.name,
        resources=resources,
        environment=deployment.environment,
        rollback=Rollback(number, deployment.revision, ids, frozenset(released)),
    )


def _target(owner: str | None, state: State, later: Iterable[Sequence[RevisionEntry]]) -> _Target:
    target: _Target = {
        (r.address.kind, r.id): Prior(
            r.address.name, r.spec, True, state.external_ids(r.spec, owner)
        )
        for r in state.records
        if owner is not None and r.owner == owner
    }
    let_go: dict[tuple[str, str], bool] = {}  # whether the project's last act gave the row up
    for entries in later:
        target = _undone(target, entries)
        for change, _ in entries:
            is_left = owner is not None and change.after is not None and not change.owned
            let_go.setdefault((change.address.kind, change.id or ""), is_left)
    # A row that was not the project's then, and is not now, is left alone.
    return {key: prior for key, prior in target.items() if prior.owned or not let_go[key]}


def _undone(target: _Target, entries: Sequence[RevisionEntry]) -> _Target:
    names = {
        change.address: prior.name
        for change, prior in entries
        if prior and change.after is not None and prior.name != change.address.name
    }
    if names:
        target = {key: _renamed(prior, names) for key, prior in target.items()}
    for change, prior in entries:
        key = (change.address.kind, change.id or "")
        if prior:
            target[key] = prior
        else:
            target.pop(key, None)
    return target


def _renamed(prior: Prior, names: Mapping[Address, str]) -> Prior:
    return prior._replace(
        spec=prior.spec.with_renamed(names),
        external_ids={
            Address(a.kind, names.get(a, a.name)): id_ for a, id_ in prior.external_ids.items()
        },
    )
