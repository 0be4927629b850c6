"""`run agent` and `chat`: the commands that talk to what is deployed."""

from enum import StrEnum
from functools import partial
from typing import Annotated

from typer import Argument, Option

from reconciler.cli import options, output
from reconciler.cli.running import locate_and_load_dotenv, needing_extra
from reconciler.model.errors import WowbitsError

_DATABASE_PATIENCE = 15  # seconds to wait on a connection that has gone silent


class ServeMode(StrEnum):
    web = "web"
    api = "api"


def run_agent(
    name: Annotated[str, Argument(metavar="NAME", help="A deployed agent.")],
    mode: Annotated[
        ServeMode, Option("--mode", help="The web UI and the API, or the API alone.")
    ] = ServeMode.web,
    host: Annotated[
        str, Option("--host", metavar="ADDRESS", help="Beyond loopback, set WOWBITS_API_TOKEN.")
    ] = "127.0.0.1",
    port: Annotated[
        int, Option("--port", metavar="PORT", min=0, max=65535, help="0 picks a free one.")
    ] = 5151,
    db: options.Db = None,
) -> None:
    """Serve an agent from the database. Each message gets what was last applied.

    Example: wowbits run agent helpdesk
    """
    import asyncio

    from reconciler.store.database import Database
    from reconciler.store.releases import live_release

    with needing_extra("run agent"):
        location = locate_and_load_dotenv(db)
        from reconciler.runtime.serving.server import serve

    with Database(location, patience=_DATABASE_PATIENCE) as database:
        asyncio.run(
            serve(
                partial(live_release, database),
                database,
                name,
                web=mode is ServeMode.web,
                address=host,
                port=port,
                announce=output.tell,
                warn=output.warn,
            )
        )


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

    with Database(location, patience=_DATABASE_PATIENCE) as database:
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
