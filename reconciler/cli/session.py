"""How a command finds its project and its database."""

from pathlib import Path

from reconciler.loading.discovery import find_scope, project_file_in, workspace_root
from reconciler.loading.loader import read_header
from reconciler.model.errors import WowbitsError
from reconciler.store.database import Database
from reconciler.store.location import locate
from reconciler.store.reader import read_deployments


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
        raise WowbitsError(f"The database has several projects ({known}). Choose with --project.")
    return names[0] if names else None
