"""`history` and `rollback`."""

import sys
from typing import Annotated

from typer import Argument

from reconciler.cli import options, output
from reconciler.cli.options import Format, PlanFormat
from reconciler.model.wording import first_few


def history(
    number: Annotated[int | None, Argument(metavar="[N]", help="Show this one's diff.")] = None,
    project: options.ProjectName = None,
    db: options.Db = None,
    format: options.FormatOption = Format.text,
) -> None:
    """List a project's revisions, or show what one of them changed.

    Example: wowbits history 3
    """
    from reconciler.deploy.locating import choose_project, find_root, open_database
    from reconciler.deploy.revisions import changed_by, read_changes, read_history
    from reconciler.render import text
    from reconciler.render.json_plan import plan_data, to_json
    from reconciler.render.revisions import COLUMNS, revision_cells
    from reconciler.reporting.report import report_changes
    from reconciler.reporting.revisions import revision_data

    root = find_root()
    with open_database(db, root) as database:
        name = choose_project(database, project, root)
        with database.snapshot() as transaction:
            past = read_history(transaction, name)
            if number is None:
                changed = changed_by(transaction, past)
            else:
                revision = past.revision(number)
                changes = read_changes(transaction, past.deployment, number)
    if number is not None:
        data, report = revision_data(revision), report_changes(name, revision.digest, *changes)
        if format is Format.json:
            output.write(to_json(plan_data(report) | data))
        else:
            output.write(text.heading(zip(COLUMNS, revision_cells(data), strict=True)))
            output.write(text.changes_text(report, colour=output.wants_colour(sys.stdout)))
        return
    listed = [
        revision_data(r) | {"resources": list(map(str, changed[r.number]))} for r in past.revisions
    ]
    if format is Format.json:
        output.write(to_json(listed))
    else:
        rows = ([*revision_cells(data), first_few(data["resources"], 2)] for data in listed)
        output.table((*COLUMNS, "Resources"), rows)


def rollback(
    number: Annotated[
        int | None,
        Argument(
            metavar="[N]", help="The revision to return to. Default: the one before the newest."
        ),
    ] = None,
    project: options.ProjectName = None,
    db: options.Db = None,
    auto_approve: options.AutoApprove = False,
    format: options.PlanFormatOption = PlanFormat.text,
    allow_mass_delete: options.AllowMassDelete = False,
    undo_rollback: options.UndoRollback = False,
    lock_timeout: options.LockTimeout = 60,
) -> None:
    """Undo the newest revision, or all after revision N. It needs no checkout.

    Example: wowbits rollback 3 --project support
    """
    from reconciler.cli.flow import Flow
    from reconciler.deploy.locating import choose_project, find_root, open_database
    from reconciler.deploy.refusals import Consent
    from reconciler.deploy.revisions import rollback_to

    # Naming a revision asks for its values, and does the same however often it is run.
    consent = Consent(allow_mass_delete, undo_rollback=undo_rollback or number is not None)
    root = find_root()
    with open_database(db, root) as database:
        desired, provenance = rollback_to(database, choose_project(database, project, root), number)
        Flow(database, None, format).apply(
            desired,
            provenance,
            consent,
            ask=not auto_approve,
            lock_timeout=lock_timeout,
        )
