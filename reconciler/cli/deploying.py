"""`validate`, `plan` and `apply`."""

from contextlib import nullcontext, suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Context, Exit, Option

from reconciler.cli import options, output
from reconciler.cli.options import PlanFormat, apm_choice
from reconciler.model.errors import WowbitsError, raise_errors
from reconciler.model.kinds import parse_address
from reconciler.model.wording import plural

if TYPE_CHECKING:
    from reconciler.deploy.apply import ApplyResult
    from reconciler.deploy.refusals import Consent
    from reconciler.loading.yaml_source import Parsed


def validate(
    path: options.ProjectPath = None, strict: options.Strict = False, env: options.Env = None
) -> None:
    """Check the files, in every environment, without a database.

    Example: wowbits validate --strict
    """
    from reconciler.loading.discovery import find_scope
    from reconciler.loading.loader import load_project
    from reconciler.render.lines import visible

    project = load_project(find_scope(path))
    output.report(raise_errors(project.validate(env), strict=strict))
    for file in project.skipped:
        output.write(f"Skipped {visible(file)} (not a definition).\n")
    output.write(f"Valid: {plural(len(project.definitions), 'resource')}.\n")


def plan(
    context: Context,
    path: options.ProjectPath = None,
    db: options.Db = None,
    env: options.Env = None,
    format: options.PlanFormatOption = PlanFormat.text,
    out: Annotated[
        Path | None, Option("--out", metavar="FILE", help="Save the plan, for `apply --plan`.")
    ] = None,
    against: Annotated[
        str | None,
        Option("--against", metavar="REF", help="Compare with a Git ref, and open no database."),
    ] = None,
    detailed_exitcode: options.DetailedExitcode = False,
    target: options.Targets = None,
    destroy: options.Destroy = False,
    use_apm: options.UseApm = False,
    remove_apm: options.RemoveApm = False,
    strict: options.Strict = False,
) -> None:
    """Show how the database differs from the files. It writes nothing there.

    Example: wowbits plan --out reviewed.plan
    """
    parsed = _start_parsing(context, path)
    from reconciler.cli.flow import show_plan
    from reconciler.deploy import saved_plan
    from reconciler.deploy.locating import open_database
    from reconciler.deploy.plan import PlanOptions, load_desired, make_plan
    from reconciler.deploy.refusals import Blocked
    from reconciler.loading.discovery import find_scope

    if against is not None and (out or db):
        message = "A plan against a Git ref is for no database, so it takes no --out or --db."
        raise WowbitsError(message, code="usage")
    if out:
        saved_plan.remove_earlier(out)
    apm, targets = apm_choice(use_apm, remove_apm), list(map(parse_address, target or ()))
    scope, plan_options = find_scope(path), PlanOptions(env, apm, targets, destroy)
    with open_database(db, scope.root) if against is None else nullcontext() as database:
        if database:
            made = make_plan(database, load_desired(database, scope, plan_options, parsed))
        else:
            from reconciler.deploy.against import plan_against

            made = plan_against(scope, against or "", plan_options, parsed)
        raise_errors(made.warnings, strict=strict)
        show_plan(made, scope.root, database, format)
        if made.blocked:
            raise Blocked(made)
        if out and database:
            saved_plan.save(out, made, database, scope.root, destroy=destroy)
            output.tell(f"Saved. Carry it out with: {saved_plan.command(out, made, path, db)}")
    if detailed_exitcode and made.changes:
        raise Exit(2)


def apply(
    context: Context,
    path: options.ProjectPath = None,
    db: options.Db = None,
    env: options.Env = None,
    auto_approve: options.AutoApprove = False,
    plan_file: Annotated[
        Path | None,
        Option("--plan", metavar="FILE", help="Carry out a saved plan exactly, without asking."),
    ] = None,
    format: options.PlanFormatOption = PlanFormat.text,
    detailed_exitcode: options.DetailedExitcode = False,
    target: options.Targets = None,
    destroy: options.Destroy = False,
    use_apm: options.UseApm = False,
    remove_apm: options.RemoveApm = False,
    strict: options.Strict = False,
    allow_mass_delete: options.AllowMassDelete = False,
    allow_older_commit: options.AllowOlderCommit = False,
    undo_rollback: options.UndoRollback = False,
    lock_timeout: options.LockTimeout = 60,
) -> None:
    """Show the plan, ask, and make the database match in one transaction.

    Example: wowbits apply --auto-approve
    """
    parsed = None if plan_file else _start_parsing(context, path)
    from reconciler.cli.flow import Flow
    from reconciler.deploy.locating import open_database
    from reconciler.deploy.plan import PlanOptions, load_desired
    from reconciler.deploy.provenance import provenance_of
    from reconciler.deploy.refusals import Consent
    from reconciler.loading.discovery import find_scope

    apm, targets = apm_choice(use_apm, remove_apm), list(map(parse_address, target or ()))
    consent = Consent(
        allow_mass_delete or destroy, allow_older_commit, undo_rollback, despite_warnings=not strict
    )
    if plan_file:
        if targets or destroy or apm is not None:
            raise WowbitsError(
                "A saved plan is carried out as it is. Give --target, --destroy and the APM "
                "flags to `wowbits plan`.",
                code="usage",
            )
        applied = _apply_saved(plan_file, path, db, env, format, consent, lock_timeout)
    else:
        scope = find_scope(path)
        with open_database(db, scope.root) as database:
            plan_options = PlanOptions(env, apm, targets, destroy)
            desired = load_desired(database, scope, plan_options, parsed)
            applied = Flow(database, scope.root, format).apply(
                desired,
                provenance_of(scope.root, desired),
                consent,
                ask=not auto_approve,
                lock_timeout=lock_timeout,
            )
    if detailed_exitcode and applied.plan.changes:
        raise Exit(2)


def _start_parsing(context: Context, path: Path | None) -> "Parsed | None":
    """Call this before the other imports, which take as long as parsing a large project does."""
    from reconciler.loading.parsing_ahead import parsing_ahead

    return context.with_resource(parsing_ahead(path))


def _apply_saved(
    file: Path,
    path: Path | None,
    db: str | None,
    env: str | None,
    format: PlanFormat,
    consent: "Consent",
    lock_timeout: float,
) -> "ApplyResult":
    from reconciler.cli.flow import Flow
    from reconciler.deploy import saved_plan
    from reconciler.deploy.locating import find_root, open_database, project_at

    saved = saved_plan.load(file)
    root, project = saved.root, saved.reviewed.desired.project
    with suppress(WowbitsError):  # the working tree may be broken or gone by now
        if here := find_root(path):
            root = here
            project = project_at(here) or project
    with open_database(db, root) as database:
        saved.check_target(database, project, env)
        consent = replace(consent, mass_delete=consent.mass_delete or saved.destroy)
        return Flow(database, saved.root, format).apply(
            saved.reviewed, saved.provenance, consent, ask=False, lock_timeout=lock_timeout
        )
