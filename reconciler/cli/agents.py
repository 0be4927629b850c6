"""`run agent` and `chat`: the commands that talk to what is deployed."""

from collections.abc import Iterator
from contextlib import contextmanager
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from reconciler.cli import options, output
from reconciler.model.errors import Diagnostic, WowbitsError

if TYPE_CHECKING:
    from reconciler.store.location import Location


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

    location = _locate(db)
    with _needing_extra("run agent"):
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
    location = _locate(db)
    with _needing_extra("chat"):
        from reconciler.chat.terminal import answer_once, converse
        from reconciler.chat.tui import run_tui

    with Database(location) as database:
        if tui:
            asyncio.run(run_tui(database))
        elif message is None:
            converse(database, output.warn, lambda error: output.report([Diagnostic(error)]))
        else:
            reply = asyncio.run(answer_once(database, message, output.tell, output.warn))
            output.write(f"{reply}\n")


def _locate(db: str | None) -> "Location":
    """Also loads the root's `.env`, which must be done before the model libraries are imported."""
    from reconciler.cli.session import find_root
    from reconciler.runtime.environment import load_dotenv
    from reconciler.store.location import locate

    root = find_root()
    location = locate(db, root)  # first, so that a relative path in .env starts from the root
    load_dotenv(root)
    return location


@contextmanager
def _needing_extra(command: str) -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        raise WowbitsError(
            f"`wowbits {command}` needs the [run] extra ({error.name} is missing). "
            "Install it with: pip install 'wowbits-reconciler[run]'"
        ) from None
