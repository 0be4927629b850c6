"""From a folder to a plan."""

from collections import ChainMap
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace

from reconciler.loading.discovery import Scope
from reconciler.loading.loader import load_project
from reconciler.model.address import Address
from reconciler.model.desired import Desired, find_deployment
from reconciler.model.errors import Invalid, WowbitsError
from reconciler.model.plan import Change, Plan, Uploads
from reconciler.model.specs import entry_digest, files_of
from reconciler.planning.completion import destroyed, targeted
from reconciler.planning.guards import block_referred_to
from reconciler.planning.planner import plan_changes
from reconciler.store import contents, reader
from reconciler.store.database import Database
from reconciler.store.foreign_keys import referring_tables
from reconciler.store.transaction import DatabaseError, Transaction

LARGEST_SHOWN = 2**19  # bytes of a file whose diff is shown


def load_desired(
    database: Database,
    scope: Scope,
    *,
    environment: str | None = None,
    apm: bool | None = None,
    targets: Collection[Address] = (),
    destroy: bool = False,
) -> Desired:
    """Read and validate the files, in the environment that is named or else remembered."""
    scope = replace(scope, database=database.location.file)
    try:
        with database.snapshot() as transaction:
            deployments = reader.read_deployments(transaction)
            known_valid = reader.read_checked(transaction)
    except DatabaseError as error:
        try:
            load_project(scope).desired(environment)
        except Invalid as invalid:
            raise invalid.including(error) from None
        raise
    project = load_project(scope, known_valid)
    deployment = find_deployment(deployments, project.header.name, project.header.renamed_from)
    remembered = deployment.environment if deployment else None
    desired = replace(project.desired(environment or remembered), apm=apm)
    if destroy and targets:
        raise WowbitsError("--destroy removes the whole project, so it cannot have a --target.")
    if destroy:
        return destroyed(desired)
    return targeted(desired, targets) if targets else desired


def make_plan(database: Database, desired: Desired) -> Plan:
    with database.snapshot() as transaction:
        return plan_in(transaction, desired)


def plan_in(transaction: Transaction, desired: Desired) -> Plan:
    """Plan against what the transaction sees, and fetch what only the changes call for."""
    plan = plan_changes(desired, reader.read_state(transaction))
    deleted = [change.id for change in plan.changes if change.action == "delete" and change.id]
    if tables := referring_tables(transaction, deleted):
        plan = block_referred_to(plan, tables)
    sizes = [len(desired.contents.get(d, b"")) for d in contents.lacking(transaction, plan)]
    shown = shown_contents(transaction, plan.changes, desired.contents)
    return replace(plan, uploads=Uploads(len(sizes), sum(sizes)), contents=shown)


def shown_contents(
    transaction: Transaction, changes: Iterable[Change], local: Mapping[str, bytes]
) -> Mapping[str, bytes]:
    """The files that the changes' diffs and signatures are made from."""
    needed = set()
    for change in changes:
        if change.address.kind == "function" and (change.after or change.drifted):
            before, after = change.before, change.after or change.applied
            needed |= {entry_digest(spec) for spec in (before, after) if spec and before != after}
            if before and after:
                needed |= files_of([before]) ^ files_of([after])
    fetched = contents.read_contents(transaction, needed - local.keys(), largest=LARGEST_SHOWN)
    return ChainMap(fetched, {d: c for d, c in local.items() if len(c) <= LARGEST_SHOWN})
