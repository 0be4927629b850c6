"""The commands that people know from WowBits and Weni: `create` and `project push`.

They are partial applies. They never ask and never delete.
"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from reconciler.cli import options
from reconciler.model.errors import WowbitsError, did_you_mean

if TYPE_CHECKING:
    from reconciler.loading.discovery import Scope


def create_functions(
    folder: Annotated[
        Path | None, Option("--dir", metavar="DIR", help="Default: the project's functions/.")
    ] = None,
    db: options.Db = None,
    env: options.Env = None,
    allow_older_commit: options.AllowOlderCommit = False,
) -> None:
    """Deploy every function in a folder.

    Example: wowbits create functions
    """
    from reconciler.loading.discovery import Scope, find_scope, project_file_in, workspace_root

    root = _workspace(folder.resolve().parent) if folder else find_scope(workspace_root()).root
    folder = folder.resolve() if folder else root / "functions"
    if not folder.is_dir():
        raise WowbitsError(f"There is no folder {folder}.")
    _push(Scope(root, (), project_file_in(root), folder), db, env, None, allow_older_commit)


def create_agent(
    name: Annotated[str, Argument(metavar="NAME", help="Read from agent_studio/NAME.yaml.")],
    config: Annotated[
        Path | None, Option("--config", "-c", metavar="FILE", help="Read this file instead.")
    ] = None,
    db: options.Db = None,
    env: options.Env = None,
    allow_older_commit: options.AllowOlderCommit = False,
) -> None:
    """Deploy one agent's file. What the file does not define comes from the database.

    Example: wowbits create agent my_agent
    """
    from reconciler.loading.discovery import Scope, project_file_in

    (file,) = _file_scope(config or _studio_file(name)).files or ()
    root = _workspace(file.parent)
    scope = Scope(root, (file,), project_file_in(root), adds_missing_functions=False)
    _push(scope, db, env, None, allow_older_commit)


def push(
    file: Annotated[Path, Argument(metavar="FILE", help="A definition, in either format.")],
    use_apm: options.UseApm = False,
    remove_apm: options.RemoveApm = False,
    db: options.Db = None,
    env: options.Env = None,
    allow_older_commit: options.AllowOlderCommit = False,
    force_update: Annotated[bool, Option("--force-update", hidden=True)] = False,  # as on Weni
) -> None:
    """Validate a file, show its plan and apply it, without asking.

    Example: wowbits project push agent_definition.yaml --use-apm
    """
    apm = options.apm_choice(use_apm, remove_apm)
    _push(_file_scope(file), db, env, apm, allow_older_commit)


def _studio_file(name: str) -> Path:
    from reconciler.loading.discovery import STUDIO, SUFFIXES, find_scope, workspace_root

    studio = find_scope(workspace_root()).root / STUDIO
    files = {file.stem: file for suffix in SUFFIXES[::-1] for file in studio.glob(f"*{suffix}")}
    if name not in files:
        advice = did_you_mean(name, files) or " Write it, or name another file with -c."
        raise WowbitsError(f"There is no {studio / name}.yaml.{advice}")
    return files[name]


def _file_scope(file: Path) -> "Scope":
    from reconciler.loading.discovery import find_scope

    if file.is_dir():
        raise WowbitsError(f"{file} is a folder. Name a file, or use `wowbits apply {file}`.")
    return find_scope(file)


def _workspace(near: Path) -> Path:
    """The root of the named project around a folder, else of the workspace that is in use."""
    from reconciler.cli.session import find_root
    from reconciler.loading.discovery import enclosing_project

    root, project_file = enclosing_project(near)
    return root if project_file else find_root() or root


def _push(scope: "Scope", db: str | None, env: str | None, apm: bool | None, older: bool) -> None:
    from reconciler.cli.flow import Flow
    from reconciler.cli.session import open_database
    from reconciler.deploy.plan import load_desired
    from reconciler.deploy.provenance import provenance_of
    from reconciler.deploy.refusals import Consent

    with open_database(db, scope.root) as database:
        desired = load_desired(database, scope, environment=env, apm=apm)
        if not desired.resources:
            raise WowbitsError(
                f"{scope.functions or next(iter(scope.files or ()))} defines nothing."
            )
        consent = Consent(older_commit=older)
        Flow(database, scope.root).apply(desired, provenance_of(scope.root), consent, ask=False)
