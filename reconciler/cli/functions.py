"""`call`, `test`, `prepare` and `trigger`: the commands that run functions without a model."""

import json
import sys
from collections.abc import Awaitable, Callable
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

from typer import Argument, Exit, Option

from reconciler.cli import options, output
from reconciler.cli.running import locate_and_load_dotenv, needing_extra
from reconciler.model.errors import Diagnostic, WowbitsError
from reconciler.model.wording import plural

if TYPE_CHECKING:
    from reconciler.model.release import Release
    from reconciler.runtime.functions import FunctionRunner
    from reconciler.store.location import Location
    from reconciler.testing.suite import Verdict

T = TypeVar("T")


def call(
    name: Annotated[str, Argument(metavar="TOOL", help="A deployed tool. Weni's are AGENT.KEY.")],
    args: Annotated[str, Option("--args", metavar="JSON", help="The arguments, by name.")] = "{}",
    db: options.Db = None,
) -> None:
    """Run one deployed tool, and print its result as JSON.

    Example: wowbits call find_order --args '{"number": "A-1001"}'
    """
    with needing_extra("call"):  # around the call too, since tracing is imported only if it is on
        from reconciler.runtime.direct import call_tool

        arguments = _json_object(args, "--args")
        result = _run_deployed(
            db, lambda runner, release: call_tool(runner, release, name, arguments, output.warn)
        )
    _print_json(result)


def prepare(db: options.Db = None) -> None:
    """Install the packages of every deployed tool on this machine, so that no message waits.

    Example: wowbits prepare && wowbits serve
    """
    with needing_extra("prepare"):
        from reconciler.runtime.direct import prepare_functions

    async def job(runner: "FunctionRunner", release: "Release") -> tuple[int, int]:
        ready = failed = 0
        async for name, error in prepare_functions(runner, release):
            if error:
                output.report([Diagnostic(error.code, f"tool.{name} cannot be used: {error}")])
            ready, failed = ready + (not error), failed + bool(error)
        return ready, failed

    ready, failed = _run_deployed(db, job)
    output.write(f"{plural(ready, 'tool')} ready, {failed} failed.\n")
    if failed:
        raise Exit(1)


def trigger(
    name: Annotated[str, Argument(metavar="AGENT", help="A deployed agent that has `rules`.")],
    payload: Annotated[
        Path, Option("--payload", metavar="FILE", help="A JSON file, or - for standard input.")
    ],
    params: Annotated[
        str, Option("--params", metavar="JSON", help="The preprocessor's `context.params`.")
    ] = "{}",
    db: options.Db = None,
) -> None:
    """Give a payload to one of Weni's active agents, and print the template that it picks.

    Example: wowbits trigger order_updates --payload shipped.json
    """
    with needing_extra("trigger"):
        from reconciler.runtime.direct import trigger_agent

    standard_input = getattr(sys.stdin, "buffer", sys.stdin)  # bytes, whatever the locale
    content = standard_input.read() if str(payload) == "-" else payload.read_bytes()
    event = {
        "payload": _json_object(content, "The payload"),
        "params": _json_object(params, "--params"),
    }
    result = _run_deployed(db, lambda runner, release: trigger_agent(runner, release, name, event))
    _print_json(asdict(result))
    if result.error:
        raise WowbitsError(result.error, code="trigger-failed")


def test(
    path: Annotated[
        Path | None,
        Argument(
            metavar="[PATH]",
            help="A project, a definition file, or a folder of functions. Default: the project.",
        ),
    ] = None,
    env: options.EnvOfFiles = None,
    verbose: Annotated[bool, Option("--verbose", "-v", help="Show every result.")] = False,
    db: options.Db = None,
) -> None:
    """Import every function and run its test cases, from the working tree.

    It needs no database. If one is named, packages get the versions that are recorded there.

    Example: wowbits test project/functions/shipping_quote
    """
    with needing_extra("test"):
        from reconciler.testing.recorded import named_database, recorded_versions
        from reconciler.testing.suite import Suite

    from reconciler.loading.loader import load_project
    from reconciler.render.lines import visible
    from reconciler.runtime.environment import load_dotenv
    from reconciler.testing.working_tree import scope_around

    def show(subject: str, verdict: "Verdict") -> None:
        details = verdict.details if verbose or not verdict.passed else []
        heading = f"{'PASS' if verdict.passed else 'FAIL'} {subject}"
        output.write("\n    ".join(map(visible, (heading, *details))) + "\n")

    scope, folder = scope_around(path)
    location = named_database(db, scope.root)
    with recorded_versions(location, output.warn) as resolutions:
        suite = Suite(load_project(scope), env, folder, resolutions)
        load_dotenv(scope.root)
        output.report(suite.problems)
        totals = _run(lambda runner: suite.run(runner, show), location)
    counts = f"{totals.passed} passed, {totals.failed} failed."
    if totals.imported:
        output.write(f"Imported {plural(totals.imported, 'function')} without cases.\n")
    output.write(f"{counts if totals.passed or totals.failed else 'No test cases ran.'}\n")
    if not totals.succeeded:
        raise Exit(1)


def _run(
    job: Callable[["FunctionRunner"], Awaitable[T]], hidden_database: "Location | None" = None
) -> T:
    import asyncio

    from reconciler.runtime.functions import FunctionRunner

    async def main() -> T:
        async with FunctionRunner(
            hidden_database=hidden_database, warn=output.warn, progress=output.tell
        ) as runner:
            return await job(runner)

    return asyncio.run(main())


def _run_deployed(db: str | None, job: Callable[["FunctionRunner", "Release"], Awaitable[T]]) -> T:
    from reconciler.store.database import Database
    from reconciler.store.releases import live_release

    with Database(locate_and_load_dotenv(db)) as database:
        release = live_release(database)
        return _run(lambda runner: job(runner, release), database.location)


def _json_object(text: str | bytes, what: str) -> dict[str, Any]:
    def refuse(constant: str) -> None:
        raise ValueError(f"{constant} is not a JSON number")

    try:
        value = json.loads(text, parse_constant=refuse)
    except (ValueError, RecursionError) as error:
        raise WowbitsError(f"{what} is not valid JSON: {error}.", code="bad-json") from None
    if not isinstance(value, dict):
        raise WowbitsError(
            f'{what} must be a JSON object, such as {{"name": "value"}}.', code="bad-json"
        )
    return value


def _print_json(value: Any) -> None:
    output.write(json.dumps(value, indent=2, ensure_ascii=False) + "\n")
