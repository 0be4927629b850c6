"""`eval` and `eval record`."""

import json
import sys
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Exit, Option, Typer
from typer.main import get_command

from reconciler.cli import options, output
from reconciler.cli.help_text import Command
from reconciler.cli.running import keeping_all, needing_extra
from reconciler.evals.choices import DEFAULT_MAX_CALLS, Choices

if TYPE_CHECKING:
    from reconciler.reporting.evals import EvalReport


class EvalFormat(StrEnum):
    text = "text"
    json = "json"
    markdown = "markdown"
    junit = "junit"


MaxCalls = Annotated[
    int, Option("--max-calls", metavar="N", min=0, help="Call models at most this often.")
]
Recordings = Annotated[
    Path | None,
    Option("--recordings", metavar="FOLDER", help="Where replies are kept. Default: the cache."),
]


def evaluate(
    path: Annotated[
        Path | None,
        Argument(metavar="[PATH]", help="A project, or a file or folder of cases in one."),
    ] = None,
    against: Annotated[
        str | None,
        Option("--against", metavar="REF", help="Compare with a Git ref, and run what it affects."),
    ] = None,
    env: options.EnvOfFiles = None,
    case: Annotated[
        list[str] | None, Option("--case", metavar="NAME", help="Only this case. May be repeated.")
    ] = None,
    offline: Annotated[bool, Option("--offline", help="Call no model; only replay.")] = False,
    max_calls: MaxCalls = DEFAULT_MAX_CALLS,
    recordings: Recordings = None,
    judge: Annotated[
        str | None,
        Option("--judge", metavar="MODEL", help="Decides llm-rubric. Default: the agent's model."),
    ] = None,
    live: Annotated[
        list[str] | None,
        Option("--live", metavar="TOOL", help="Really run it in ADK's eval sets. May be repeated."),
    ] = None,
    format: Annotated[
        EvalFormat, Option("--format", metavar="FORMAT", help="text, json, markdown or junit.")
    ] = EvalFormat.text,
) -> None:
    """Run the eval cases on the working tree, with no database.

    `wowbits eval record RUN_ID` writes a case from a stored conversation.

    Example: wowbits eval --against main
    """
    from reconciler.evals.suite import project_around

    choices = Choices(against, env, case or (), max_calls, offline, recordings, judge, live or ())
    finish(run_cases(*project_around(path), choices), format)


def finish(report: "EvalReport", format: EvalFormat) -> None:
    output.write(_rendered(report, format))
    if report.blocks:
        raise Exit(1)


def run_cases(root: Path, within: Path | None, choices: Choices) -> "EvalReport":
    with needing_extra("eval"):  # around the run too, since it imports only what it needs
        from reconciler.evals import evaluation
        from reconciler.evals.suite import load_suite
        from reconciler.runtime.environment import load_dotenv

        load_dotenv(root)
        with keeping_all():
            suite = load_suite(
                root,
                within,
                against=choices.against,
                environment=choices.environment,
                names=choices.names,
            )
        output.report(suite.warnings)
        with output.progress() as progress:
            return evaluation.evaluate(suite, choices, output.warn, progress)


def _rendered(report: "EvalReport", format: EvalFormat) -> str:
    from reconciler.render.evals import eval_junit, eval_markdown, eval_text
    from reconciler.reporting.evals import report_data

    match format:
        case EvalFormat.json:
            return json.dumps(report_data(report), indent=2) + "\n"
        case EvalFormat.markdown:
            return eval_markdown(report)
        case EvalFormat.junit:
            return eval_junit(report)
    return eval_text(report, colour=output.wants_colour(sys.stdout))


def record(
    run_id: Annotated[str, Argument(metavar="RUN_ID", help="As `wowbits runs` lists it.")],
    name: Annotated[
        str | None,
        Option("--name", metavar="NAME", help="The case's name. Default: the agent and the id."),
    ] = None,
    db: options.Db = None,
) -> None:
    """Write a case into evals/ from a stored conversation, up to and including this run.

    Example: wowbits eval record RUN_ID --name wrong_refund
    """
    from reconciler.deploy.locating import open_database
    from reconciler.evals.from_run import REMINDER, write_case
    from reconciler.loading.discovery import find_scope
    from reconciler.loading.loader import load_project
    from reconciler.render.lines import visible
    from reconciler.store.runs import read_run
    from reconciler.store.turns import read_turns

    scope = find_scope(None)
    with open_database(db, scope.root) as database, database.snapshot() as transaction:
        run = read_run(transaction, run_id)
        turns = read_turns(transaction, run)
    file = write_case(load_project(scope), run, turns, name, output.warn)
    output.write(f"Wrote {visible(str(file))}.\n")
    output.warn(REMINDER, "customer-text")


class EvalCommand(Command):
    """`eval [PATH]` with one subcommand. A group would take PATH for the name of a command."""

    def make_context(
        self, info_name: str | None, args: list[str], parent: Any = None, **extra: Any
    ) -> Any:
        if args[:1] != ["record"]:
            return super().make_context(info_name, args, parent, **extra)
        app = Typer(add_completion=False, rich_markup_mode="markdown")
        app.command(cls=Command)(record)
        return get_command(app).make_context(f"{info_name} record", args[1:], parent, **extra)
