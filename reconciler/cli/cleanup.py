"""`gc`: dropping old revisions, runs and conversations."""

import sys
from typing import Annotated

from typer import Option

from reconciler.cli import options, output
from reconciler.cli.options import moment
from reconciler.model.errors import WowbitsError
from reconciler.model.wording import plural


def gc(
    keep: Annotated[
        int | None,
        Option(
            "--keep", metavar="N", min=1, help="Revisions to keep of each project. Default: 100."
        ),
    ] = None,
    end_holds: Annotated[
        bool,
        Option("--end-holds", help="Stop holding rolled-back values that the deployed files lack."),
    ] = False,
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
    keep = keep or (None if expires and not end_holds else 100)
    root = find_root()
    chosen = [project] if project else [project_at(root)] if root else None
    with open_database(db, root) as database:
        spared = spared_projects(database, chosen) if expires else []
        if sys.stdin.isatty() and not auto_approve:
            losses = []
            if keep and (count := count_droppable(database, chosen, keep, end_holds=end_holds)):
                losses.append(f"{plural(count, 'revision')}, which no rollback can then reach")
            if expires and any(counts := count_expired(database, expiry, spared)):
                losses.append(_runs_and_conversations(*counts))
            if losses:
                database.close()
                output.confirm(f"Drop {', and '.join(losses)}?")
        if keep:
            revisions, files, size, held = collect_garbage(
                database, chosen, keep, lock_timeout, end_holds=end_holds
            )
            dropped = f"{plural(revisions, 'revision')} and {plural(files, 'file')}"
            output.write(f"Dropped {dropped} ({plural(size, 'byte')}).\n")
            if held:
                output.warn(
                    f"{plural(held, 'more revision')} and their old values stay while a rollback "
                    "or an apply from outside the branch holds. Once the branch has been deployed, "
                    "run this again. For a value that the branch never had, add --end-holds.",
                    "kept-for-rollback",
                )
        if expires:
            dropped = _runs_and_conversations(*drop_expired(database, expiry, spared))
            others = f" Those of {plural(len(spared), 'other project')} stay." if spared else ""
            output.write(f"Dropped {dropped}.{others}\n")


def _runs_and_conversations(runs: int, conversations: int) -> str:
    return f"{plural(runs, 'run')} and {plural(conversations, 'conversation')}"
