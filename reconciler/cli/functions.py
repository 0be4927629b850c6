"""`call`, `test` and `trigger`: the commands that run functions without a model."""

import json
import sys
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

from typer import Argument, Exit, Option

from reconciler.cli import options, output
from reconciler.cli.running import locate_and_load_dotenv, needing_extra
from reconciler.model.address import Address
from reconciler.model.errors import WowbitsError

if TYPE_CHECKING:
    from reconciler.model.state import State
    from reconciler.runtime.functions import FunctionRunner
    from reconciler.runtime.functions.sources import Contents
    from reconciler.store.database import Database
    from reconciler.store.location import Location

T = TypeVar("T")


def call(
    name: Annotated[str, Argument(metavar="TOOL", help="A deployed tool. Weni's are AGENT.KEY.")],
    args: Annotated[str, Option("--args", metavar="JSON", help="The arguments, by name.")] = "{}",
    db: options.Db = None,
) -> None:
    """Run one deployed tool, and print its result as JSON.

    Example: wowbits call find_order --args '{"number": "A-1001"}'
    """
    with needing_extra("call"):
        from reconciler.runtime.functions import function_tool, stored_contents

    arguments = _json_object(args, "--args")
    with _deployed(db) as (database, state):
        tool = function_tool(state, _address(state, "tool", name))
        with _traced(state, tool.address, tool.function.digest):
            result = _run(
                lambda runner: runner.call(tool, arguments),
                stored_contents(database),
                database.location,
            )
    _print_json(result)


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
        from reconciler.runtime.functions import active, stored_contents

    standard_input = getattr(sys.stdin, "buffer", sys.stdin)  # bytes, whatever the locale
    content = standard_input.read() if str(payload) == "-" else payload.read_bytes()
    event = {
        "payload": _json_object(content, "The payload"),
        "params": _json_object(params, "--params"),
    }
    with _deployed(db) as (database, state):
        address = _address(state, "agent", name)
        agent = active.active_agent(state, address)
        if (status := state.specs[address]["status"]) != "ACTIVE":
            raise WowbitsError(f"{address} is {status}. Set its `status` to ACTIVE and apply.")
        outcome = _run(
            lambda runner: active.trigger(runner, agent, event),
            stored_contents(database),
            database.location,
        )
    _print_json(asdict(outcome))
    if outcome.error:
        raise WowbitsError(outcome.error)


def test(
    path: Annotated[
        Path | None,
        Argument(
            metavar="[PATH]",
            help="A project, a definition file, or a folder of functions. Default: the project.",
        ),
    ] = None,
    env: Annotated[
        str | None, Option("--env", metavar="NAME", help="Use this environment's overrides.")
    ] = None,
    verbose: Annotated[bool, Option("--verbose", "-v", help="Show every result.")] = False,
) -> None:
    """Run the cases in test_definition.yaml files, from the working tree and without a database.

    Example: wowbits test project/functions/shipping_quote
    """
    with needing_extra("test"):
        from reconciler.runtime.functions.suite import Suite

    from reconciler.loading.loader import load_project
    from reconciler.render.lines import visible
    from reconciler.runtime.environment import load_dotenv
    from reconciler.runtime.functions.working_tree import scope_around

    scope, folder = scope_around(path)
    project = load_project(scope)
    suite = Suite(project, project.desired(env), folder)
    load_dotenv(project.root)
    output.report(suite.problems)

    async def run_all(runner: "FunctionRunner") -> int:
        failed = 0
        for subject, case, run in suite.tests:
            verdict = await run(runner)
            failed += not verdict.passed
            details = verdict.details(case) if verbose or not verdict.passed else []
            heading = f"{'PASS' if verdict.passed else 'FAIL'} {subject} {case.name}"
            output.write("\n    ".join(map(visible, (heading, *details))) + "\n")
        return failed

    failed = _run(run_all, lambda _digests: project.contents, None)
    counts = f"{len(suite.tests) - failed} passed, {failed} failed."
    output.write(f"{counts if suite.tests else 'No test cases ran.'}\n")
    if failed or any(problem.severity == "error" for problem in suite.problems):
        raise Exit(1)


def _run(
    job: Callable[["FunctionRunner"], Awaitable[T]], load: "Contents", database: "Location | None"
) -> T:
    import asyncio

    from reconciler.runtime.functions import FunctionRunner

    async def main() -> T:
        runner = FunctionRunner(load, database=database, warn=output.warn, progress=output.tell)
        async with runner:
            return await job(runner)

    return asyncio.run(main())


@contextmanager
def _deployed(db: str | None) -> Iterator[tuple["Database", "State"]]:
    from reconciler.store.database import Database
    from reconciler.store.reader import current_state

    with Database(locate_and_load_dotenv(db)) as database:
        yield database, current_state(database)


@contextmanager
def _traced(state: "State", tool: Address, digest: str) -> Iterator[None]:
    """With APM off, nothing of OpenTelemetry is imported or configured."""
    if not state.specs[tool]["apm"]:
        yield
        return
    with needing_extra("call"):
        from reconciler.runtime.apm import Apm, revision_of

    with (
        Apm(output.warn) as apm,
        apm.trace(None, revision_of(state, tool)) as trace,
        trace.tool(tool.name, traced=True, digest=digest),
    ):
        yield


def _address(state: "State", kind: str, name: str) -> Address:
    """A name, or an address as plans print it."""
    address = Address(kind, name)
    return address if address in state.rows else Address(kind, name.removeprefix(f"{kind}."))


def _json_object(text: str | bytes, what: str) -> dict[str, Any]:
    def refuse(constant: str) -> None:
        raise ValueError(f"{constant} is not a JSON number")

    try:
        value = json.loads(text, parse_constant=refuse)
    except (ValueError, RecursionError) as error:
        raise WowbitsError(f"{what} is not valid JSON: {error}.") from None
    if not isinstance(value, dict):
        raise WowbitsError(f'{what} must be a JSON object, such as {{"name": "value"}}.')
    return value


def _print_json(value: Any) -> None:
    output.write(json.dumps(value, indent=2, ensure_ascii=False) + "\n")
