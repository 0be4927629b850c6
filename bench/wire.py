"""What crosses the network to PostgreSQL, and what stays there."""

import io
import random
import statistics
import sys
from collections.abc import Iterator
from contextlib import closing, redirect_stdout
from pathlib import Path

import psycopg2

from bench import workload
from bench.measure import apply, median, plan
from reconciler.cli.main import run
from tests.support.relay import relay_to
from tests.support.statements import statements

Figures = Iterator[tuple[str, str]]


def round_trips(root: Path, url: str, times: int) -> Figures:
    apply(root, url)
    for command in (["plan"], ["apply", "--auto-approve"]):
        workload.change_one_line(root)
        with relay_to(url) as relay, statements() as sent, redirect_stdout(io.StringIO()):
            if run([*command, str(root), "--db", relay.url]):
                sys.exit(1)
        yield f"{command[0]}, one change", f"{len(sent)} statements, {relay.round_trips} trips"

    def seconds(delay: float) -> float:
        workload.change_one_line(root)
        with relay_to(url, delay=delay) as relay:
            return apply(root, relay.url).seconds

    extra = statistics.median(seconds(0.05) - seconds(0) for _ in range(2 * times + 1))
    yield "apply, one change, 50 ms added to each trip", f"{extra:.2f} s longer"


def many_applies(root: Path, url: str, times: int) -> Figures:
    apply(root, url)
    for applies in (0, 200):
        for _ in range(applies):
            workload.change_one_line(root)
            apply(root, url)
        cost = median(lambda: plan(root, url), times)
        yield f"after {applies} one-line applies", f"{_size(url):,} KiB of tables; plan {cost}"


def large_function(root: Path, url: str, _times: int) -> Figures:
    folder = root / "functions/large"
    folder.mkdir()
    (folder / "main.py").write_text("def large():\n    return 1\n")
    for number in range(50):
        (folder / f"{number}.bin").write_bytes(random.Random(number).randbytes(10**6))
    for case, command in (("first apply", apply), ("plan", plan), ("apply of a prompt", apply)):
        if command is apply:
            workload.change_one_line(root)
        with relay_to(url) as relay:
            command(root, relay.url)
        yield f"50 MB function, {case}", f"{relay.bytes:,} bytes, both ways together"


def _size(url: str) -> int:
    with closing(psycopg2.connect(url)) as connection, connection.cursor() as cursor:
        cursor.execute("SELECT sum(pg_total_relation_size(relid)) FROM pg_stat_user_tables")
        return int(cursor.fetchone()[0]) // 1024
