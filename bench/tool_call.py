"""What a warm tool call costs, with APM off and on: `python -m bench.tool_call`.

The function returns its argument, so all of the time is overhead. The collector and the model are
loopback servers that answer at once, from threads of this process.
"""

import asyncio
import os
import statistics
import tempfile
import time
from pathlib import Path
from uuid import uuid4

from reconciler.runtime.apm import Apm
from reconciler.runtime.functions import FunctionRunner, function_tool
from reconciler.store.database import Database
from reconciler.store.location import locate
from reconciler.store.releases import live_release
from tests.runtime.remote import API_KEY, Collector, ScriptedModel, call
from tests.runtime.servers import deploy, in_this_process
from tests.support.documents import agent, tool
from tests.support.workspace import Workspace

CALLS = 2000
MESSAGES = 100
WARM_UP = 20
ARGUMENTS = {"text": "Where is order A-1001?"}


async def time_calls(workspace: Workspace) -> list[float]:
    """Checking the arguments, the round trip to the worker, and a whole trace for each call."""
    seconds = []
    with Database(locate(workspace.url, None)) as database, Apm(print) as apm:
        echo = function_tool(live_release(database), "echo")
        async with FunctionRunner() as runner:
            for _ in range(WARM_UP + CALLS):
                start = time.perf_counter()
                with (
                    apm.trace("desk", 1) as trace,
                    trace.tool("echo", traced=echo.spec.apm, digest=echo.function.digest),
                ):
                    result = await runner.call(echo, ARGUMENTS)
                seconds.append(time.perf_counter() - start)
                assert result == ARGUMENTS["text"]
    return seconds


def time_messages(workspace: Workspace, model: ScriptedModel) -> list[float]:
    """A new conversation through ADK's API: the database, two model calls and one tool call."""
    seconds = []
    with in_this_process(workspace) as server:
        for _ in range(WARM_UP + MESSAGES):
            model.script("", call("echo", **ARGUMENTS), "Done.")
            start = time.perf_counter()
            server.say("Hello", session=str(uuid4()))
            seconds.append(time.perf_counter() - start)
            assert model.requests[-1].results == [{"result": ARGUMENTS["text"]}]
    return seconds


def report(what: str, apm: str, seconds: list[float], collector: Collector) -> None:
    timed = [1000 * taken for taken in seconds[WARM_UP:]]
    traced = sum(span.name == "execute_tool echo" for span in collector.spans)
    collector.posts.clear()
    print(
        f"| {what} | {apm} | {len(timed)} | {statistics.median(timed):.2f} ms "
        f"| {statistics.quantiles(timed, n=20)[-1]:.2f} ms | {traced} of {len(seconds)} |"
    )


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, Collector() as sink, ScriptedModel() as model:
        for name in [name for name in os.environ if name.startswith("OTEL_")]:
            del os.environ[name]
        os.environ.update(
            OTEL_EXPORTER_OTLP_ENDPOINT=sink.url,
            OPENAI_BASE_URL=model.url,
            OPENAI_API_KEY=API_KEY,
            WOWBITS_CACHE_DIR=f"{folder}/cache",
        )
        workspace = Workspace(Path(folder, "project"), f"sqlite:///{folder}/wowbits.db")
        workspace.write("functions/echo.py", "def echo(text: str) -> str:\n    return text\n")
        print("| What | APM | Runs | Median | 95th percentile | Traced, with warm-up |")
        print("|---|---|---|---|---|---|")
        for apm, flag in (("off", "--remove-apm"), ("on", "--use-apm")):
            deploy(workspace, tool("echo"), agent("desk", tools=["echo"]), flags=[flag])
            report("Tool call", apm, asyncio.run(time_calls(workspace)), sink)
            report("Message with one tool call", apm, time_messages(workspace, model), sink)


if __name__ == "__main__":
    main()
