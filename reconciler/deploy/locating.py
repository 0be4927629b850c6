"""How a command finds its project and its database."""

from pathlib import Path

from reconciler.loading.discovery import (
    STUDIO,
    SUFFIXES,
    Scope,
    enclosing_project,
    find_scope,
    project_file_in,
    workspace_root,
)
from reconciler.loading.loader import read_header
from reconciler.model.errors import WowbitsError
from reconciler.model.wording import did_you_mean
from reconciler.store.database import Database
from reconciler.store.location import locate
from reconciler.store.projects import read_deployments


def find_root(path: Path | None = None) -> Path | None:
    """The root of the project at hand, if there is one. Its `.env` may name the database."""
    path = path or workspace_root()
    return find_scope(path).root if path else None


def open_database(db: str | None, root: Path | None) -> Database:
    return Database(locate(db, root))


def project_at(root: Path) -> str | None:
    """The name in the `kind: project` at a root."""
    file = project_file_in(root) if root.is_dir() else None
    return read_header(file).name if file else None


def choose_project(database: Database, named: str | None, root: Path | None) -> str | None:
    """`--project`, else the checkout's, else the only one that the database knows."""
    if named:
        return named
    if root:
        return project_at(root)
    with database.snapshot() as transaction:
        names = list(read_deployments(transaction))
    if len(names) > 1:
        known = ", ".join(sorted(filter(None, names)))
        raise WowbitsError(
            f"The database has several projects ({known}). Choose with --project.",
            code="several-projects",
        )
    return names[0] if names else None


def functions_scope(folder: Path | None) -> Scope:
    """What `create functions` deploys: a folder, or the workspace's `functions/`."""
    root = _workspace_near(folder.resolve().parent) if folder else find_scope(workspace_root()).root
    folder = folder.resolve() if folder else root / "functions"
    if not folder.is_dir():
        raise WowbitsError(f"There is no folder {folder}.", code="no-such-path")
    return Scope(root, (), project_file_in(root), folder)


def agent_scope(name: str, config: Path | None) -> Scope:
    """What `create agent` deploys: a file, or the workspace's `agent_studio/NAME.yaml`."""
    (file,) = file_scope(config or _studio_file(name)).files or ()
    root = _workspace_near(file.parent)
    return Scope(root, (file,), project_file_in(root), adds_missing_functions=False)


def file_scope(file: Path) -> Scope:
    if file.is_dir():
        message = f"{file} is a folder. Name a file, or use `wowbits apply {file}`."
        raise WowbitsError(message, code="usage")
    return find_scope(file)


def _studio_file(name: str) -> Path:
    studio = find_scope(workspace_root()).root / STUDIO
    files = {file.stem: file for suffix in SUFFIXES[::-1] for file in studio.glob(f"*{suffix}")}
    if name not in files:
        advice = did_you_mean(name, files) or " Write it, or name another file with -c."
        raise WowbitsError(f"There is no {studio / name}.yaml.{advice}", code="no-such-path")
    return files[name]


def _workspace_near(folder: Path) -> Path:
    """The root of the named project around a folder, else of the workspace that is in use."""
    root, project_file = enclosing_project(folder)
    return root if project_file else find_root() or root
