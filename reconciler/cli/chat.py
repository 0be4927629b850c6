"""`chat`: talking to the agents in a terminal."""

from functools import partial
from typing import Annotated

from typer import Option

from reconciler.cli import options, output
from reconciler.cli.running import DATABASE_PATIENCE, locate_and_load_dotenv, needing_extra
from reconciler.model.errors import WowbitsError


def chat(
    message: Annotated[
        str | None,
        Option("--message", "-m", metavar="MESSAGE", help="Print the answer to this, and exit."),
    ] = None,
    tui: Annotated[bool, Option("--tui", help="Use the whole screen.")] = False,
    db: options.Db = None,
) -> None:
    """Talk to all active agents. Begin with @NAME to pick one, or let keywords decide.

    Example: wowbits chat -m "@helpdesk Where is order 7?"
    """
    import asyncio
    import sys

    from reconciler.store.database import Database
    from reconciler.store.releases import live_release

    if tui and message is not None:
        raise WowbitsError("--tui and --message cannot be used together. Choose one.", code="usage")
    if tui and not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise WowbitsError(
            "--tui needs a terminal. In a script, use --message.", code="no-terminal"
        )
    with needing_extra("chat"):
        location = locate_and_load_dotenv(db)
        if tui:
            from reconciler.chat.tui import run_tui
        else:
            from reconciler.chat.terminal import answer_once, converse

    with Database(location, patience=DATABASE_PATIENCE) as database:
        read = partial(live_release, database)
        if tui:
            asyncio.run(run_tui(read, hidden_database=location))
        elif message is None:
            converse(
                read,
                output.warn,
                lambda error: output.report(error.diagnostics),
                hidden_database=location,
            )
        else:
            reply = asyncio.run(
                answer_once(read, message, output.tell, output.warn, hidden_database=location)
            )
            output.write(f"{reply}\n")
