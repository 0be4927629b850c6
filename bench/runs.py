"""`runs` on a short and on a long log, and a server's reads and writes: `python -m bench.runs`."""

import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from bench.measure import measure
from reconciler.model.runs import RunFilter
from reconciler.store.agent_reader import AgentReader
from reconciler.store.run_log import RunLog
from reconciler.store.runs import list_runs
from tests.runs.support import database_at, deployed, run
from tests.support import postgres
from tests.support.documents import agent, project, skill, tool
from tests.support.relay import relay_to
from tests.support.workspace import Workspace

SIZES = (10_000, 1_000_000)
AGENTS = (1, 1000)

# A user has 100 runs, spread over the whole log.
FILL = """
    WITH RECURSIVE numbers (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < :size)
    INSERT INTO reconciler_runs (
        id, time, agent, agent_id, revision, user_id, conversation_id,
        duration_ms, input_tokens, output_tokens, tools, tool_errors)
    SELECT 'run-' || n, {time}, 'desk', 'id', n / 1000, 'u' || (n % (:size / 100)), 's' || n,
        n % 3000, 400, 40, '[]', 0
    FROM numbers
"""
POSTGRES_TIME = "timestamp '2026-01-01' + n * interval '1 second'"
SQLITE_TIME = "datetime('2026-01-01', n || ' seconds')"


def milliseconds(work: Callable[[int], object], clock: Callable[[], float], times: int) -> float:
    """The mean, after one call that warms up."""
    work(-1)
    start = clock()
    for number in range(times):
        work(number)
    return 1000 * (clock() - start) / times


def time_listing(workspace: Workspace) -> tuple[float, float]:
    """Milliseconds for the whole command, and for its query alone."""
    whole = measure(sys.executable, "-m", "reconciler", "runs", "--user=u7", "--db", workspace.url)
    with database_at(workspace.url) as database, database.snapshot() as transaction:

        def query(_: int) -> None:
            assert len(list_runs(transaction, RunFilter(user="u7"), 50)) == 50

        return 1000 * whole.seconds, milliseconds(query, time.perf_counter, 20)


def report_listing(name: str, root: Path, urls: list[str]) -> None:
    """The two logs take turns, so that a busy machine slows both alike. Each one's best counts."""
    workspaces = [Workspace(root, url) for url in urls]
    for workspace, size in zip(workspaces, SIZES, strict=True):
        deployed(workspace)
        times = POSTGRES_TIME if workspace.is_postgres else SQLITE_TIME
        workspace.sql(FILL.format(time=times), size=size)
    rounds = [list(map(time_listing, workspaces)) for _ in range(5)]
    for part, what in enumerate(("`runs --user`", "Its query")):
        few, many = (min(taken[part] for taken in log) for log in zip(*rounds, strict=True))
        print(f"| {what}, {name} | {few:.1f} ms | {many:.1f} ms | {many / few:.2f} |", flush=True)


def report_message(workspace: Workspace, agents: int) -> None:
    skills = (skill(f"s{n}", tools=["look"]) for n in range(agents))
    users = (agent(f"a{n}", skills=[f"s{n}"]) for n in range(agents))
    workspace.define(project(), tool("look"), *skills, *users, functions=["look"])
    workspace.apply()
    with relay_to(workspace.url) as relay, database_at(relay.url) as database:
        reader = AgentReader(database)
        reader.named("a0")
        first = relay.bytes
        reader.named("a0")
        later = relay.bytes - first
    with database_at(workspace.url) as database, RunLog(database, print) as log:
        reader = AgentReader(database)
        read = milliseconds(lambda _: reader.named("a0"), time.process_time, 200)
        write = milliseconds(
            lambda n: log.add(run(f"{agents}-{n}")).result(), time.process_time, 200
        )
    print(f"| {agents:,} | {first:,} | {later:,} | {read:.2f} ms | {write:.2f} ms |", flush=True)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, postgres.running_server() as server:
        print("| Agents | Bytes, first message | Bytes, later | CPU to read | CPU to log |")
        print("|---|---|---|---|---|")
        with postgres.scratch_database(server) as url:
            for agents in AGENTS:
                report_message(Workspace(Path(folder, "many"), url), agents)
        print(f"\n| What | {SIZES[0]:,} runs | {SIZES[1]:,} runs | Ratio |\n|---|---|---|---|")
        root = Path(folder, "one")
        with postgres.scratch_database(server) as short, postgres.scratch_database(server) as long:
            report_listing("PostgreSQL", root, [short, long])
        report_listing("SQLite", root, [f"sqlite:///{folder}/{size}.db" for size in SIZES])


if __name__ == "__main__":
    main()
