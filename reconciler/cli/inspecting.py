"""`list`, `show`, `graph` and `export`: the commands that only read the database."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from reconciler.cli import options, output
from reconciler.cli.options import Format
from reconciler.model.address import Address
from reconciler.model.errors import WowbitsError
from reconciler.model.kinds import KINDS, in_order, parse_address
from reconciler.model.wording import did_you_mean, plural

if TYPE_CHECKING:
    from reconciler.model.state import Row, State

_PLURALS = [f"{kind}s" for kind in KINDS]


def list_resources(
    kinds: Annotated[
        list[str] | None,
        Argument(
            metavar="[KINDS]...",
            help=f"Any of {', '.join(_PLURALS)}. Default: all.",
            autocompletion=lambda: _PLURALS,
        ),
    ] = None,
    db: options.Db = None,
    format: options.FormatOption = Format.text,
) -> None:
    """List what the database holds.

    Example: wowbits list agents
    """
    from reconciler.render.json_plan import to_json
    from reconciler.reporting.resources import row_report, row_summary

    wanted = {_kind(word) for text in kinds or _PLURALS for word in text.split(",")}
    rows = _read(db).rows
    found = sorted((address for address in rows if address.kind in wanted), key=in_order)
    if format is Format.json:
        output.write(to_json([row_report(address, rows[address]) for address in found]))
    elif found:
        cells = [(str(a), rows[a].owner or "-", row_summary(rows[a])) for a in found]
        output.table(("Address", "Project", "Summary"), cells)
    else:
        output.tell(f"The database holds no {' or '.join(kinds or ['resources'])}.")


def show(
    address: Annotated[str, Argument(metavar="ADDRESS", help="Such as agent.helpdesk.")],
    db: options.Db = None,
    format: options.FormatOption = Format.text,
) -> None:
    """Show one resource as the database holds it, with its secrets masked.

    Example: wowbits show agent.helpdesk
    """
    from reconciler.render.documents import to_yaml
    from reconciler.render.json_plan import to_json
    from reconciler.reporting.resources import row_report

    wanted, state = parse_address(address), _read(db)
    data = row_report(wanted, _row(state, wanted))
    output.write(to_json(data) if format is Format.json else to_yaml([data]))


def graph(
    address: Annotated[
        str | None, Argument(metavar="[ADDRESS]", help="Only this and what it uses.")
    ] = None,
    db: options.Db = None,
    format: options.FormatOption = Format.text,
) -> None:
    """Print the resources and their links as a Mermaid flowchart.

    Example: wowbits graph agent.helpdesk
    """
    from reconciler.model.graph import reachable, uses
    from reconciler.render.json_plan import to_json
    from reconciler.render.mermaid import flowchart
    from reconciler.reporting.drawing import draw

    state = _read(db)
    specs, edges = state.specs, uses(state.specs)
    if address:
        start = parse_address(address)
        _row(state, start)
        specs = {found: specs[found] for found in reachable([start], edges)}
    if format is Format.json:
        nodes = sorted(specs, key=in_order)
        links = [{"from": str(node), "to": str(used)} for node in nodes for used in edges(node)]
        output.write(to_json({"nodes": list(map(str, nodes)), "edges": links}))
    else:
        output.write(flowchart(draw(specs)))


def export(
    folder: Annotated[Path, Argument(metavar="DIR", help="Where to write. Nothing is replaced.")],
    project: Annotated[
        str | None, Option("--project", metavar="NAME", help="Only what this project owns.")
    ] = None,
    db: options.Db = None,
) -> None:
    """Write the database as a project whose plan changes no field.

    Example: wowbits export ../exported
    """
    from reconciler.deploy import export
    from reconciler.deploy.locating import find_root, open_database
    from reconciler.render.lines import visible

    with open_database(db, find_root()) as database:
        files, warnings = export.export(database, folder.resolve(), project)
    output.report(warnings)
    output.write(f"Wrote {plural(len(files), 'file')} to {visible(str(folder))}.\n")


def _read(db: str | None) -> "State":
    from reconciler.deploy.locating import find_root, open_database
    from reconciler.store.reader import current_state

    with open_database(db, find_root()) as database:
        return current_state(database)


def _kind(word: str) -> str:
    if (kind := word.lower().removesuffix("s")) not in KINDS:
        advice = did_you_mean(word, _PLURALS) or f" The kinds are {', '.join(_PLURALS)}."
        raise WowbitsError(f'There is no kind "{word}".{advice}', code="unknown-kind")
    return kind


def _row(state: "State", address: Address) -> "Row":
    if address not in state.rows:
        advice = did_you_mean(str(address), map(str, state.rows))
        raise WowbitsError(f"The database has no {address}.{advice}", code="not-deployed")
    return state.rows[address]
