"""`sync`, `status`, `suspend` and `resume`."""

import signal
import sys
from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from reconciler.cli import options, output
from reconciler.cli.options import Format
from reconciler.model.errors import Diagnostic
from reconciler.model.wording import first_few

if TYPE_CHECKING:
    from reconciler.deploy.apply import ApplyResult

_PATIENCE = 120.0  # seconds of silence from the database, beyond the wait for its lock


def sync(
    url: Annotated[str, Argument(metavar="URL", help="A Git repository.")],
    path: Annotated[
        Path | None,
        Argument(
            metavar="[PATH]", help="The project's folder in it. Default: project, else its root."
        ),
    ] = None,
    branch: Annotated[
        str | None, Option("--branch", metavar="NAME", help="Default: its default branch.")
    ] = None,
    interval: Annotated[
        float, Option("--interval", metavar="SECONDS", min=0.1, max=86400, help="Between rounds.")
    ] = 60,
    once: Annotated[bool, Option("--once", help="Do one round. Exit 1 unless it matches.")] = False,
    env: options.Env = None,
    self_heal: Annotated[
        bool, Option("--self-heal", help="Overwrite edits by hand and applies from elsewhere.")
    ] = False,
    db: options.DbWithoutFallback = None,
    lock_timeout: options.LockTimeout = 60,
) -> None:
    """Keep the database at the tip of a branch, under every guard of an unattended apply.

    Example: wowbits sync https://example.com/team/agents.git --env prod
    """
    from tempfile import TemporaryDirectory

    from reconciler.store.database import Database
    from reconciler.store.location import locate
    from reconciler.sync.clone import Clone
    from reconciler.sync.follower import Follower
    from reconciler.sync.loop import Loop

    with (
        Database(locate(db, None), patience=lock_timeout + _PATIENCE) as database,
        TemporaryDirectory(prefix="wowbits-sync-") as folder,
    ):
        clone = Clone(url, branch, Path(folder).resolve())
        follower = Follower(clone, path, database, env, self_heal, lock_timeout)
        loop = Loop(follower, None if once else interval, _announce, _complain)
        # Leaving by an exception rolls back an open transaction, ends Git and removes the clone.
        previous = signal.signal(signal.SIGTERM, lambda *_: sys.exit(1 if once else 0))
        try:
            if once:
                raise Exit(0 if loop.round() else 1)
            output.tell(f"{_now()} Following {follower.source} every {interval:g} s.")
            loop.run()
        finally:
            signal.signal(signal.SIGTERM, previous)


def _announce(commit: str, applied: "ApplyResult") -> None:
    from reconciler.render.lines import counts, visible

    plan, revision = applied
    output.report(plan.warnings)
    if plan.changes:
        names = first_few([str(change.address) for change in reversed(plan.changes)], 5)
        done = f"Applied {commit[:10]} as revision {revision}: {counts(plan.summary, past=True)}"
        output.write(visible(f"{_now()} {done} ({names}).") + "\n")
    else:
        output.write(f"{_now()} The database matches {commit[:10]}.\n")


def _complain(commit: str | None, diagnostics: Sequence[Diagnostic]) -> None:
    output.tell(f"{_now()} Not applied: {commit[:10]}." if commit else f"{_now()} Not fetched.")
    output.report(diagnostics)


def _now() -> str:
    return f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ}"


def status(
    project: Annotated[
        str | None, Option("--project", metavar="NAME", help="Default: every project.")
    ] = None,
    db: options.Db = None,
    format: options.FormatOption = Format.text,
    detailed_exitcode: Annotated[
        bool, Option("--detailed-exitcode", help="Exit with 2 if anything needs attention.")
    ] = False,
) -> None:
    """Show what is live, whether it is what Git says, and if not, why.

    Example: wowbits status --format json
    """
    from reconciler.deploy.locating import find_root, open_database
    from reconciler.deploy.status import read_statuses
    from reconciler.render.json_plan import to_json
    from reconciler.render.status import status_text
    from reconciler.reporting.status import status_report

    with open_database(db, find_root()) as database:
        reports = list(map(status_report, read_statuses(database, project)))
    if format is Format.json:
        output.write(to_json(reports))
    else:
        output.write(
            "\n".join(map(status_text, reports)) or f"Nothing is deployed to {database}.\n"
        )
    if detailed_exitcode and not (reports and all(report["ok"] for report in reports)):
        raise Exit(2)


def suspend(
    reason: Annotated[str, Option("--reason", metavar="TEXT", help="Told to whatever it stops.")],
    project: options.ProjectName = None,
    db: options.Db = None,
    lock_timeout: options.LockTimeout = 60,
) -> None:
    """Stop `sync` and `github apply` from applying. Your own apply and rollback still work.

    Example: wowbits suspend --reason "Looking into bad refunds"
    """
    _set_suspension(project, db, reason, lock_timeout)
    output.write("Suspended. `wowbits resume` ends that.\n")


def resume(
    project: options.ProjectName = None,
    db: options.Db = None,
    lock_timeout: options.LockTimeout = 60,
) -> None:
    """Let `sync` and `github apply` apply again.

    Example: wowbits resume
    """
    was_suspended = _set_suspension(project, db, None, lock_timeout)
    output.write("Resumed.\n" if was_suspended else "The project was not suspended.\n")


def _set_suspension(project: str | None, db: str | None, reason: str | None, wait: float) -> bool:
    from reconciler.deploy.locating import choose_project, find_root, open_database
    from reconciler.deploy.status import set_suspension

    root = find_root()
    with open_database(db, root) as database:
        return bool(set_suspension(database, choose_project(database, project, root), reason, wait))
