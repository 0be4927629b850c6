"""A plan from one version of the files to another, with no database.

The project at the ref stands in for the database, as if it had just been applied. What only a
database could tell is assumed to be in order.
"""

from dataclasses import replace

from reconciler.deploy.plan import PlanOptions, small_enough
from reconciler.deploy.refs import checked_out
from reconciler.loading.discovery import Scope
from reconciler.loading.loader import load_project
from reconciler.loading.missing_files import find_missing_files
from reconciler.loading.yaml_source import Parsed
from reconciler.model.desired import Desired
from reconciler.model.errors import Invalid, WowbitsError, warning
from reconciler.model.kinds import KINDS, files_of
from reconciler.model.plan import Plan, Uploads
from reconciler.model.state import Deployment, Record, Row, State
from reconciler.planning.planner import plan_changes


def plan_against(
    scope: Scope, ref: str, options: PlanOptions, parsed: Parsed | None = None
) -> Plan:
    if not scope.whole:
        message = "--against compares whole projects. Name the folder, and narrow it with --target."
        raise WowbitsError(message, code="usage")
    desired = options.desired(load_project(scope, parsed=parsed))
    base = desired_at_ref(scope, ref, options.environment)
    state = _as_applied(base, desired)
    missing = find_missing_files(desired, state)
    plan = plan_changes(desired, state, missing, lambda _: base.contents, has_database=False)
    new = files_of(change.after for change in plan.changes) - base.contents.keys()
    return replace(
        plan,
        against=ref,
        warnings=(*plan.warnings, *base.checkout.warnings),
        uploads=Uploads(len(new), sum(len(desired.contents[digest]) for digest in new)),
        contents=small_enough({**base.contents, **desired.contents}),
    )


def desired_at_ref(scope: Scope, ref: str, environment: str | None) -> Desired:
    """Empty if the ref has no valid project there. Its only warning says so where that matters."""
    nothing = Desired(None, {})
    with checked_out(scope.root, ref) as at:
        try:
            if not at.root.is_dir():
                return nothing
            project = load_project(Scope(at.root))
            base = project.desired(
                environment if environment in project.header.environments else None
            )
        except Invalid as invalid:
            # Refusing would leave no way to review the change that mends it.
            cause = next(d.message for d in invalid.diagnostics if d.severity == "error")
            note = warning(
                "invalid-base",
                f"The project at {ref} is not valid, so everything is shown as new, and no "
                f"deletion is shown. Its first error: {cause.replace(f'{at.root}/', '')}",
            )
            return replace(nothing, checkout=replace(nothing.checkout, warnings=(note,)))
        except WowbitsError as error:
            if error.code == "no-definition":
                return nothing
            raise
    return replace(base, checkout=nothing.checkout)


def _as_applied(base: Desired, desired: Desired) -> State:
    rows = {}
    for address, spec in base.resources.items():
        record = Record(str(address), address, spec, base.project, base.sources.get(address))
        rows[address] = Row(record.id, spec, record)
    # Whatever the files use and do not define is taken to be in the database.
    used = {target for spec in desired.resources.values() for _, target in spec.references()}
    for address in (used | desired.external) - desired.resources.keys() - rows.keys():
        rows[address] = Row(str(address), KINDS[address.kind]())
    return State(rows, (), {base.project: Deployment("", base.project)} if base.project else {})
