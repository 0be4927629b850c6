"""`dev`: trying the files as they are, without an apply."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, NamedTuple

from typer import Option

from reconciler.cli import agents, options, output
from reconciler.cli.running import DATABASE_PATIENCE, keeping_all, needing_extra
from reconciler.model.errors import Diagnostic, WowbitsError

if TYPE_CHECKING:
    from reconciler.dev.working_tree import WorkingTree
    from reconciler.store.location import Location


def dev(
    path: options.ProjectPath = None,
    env: options.EnvOfFiles = None,
    host: agents.Host = "127.0.0.1",
    port: agents.Port = 5151,
    db: Annotated[
        str | None,
        Option("--db", metavar="URL", help="Read external resources and kept values from here."),
    ] = None,
) -> None:
    """Serve the files as they are, with a web UI. An edit counts from the next message.

    Example: wowbits dev
    """
    with needing_extra("dev"), opened_project(path, env, db) as project:
        with keeping_all():
            from reconciler.dev.server import serve_files

        files = project.files(output.report)
        try:
            files.listing()
        except WowbitsError as error:
            output.report(error.diagnostics)

        def announce(url: str) -> None:
            output.tell(f"Serving the files in {project.root} at {url}")

        serve_files(files, project.hidden_database, host, port, output.tell, announce)


class OpenProject(NamedTuple):
    root: Path
    files: Callable[[Callable[[Iterable[Diagnostic]], None]], "WorkingTree"]
    hidden_database: "Location | None"  # as when deployed, no function gets what opens it


@contextmanager
def opened_project(path: Path | None, env: str | None, db: str | None) -> Iterator[OpenProject]:
    """It loads `.env`, so enter it before importing the model libraries."""
    from dataclasses import replace

    from reconciler.dev.working_tree import WorkingTree
    from reconciler.loading.discovery import find_scope
    from reconciler.runtime.environment import load_dotenv
    from reconciler.store.database import Database
    from reconciler.store.location import locate

    scope = find_scope(path)
    with ExitStack() as stack:
        location = database = None
        if db is None:
            with suppress(WowbitsError):  # it is not opened, so it need not be named or right
                location = locate(None, scope.root)
        else:
            location = locate(db, scope.root)
            database = stack.enter_context(Database(location, patience=DATABASE_PATIENCE))
        load_dotenv(scope.root)
        scope = replace(scope, database=location.file if location else None)
        yield OpenProject(
            scope.root, lambda report: WorkingTree(scope, env, report, database), location
        )
