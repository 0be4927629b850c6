"""`run agent`: serving what is deployed."""

from enum import StrEnum
from functools import partial
from typing import Annotated

from typer import Argument, Option

from reconciler.cli import options, output
from reconciler.cli.running import DATABASE_PATIENCE, locate_and_load_dotenv, needing_extra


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

    with Database(location, patience=DATABASE_PATIENCE) as database:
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
