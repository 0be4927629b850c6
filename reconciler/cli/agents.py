"""`serve` and `run agent`: serving what is deployed."""

from collections.abc import Sequence
from enum import StrEnum
from typing import Annotated

from typer import Argument, Option

from reconciler.cli import options, output
from reconciler.cli.running import DATABASE_PATIENCE, locate_and_load_dotenv, needing_extra
from reconciler.model.errors import WowbitsError


class ServeMode(StrEnum):
    web = "web"
    api = "api"


class LogFormat(StrEnum):
    text = "text"
    json = "json"


Host = Annotated[
    str, Option("--host", metavar="ADDRESS", help="Beyond loopback, set WOWBITS_API_TOKEN.")
]
Port = Annotated[
    int, Option("--port", metavar="PORT", min=0, max=65535, help="0 picks a free one.")
]
Log = Annotated[
    LogFormat, Option("--log-format", help="Text goes to standard error, JSON to standard output.")
]


def serve(
    names: Annotated[
        list[str] | None,
        Argument(metavar="[AGENT]...", help="Default: all that take messages.", show_default=False),
    ] = None,
    host: Host = "127.0.0.1",
    port: Port = 5151,
    log_format: Log = LogFormat.text,
    db: options.Db = None,
) -> None:
    """Serve agents on one port, with ADK's API and OpenAI's. Each message gets the last apply.

    Example: wowbits serve --log-format json
    """
    _serve("serve", list(dict.fromkeys(names or ())), False, host, port, log_format, db)


def run_agent(
    name: Annotated[str, Argument(metavar="NAME", help="A deployed agent.")],
    mode: Annotated[
        ServeMode, Option("--mode", help="The web UI and the API, or the API alone.")
    ] = ServeMode.web,
    host: Host = "127.0.0.1",
    port: Port = 5151,
    log_format: Log = LogFormat.text,
    db: options.Db = None,
) -> None:
    """Serve one agent, with a web UI. Each message gets what was last applied.

    Example: wowbits run agent helpdesk
    """
    _serve("run agent", [name], mode is ServeMode.web, host, port, log_format, db)


def _serve(
    command: str,
    names: Sequence[str],
    web: bool,
    host: str,
    port: int,
    log_format: LogFormat,
    db: str | None,
) -> None:
    import asyncio

    from reconciler.model.kinds import Agent
    from reconciler.store.agent_reader import AgentReader
    from reconciler.store.database import Database

    with needing_extra(command):
        location = locate_and_load_dotenv(db)
        from reconciler.runtime.serving import server
        from reconciler.runtime.serving.app import Service
        from reconciler.runtime.serving.log import Entry, ServerLog, json_line, text_line

    def write(entry: Entry) -> None:
        if log_format is LogFormat.json:
            output.write(f"{json_line(entry)}\n")
        else:
            output.tell(text_line(entry))

    def announce(url: str) -> None:
        text = f"Serving {_subject(names)} at {url}"
        if log_format is LogFormat.json:
            write(Entry("info", "start", {"url": url}, text))
        else:
            output.tell(text)

    with Database(location, patience=DATABASE_PATIENCE) as database:
        source = AgentReader(database)
        if not names and not source.listing().all(Agent):
            raise WowbitsError(
                f"{location} has no agent to serve. `wowbits apply` deploys what the files define.",
                code="no-agents",
            )
        service = Service(source, database, ServerLog(write), names, web, hidden_database=location)
        asyncio.run(server.serve(service, host, port, announce))


def _subject(names: Sequence[str]) -> str:
    from reconciler.runtime.agents.blueprint import identifier

    if len(names) == 1:
        return f'agent.{names[0]} as the app "{identifier(names[0])}"'
    return ", ".join(f"agent.{name}" for name in names) or "all agents that take messages"
