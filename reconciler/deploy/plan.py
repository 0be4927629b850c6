"""From a folder to a plan."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import partial

from reconciler.deploy.overwrites import OnBranch, mark_overwrites
from reconciler.loading.discovery import Scope
from reconciler.loading.loader import load_project
from reconciler.loading.missing_files import find_missing_files
from reconciler.loading.project import Project
from reconciler.loading.yaml_source import Parsed
from reconciler.model.address import Address
from reconciler.model.desired import Desired, find_deployment
from reconciler.model.errors import Invalid, WowbitsError, warning
from reconciler.model.kinds import Function, files_of
from reconciler.model.plan import Change, Plan, Uploads
from reconciler.model.state import Deployment, Deployments
from reconciler.model.wording import first_few
from reconciler.planning.completion import for_destroy, only_targets
from reconciler.planning.guards import block_referred_to
from reconciler.planning.planner import plan_changes
from reconciler.store import contents, reader
from reconciler.store.database import Database
from reconciler.store.foreign_keys import foreign_keys, referring_tables
from reconciler.store.location import VARIABLE
from reconciler.store.project_sets import read_checked
from reconciler.store.projects import read_deployments
from reconciler.store.transaction import DatabaseError, Transaction

LARGEST_SHOWN = 2**19  # bytes of a file whose diff is shown


@dataclass(frozen=True)
class PlanOptions:
    """What a command's options add to the files."""

    environment: str | None = None
    apm: bool | None = None
    targets: Collection[Address] = ()
    destroy: bool = False

    def desired(self, project: Project, deployment: Deployment | None = None) -> Desired:
        """Unless the options name an environment, it is the one that the deployment remembers."""
        remembered = deployment.environment if deployment else None
        desired = replace(project.desired(self.environment or remembered), apm=self.apm)
        if self.destroy and self.targets:
            message = "--destroy removes the whole project, so it cannot have a --target."
            raise WowbitsError(message, code="usage")
        if self.destroy:
            return for_destroy(desired)
        return only_targets(desired, self.targets) if self.targets else desired


def deployment_of(project: Project, deployments: Deployments) -> Deployment | None:
    return find_deployment(deployments, project.header.name, project.header.renamed_from)


def load_desired(
    database: Database, scope: Scope, options: PlanOptions, parsed: Parsed | None = None
) -> Desired:
    """Read and validate the files, in the environment that is named or else remembered."""
    scope = replace(scope, database=database.location.file)
    try:
        with database.snapshot() as transaction:
            deployments = read_deployments(transaction)
            known_valid = read_checked(transaction)
    except DatabaseError as error:
        try:
            load_project(scope, parsed=parsed).desired(options.environment)
        except Invalid as invalid:
            raise Invalid((*invalid.diagnostics, *error.diagnostics)) from None
        raise
    project = load_project(scope, known_valid, parsed=parsed)
    deployment = deployment_of(project, deployments)
    desired = options.desired(project, deployment)
    is_remembered = deployment and deployment.environment
    if options.environment and not is_remembered and database.location.is_fallback:
        message = (
            f'No database is named, so the environment "{options.environment}" is compared with '
            f"the local file {database.location.file}. Pass --db URL or set {VARIABLE}."
        )
        warnings = (*desired.checkout.warnings, warning("no-database", message))
        desired = replace(desired, checkout=replace(desired.checkout, warnings=warnings))
    return desired


def make_plan(database: Database, desired: Desired) -> Plan:
    with database.snapshot() as transaction:
        return plan_in(transaction, desired)


def plan_in(transaction: Transaction, desired: Desired, on_branch: OnBranch | None = None) -> Plan:
    """Plan against what the transaction sees, and fetch what only the changes call for."""
    state = reader.read_state(transaction)
    missing = find_missing_files(desired, state)
    plan = plan_changes(desired, state, missing, partial(contents.read_contents, transaction))
    plan = _with_foreign_keys(transaction, plan)
    plan = mark_overwrites(transaction, plan, on_branch)
    sizes = [len(desired.contents.get(d, b"")) for d in contents.missing_digests(transaction, plan)]
    shown = shown_contents(transaction, plan.changes, desired.contents) if plan.changes else {}
    return replace(plan, uploads=Uploads(len(sizes), sum(sizes)), contents=shown)


def _with_foreign_keys(transaction: Transaction, plan: Plan) -> Plan:
    """An apply has to read every table that refers to a row which it deletes. A plan may not."""
    deleted = [change.id for change in plan.changes if change.action == "delete" and change.id]
    if not deleted:
        return plan
    keys = foreign_keys(transaction)
    closed = [key for key in keys if not key.is_readable and not transaction.is_locked]
    plan = block_referred_to(plan, referring_tables(transaction, set(keys) - {*closed}, deleted))
    if closed:
        names = first_few(sorted({key.table for key in closed}))
        message = (
            f"This role cannot read {names}, so only the apply can tell whether a row there "
            "blocks a delete. `wowbits grants plan` prints what to grant."
        )
        plan = replace(plan, warnings=(*plan.warnings, warning("missing-grant", message)))
    return plan


def shown_contents(
    transaction: Transaction, changes: Iterable[Change], local: Mapping[str, bytes]
) -> Mapping[str, bytes]:
    """The files that the changes' diffs and signatures are made from."""
    needed: set[str] = set()
    for change in changes:
        before, after = change.before, change.after or change.applied
        if after and before != after:
            needed |= {spec.entry_digest for spec in (before, after) if isinstance(spec, Function)}
            needed |= files_of([before]) ^ files_of([after])
    fetched = contents.read_contents(transaction, needed - local.keys(), largest=LARGEST_SHOWN)
    return fetched | small_enough(local)


def small_enough(files: Mapping[str, bytes]) -> dict[str, bytes]:
    return {digest: content for digest, content in files.items() if len(content) <= LARGEST_SHOWN}
