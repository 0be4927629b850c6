"""`history`, `rollback` and `gc`."""

import sys
from dataclasses import asdict
from textwrap import shorten
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from reconciler.cli import options, output
from reconciler.cli.options import Format, PlanFormat
from reconciler.cli.runs import moment
from reconciler.model.errors import WowbitsError
from reconciler.model.wording import first_few, plural

if TYPE_CHECKING:
    from reconciler.model.history import Revision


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
    from reconciler.reporting.report import report_changes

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
    if number is None and format is Format.json:
        output.write(
            to_json(
                [
                    _data(r) | {"resources": list(map(str, changed[r.number]))}
                    for r in past.revisions
                ]
            )
        )
    elif number is None:
        rows = (
            [*_cells(r), first_few(list(map(str, changed[r.number])), 2)] for r in past.revisions
        )
        output.table((*_COLUMNS, "Resources"), rows)
    elif format is Format.json:
        report = report_changes(name, revision.digest, *changes)
        output.write(to_json(plan_data(report) | _data(revision)))
    else:
        report = report_changes(name, revision.digest, *changes)
        output.write(text.heading(zip(_COLUMNS, _cells(revision), strict=True)))
        output.write(text.changes_text(report, colour=output.wants_colour(sys.stdout)))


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
    lock_timeout: options.LockTimeout = 60,
) -> None:
    """Undo the newest revision, or all after revision N. It needs no checkout.

    Example: wowbits rollback 3 --project support
    """
    from reconciler.cli.flow import Flow
    from reconciler.deploy.locating import choose_project, find_root, open_database
    from reconciler.deploy.refusals import Consent
    from reconciler.deploy.revisions import rollback_to

    root = find_root()
    with open_database(db, root) as database:
        desired, provenance = rollback_to(database, choose_project(database, project, root), number)
        Flow(database, None, format).apply(
            desired,
            provenance,
            Consent(mass_delete=allow_mass_delete),
            ask=not auto_approve,
            lock_timeout=lock_timeout,
        )


def gc(
    keep: Annotated[
        int | None,
        Option(
            "--keep", metavar="N", min=1, help="Revisions to keep of each project. Default: 100."
        ),
    ] = None,
    runs_age: Annotated[
        str | None, Option("--runs-older-than", metavar="AGE", help="Drop runs, as with 30d.")
    ] = None,
    conversations_age: Annotated[
        str | None,
        Option(
            "--conversations-older-than", metavar="AGE", help="Drop conversations idle for so long."
        ),
    ] = None,
    user: Annotated[
        str | None, Option("--user", metavar="ID", help="Drop this user's runs and conversations.")
    ] = None,
    project: Annotated[
        str | None, Option("--project", metavar="NAME", help="Default: the checkout's, else all.")
    ] = None,
    db: options.Db = None,
    auto_approve: options.AutoApprove = False,
    lock_timeout: options.LockTimeout = 60,
) -> None:
    """Drop old revisions and their files, or the runs and conversations that you name.

    With an age or a user, revisions are dropped only if --keep is given too.

    Example: wowbits gc --keep 20
    """
    from reconciler.deploy.gc import collect_garbage, count_droppable, spared_projects
    from reconciler.deploy.locating import find_root, open_database, project_at
    from reconciler.store.retention import Expiry, count_expired, drop_expired

    if user == "":
        raise WowbitsError("--user is empty. Give a user's id.", code="usage")
    expiry = Expiry(moment(runs_age), moment(conversations_age), user)
    expires = expiry != Expiry()
    keep = keep or (None if expires else 100)
    root = find_root()
    chosen = [project] if project else [project_at(root)] if root else None
    with open_database(db, root) as database:
        spared = spared_projects(database, chosen) if expires else []
        if sys.stdin.isatty() and not auto_approve:
            losses = []
            if keep and (count := count_droppable(database, chosen, keep)):
                losses.append(f"{plural(count, 'revision')}, which no rollback can then reach")
            if expires and any(counts := count_expired(database, expiry, spared)):
                losses.append(_runs_and_conversations(*counts))
            if losses:
                database.close()
                output.confirm(f"Drop {', and '.join(losses)}?")
        if keep:
            revisions, files, size, held = collect_garbage(database, chosen, keep, lock_timeout)
            dropped = f"{plural(revisions, 'revision')} and {plural(files, 'file')}"
            output.write(f"Dropped {dropped} ({plural(size, 'byte')}).\n")
            if held:
                output.warn(
                    f"{plural(held, 'more revision')} and their old values stay while a rollback "
                    "or an apply from outside the branch holds. Once the branch has been deployed, "
                    "run this again.",
                    "kept-for-rollback",
                )
        if expires:
            dropped = _runs_and_conversations(*drop_expired(database, expiry, spared))
            others = f" Those of {plural(len(spared), 'other project')} stay." if spared else ""
            output.write(f"Dropped {dropped}.{others}\n")


def _runs_and_conversations(runs: int, conversations: int) -> str:
    return f"{plural(runs, 'run')} and {plural(conversations, 'conversation')}"


_COLUMNS = ("Revision", "Time", "Actor", "Commit", "Subject", "Changes")


def _cells(revision: "Revision") -> list[str]:
    from reconciler.render.lines import counts

    commit = f"{revision.commit[:10]}{' (edited)' * revision.dirty}" if revision.commit else "-"
    changes = counts(revision.summary, past=True)
    if revision.restores is not None:
        changes += f" (rollback to {revision.restores})"
    elif not any(revision.summary.values()):
        changes = "accepted edits by hand"
    time = f"{revision.time:%Y-%m-%d %H:%M:%S} UTC"
    return [
        str(revision.number),
        time,
        revision.actor,
        commit,
        shorten(_subject(revision) or "-", 50, placeholder="..."),
        changes,
    ]


def _subject(revision: "Revision") -> str | None:
    from reconciler.model.secrets import mask_text

    return revision.subject and mask_text(revision.subject)


def _data(revision: "Revision") -> dict[str, Any]:
    data = asdict(revision) | {"time": revision.time.isoformat(), "subject": _subject(revision)}
    return {"revision": data.pop("number")} | data
