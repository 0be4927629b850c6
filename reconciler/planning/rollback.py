"""The desired state that returns a project to an earlier revision.

It is found by undoing the later revisions, newest first, so history needs no snapshots.
"""

from collections.abc import Iterable, Sequence

from reconciler.model.address import Address
from reconciler.model.desired import Desired
from reconciler.model.history import Entry, Prior
from reconciler.model.specs import Spec, with_renamed
from reconciler.model.state import Deployment, State

_Target = dict[tuple[str, str], Prior]  # by kind and id


def desired_at(
    number: int, deployment: Deployment, state: State, later: Iterable[Sequence[Entry]]
) -> Desired:
    """`later` holds the entries of each revision after `number`, newest first."""
    target: _Target = {
        (record.address.kind, record.id): Prior(record.address.name, record.spec, True)
        for record in state.records
        if deployment.name is not None and record.owner == deployment.name
    }
    for entries in later:
        target = _undone(target, entries)
    resources: dict[Address, Spec] = {}
    ids: dict[Address, str] = {}
    released: set[Address] = set()
    # Where a row was replaced by hand and then adopted, the old spec goes into the new row.
    for (kind, id_), prior in sorted(target.items(), key=lambda item: item[1].owned):
        address = Address(kind, prior.name)
        resources[address] = prior.spec
        ids.setdefault(address, id_)
        (released.discard if prior.owned else released.add)(address)
    return Desired(
        project=deployment.name,
        resources=resources,
        environment=deployment.environment,
        restores=number,
        undoes=deployment.revision,
        ids=ids,
        released=frozenset(released),
    )


def _undone(target: _Target, entries: Sequence[Entry]) -> _Target:
    names = {
        change.address: prior.name
        for change, prior in entries
        if prior and change.after is not None and prior.name != change.address.name
    }
    earlier = (
        {
            key: prior._replace(spec=with_renamed(Address(key[0], prior.name), prior.spec, names))
            for key, prior in target.items()
        }
        if names
        else target
    )
    for change, prior in entries:
        key = (change.address.kind, change.id or "")
        if prior:
            earlier[key] = prior
        else:
            earlier.pop(key, None)
    return earlier
