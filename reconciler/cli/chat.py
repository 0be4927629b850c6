"""`chat`: talking to the agents in a terminal."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from reconciler.cli import options, output
from reconciler.cli.dev import opened_project
from reconciler.cli.running import (
    DATABASE_PATIENCE,
    keeping_all,
    locate_and_load_dotenv,
    needing_extra,
)
from reconciler.model.errors import WowbitsError

if TYPE_CHECKING:
    from reconciler.chat.conversation import Setup


def chat(
    path: Annotated[
        Path | None, Argument(metavar="[PATH]", help="With --dev, the project's folder.")
    ] = None,
    message: Annotated[
        str | None,
        Option("--message", "-m", metavar="MESSAGE", help="Print the answer to this, and exit."),
    ] = None,
    tui: Annotated[bool, Option("--tui", help="Use the whole screen.")] = False,
    dev: Annotated[
        bool, Option("--dev", help="Run the files as they are, and show tool calls.")
    ] = False,
    env: options.EnvOfFiles = None,
    db: options.Db = None,
) -> None:
    """Talk to the agents. Begin with @NAME to pick one, or let keywords decide.

    Example: wowbits chat -m "@helpdesk Where is order 7?"
    """
    import asyncio
    import sys

    if tui and message is not None:
        raise WowbitsError("--tui and --message cannot be used together. Choose one.", code="usage")
    if tui and not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise WowbitsError(
            "--tui needs a terminal. In a script, use --message.", code="no-terminal"
        )
    if not dev and (path or env):
        raise WowbitsError(
            "A PATH and --env choose files, so they need --dev. A message goes after -m.",
            code="usage",
        )
    with needing_extra("chat"), ExitStack() as stack:
        with keeping_all():
            setup = stack.enter_context(_files(path, env, db) if dev else _deployed(db))
            from reconciler.chat.terminal import answer_once, converse

            if message is not None:  # the first message loads much of ADK and LiteLLM
                reply = asyncio.run(answer_once(setup, message, output.tell, output.report))
                output.write(f"{reply}\n")
                return
        if tui:
            from reconciler.chat.tui import run_tui

            asyncio.run(run_tui(setup))
        else:
            converse(setup, output.report)


@contextmanager
def _files(path: Path | None, env: str | None, db: str | None) -> Iterator["Setup"]:
    with opened_project(path, env, db) as project:
        from reconciler.chat.conversation import Setup

        yield Setup(project.files, project.hidden_database, is_dev=True)


@contextmanager
def _deployed(db: str | None) -> Iterator["Setup"]:
    from reconciler.deploy.locating import find_root
    from reconciler.dev.difference import DifferenceWatch
    from reconciler.store.agent_reader import AgentReader
    from reconciler.store.database import Database

    root, location = find_root(), locate_and_load_dotenv(db)
    from reconciler.chat.conversation import Setup

    with Database(location, patience=DATABASE_PATIENCE) as database:
        watch = DifferenceWatch(database, root) if root else None
        yield Setup(lambda _: AgentReader(database), location, runs=database, watch=watch)
