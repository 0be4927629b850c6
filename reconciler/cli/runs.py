"""`runs` and `stats`."""

from collections.abc import Callable, Sequence
from typing import Annotated, Any, Literal

from typer import Argument, Option

from reconciler.cli import options, output
from reconciler.cli.options import Format, moment
from reconciler.model.errors import WowbitsError

Since = Annotated[
    str | None,
    Option("--since", metavar="AGE", help="Such as 30m, 12h, 1d or 2w, or a date or time in UTC."),
]
Limit = Annotated[
    int, Option("--limit", metavar="N", min=1, max=10**9, help="Show no more than this many.")
]


def runs(
    run_id: Annotated[
        str | None, Argument(metavar="[ID]", help="Show this one, with its conversation.")
    ] = None,
    agent: Annotated[
        str | None, Option("--agent", metavar="NAME", help="Only this agent's.")
    ] = None,
    user: Annotated[str | None, Option("--user", metavar="ID", help="Only this user's.")] = None,
    since: Since = None,
    failed: Annotated[bool, Option("--failed", help="Only those that failed.")] = False,
    limit: Limit = 50,
    db: options.Db = None,
    format: options.FormatOption = Format.text,
) -> None:
    """List the messages that agents got, newest first, or explain one of them.

    Example: wowbits runs --user u1 --since 1d
    """
    from reconciler.deploy.locating import find_root, open_database
    from reconciler.model.runs import RunFilter
    from reconciler.render.json_plan import to_json
    from reconciler.render.runs import run_cells, run_text
    from reconciler.reporting.runs import run_data, turn_data
    from reconciler.store.runs import list_runs, read_run
    from reconciler.store.turns import read_turns

    wanted = RunFilter(agent and agent.removeprefix("agent."), user, moment(since), failed)
    if run_id is not None and wanted != RunFilter():
        raise WowbitsError("Give either a run's id or filters, not both.", code="usage")
    with open_database(db, find_root()) as database, database.snapshot() as transaction:
        if run_id is None:
            found = list_runs(transaction, wanted, limit + 1)
        else:
            run = read_run(transaction, run_id)
            stored = read_turns(transaction, run)
    if run_id is None:
        _show(list(map(run_data, found)), run_cells, limit, format)
        return
    data, turns = run_data(run), list(map(turn_data, stored))
    output.write(to_json(data | {"turns": turns}) if format == "json" else run_text(data, turns))


def stats(
    by: Annotated[
        Literal["revision", "agent", "tool"],
        Option("--by", metavar="GROUP", help="revision, agent or tool."),
    ] = "agent",
    since: Since = None,
    limit: Limit = 50,
    db: options.Db = None,
    format: options.FormatOption = Format.text,
) -> None:
    """Show counts, error rates, times, tokens and cost from the run log.

    Example: wowbits stats --by revision --since 1d
    """
    from reconciler.deploy.locating import find_root, open_database
    from reconciler.render.runs import totals_cells
    from reconciler.reporting.runs import totals_data
    from reconciler.store.run_totals import read_totals

    start = moment(since)
    with open_database(db, find_root()) as database, database.snapshot() as transaction:
        found = read_totals(transaction, by, start, limit + 1)
    _show(list(map(totals_data, found)), totals_cells, limit, format)


def _show(
    found: Sequence[dict[str, Any]],
    cells: Callable[[dict[str, Any]], dict[str, str]],
    limit: int,
    format: Format,
) -> None:
    from reconciler.render.json_plan import to_json

    if format is Format.json:
        output.write(to_json(found[:limit]))
    elif rows := list(map(cells, found[:limit])):
        output.table(list(rows[0]), (list(row.values()) for row in rows))
    else:
        output.tell("The run log has nothing that matches.")
    if len(found) > limit:
        output.tell(f"There are more than these {limit:,}. A higher --limit shows them.")
