"""`run agent` and `chat`: the commands that talk to what is deployed."""

from enum import StrEnum
from typing import Annotated

from typer import Argument, Option

from reconciler.cli import options, output
from reconciler.cli.running import locate_and_load_dotenv, needing_extra
from reconciler.model.errors import Diagnostic, WowbitsError


class Mode(StrEnum):
    web = "web"
    api = "api"


def run_agent(
    name: Annotated[str, Argument(metavar="NAME", help="A deployed agent.")],
    mode: Annotated[
        Mode, Option("--mode", help="The web UI and the API, or the API alone.")
    ] = Mode.web,
    host: Annotated[
        str, Option("--host", metavar="ADDRESS", help="Any but loopback needs WOWBITS_API_TOKEN.")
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

    with needing_extra("run agent"):
        location = locate_and_load_dotenv(db)
        from reconciler.runtime.serving.server import serve

    asyncio.run(
        serve(
            location,
            name,
            web=mode is Mode.web,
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

    if tui and message is not None:
        raise WowbitsError("--tui and --message cannot be used together. Choose one.")
    if tui and not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise WowbitsError("--tui needs a terminal. In a script, use --message.")
    with needing_extra("chat"):
        location = locate_and_load_dotenv(db)
        if tui:
            from reconciler.chat.tui import run_tui
        else:
            from reconciler.chat.terminal import answer_once, converse

    with Database(location) as database:
        if tui:
            asyncio.run(run_tui(database))
        elif message is None:
            converse(database, output.warn, lambda error: output.report([Diagnostic(error)]))
        else:
            reply = asyncio.run(answer_once(database, message, output.tell, output.warn))
            output.write(f"{reply}\n")
