"""The commands that people know from WowBits and Weni: `create` and `project push`.

They are partial applies. They never ask and never delete.
"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from reconciler.cli import options
from reconciler.model.errors import WowbitsError

if TYPE_CHECKING:
    from reconciler.loading.discovery import Scope


def create_functions(
    folder: Annotated[
        Path | None, Option("--dir", metavar="DIR", help="Default: the project's functions/.")
    ] = None,
    db: options.Db = None,
    env: options.Env = None,
    allow_older_commit: options.AllowOlderCommit = False,
    undo_rollback: options.UndoRollback = False,
) -> None:
    """Deploy every function in a folder.

    Example: wowbits create functions
    """
    from reconciler.deploy.locating import functions_scope

    _push(functions_scope(folder), db, env, None, allow_older_commit, undo_rollback)


def create_agent(
    name: Annotated[str, Argument(metavar="NAME", help="Read from agent_studio/NAME.yaml.")],
    config: Annotated[
        Path | None, Option("--config", "-c", metavar="FILE", help="Read this file instead.")
    ] = None,
    db: options.Db = None,
    env: options.Env = None,
    allow_older_commit: options.AllowOlderCommit = False,
    undo_rollback: options.UndoRollback = False,
) -> None:
    """Deploy one agent's file. What the file does not define comes from the database.

    Example: wowbits create agent my_agent
    """
    from reconciler.deploy.locating import agent_scope

    _push(agent_scope(name, config), db, env, None, allow_older_commit, undo_rollback)


def push(
    file: Annotated[Path, Argument(metavar="FILE", help="A definition, in either format.")],
    use_apm: options.UseApm = False,
    remove_apm: options.RemoveApm = False,
    db: options.Db = None,
    env: options.Env = None,
    allow_older_commit: options.AllowOlderCommit = False,
    undo_rollback: options.UndoRollback = False,
    force_update: Annotated[bool, Option("--force-update", hidden=True)] = False,  # as on Weni
) -> None:
    """Validate a file, show its plan and apply it, without asking.

    Example: wowbits project push agent_definition.yaml --use-apm
    """
    from reconciler.deploy.locating import file_scope

    apm = options.apm_choice(use_apm, remove_apm)
    _push(file_scope(file), db, env, apm, allow_older_commit, undo_rollback)


def _push(
    scope: "Scope",
    db: str | None,
    env: str | None,
    apm: bool | None,
    older: bool,
    undo_rollback: bool,
) -> None:
    from reconciler.cli.flow import Flow
    from reconciler.deploy.locating import open_database
    from reconciler.deploy.plan import PlanOptions, load_desired
    from reconciler.deploy.provenance import provenance_of
    from reconciler.deploy.refusals import Consent

    with open_database(db, scope.root) as database:
        desired = load_desired(database, scope, PlanOptions(env, apm))
        if not desired.resources:
            raise WowbitsError(
                f"{scope.functions or next(iter(scope.files or ()))} defines nothing.",
                code="no-definition",
            )
        consent = Consent(older_commit=older, undo_rollback=undo_rollback)
        Flow(database, scope.root).apply(
            desired, provenance_of(scope.root, desired), consent, ask=False
        )
