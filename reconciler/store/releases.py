"""The live rows as a release."""

from collections.abc import Collection, Iterable, Mapping
from functools import partial

from reconciler.model.release import Release
from reconciler.model.state import Deployment, State
from reconciler.store.contents import read_contents
from reconciler.store.database import Database
from reconciler.store.reader import current_state
from reconciler.store.resolutions import StoredResolutions


def live_release(database: Database) -> Release:
    """The rows as they are now, whoever wrote them. File contents are read when they are needed."""
    return release_of(database, current_state(database))


def release_of(database: Database, state: State) -> Release:
    return Release(
        label=_label(state.deployments.values()),
        origin=str(database.location),
        specs=state.specs,
        ids={address: row.id for address, row in state.rows.items()},
        read_contents=partial(_read_contents, database),
        is_deployed=True,
        resolutions=StoredResolutions(database),
        revisions={
            address: state.deployments[row.owner].revision
            for address, row in state.rows.items()
            if row.record and row.owner in state.deployments
        },
        never_applied=frozenset(address for address, row in state.rows.items() if not row.record),
    )


def _label(deployments: Iterable[Deployment]) -> str:
    match sorted(deployments, key=lambda deployment: deployment.name or ""):
        case []:
            return "no revision"
        case [only]:
            return f"revision {only.revision}"
        case several:
            return ", ".join(f"{d.name or 'unnamed'} revision {d.revision}" for d in several)


def _read_contents(database: Database, digests: Collection[str]) -> Mapping[str, bytes]:
    with database.snapshot() as transaction:
        return read_contents(transaction, digests)
