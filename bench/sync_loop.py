"""Rounds of `sync`: memory, open files, and the files that a round with nothing new parses."""

import argparse
import os
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest import mock

from bench import workload
from reconciler.loading import yaml_values
from reconciler.store.database import Database
from reconciler.store.location import locate
from reconciler.sync.clone import Clone
from reconciler.sync.follower import Follower
from reconciler.sync.loop import Loop
from tests.support.postgres import running_server, scratch_database
from tests.support.workspace import Workspace

AGENTS = 10
COMMIT_EVERY = 10  # rounds


def resident_mebibytes() -> float:
    pages = int(Path("/proc/self/statm").read_text().split()[1])
    return pages * os.sysconf("SC_PAGE_SIZE") / 2**20


def follow(repo: Workspace, loop: Loop, rounds: int) -> None:
    idle_seconds, idle_parses, parses = [], 0, 0
    documents = yaml_values.Builder.documents

    def counted(builder: yaml_values.Builder) -> object:
        nonlocal parses
        parses += 1
        return documents(builder)

    with mock.patch.object(yaml_values.Builder, "documents", counted):
        for number in range(rounds):
            if is_new := number % COMMIT_EVERY == 0:
                workload.change_one_line(repo.root)
                repo.commit()
            before, start = parses, time.perf_counter()
            if not loop.round():
                raise SystemExit(f"Round {number} failed.")
            if not is_new:
                idle_seconds.append(time.perf_counter() - start)
                idle_parses += parses - before
            if (number + 1) % (rounds // 5) == 0:
                files = len(os.listdir("/proc/self/fd"))
                print(f"round {number + 1}: {resident_mebibytes():.1f} MiB, {files} open files")
    median = sorted(idle_seconds)[len(idle_seconds) // 2]
    print(f"a round with nothing new: {median * 1000:.0f} ms at the median")
    print(f"all {len(idle_seconds)} such rounds: {idle_parses} files parsed")
    print(f"the other rounds: {parses - idle_parses} files parsed")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=1000)
    rounds = parser.parse_args().rounds
    with running_server() as server, scratch_database(server) as url, TemporaryDirectory() as top:
        repo, folder = Workspace(Path(top, "repo"), url), Path(top, "clone").resolve()
        workload.write_project(repo.root, AGENTS)
        folder.mkdir()
        with Database(locate(url, None), patience=180) as database:
            follower = Follower(
                Clone(repo.root.as_uri(), None, folder), None, database, None, False, 60
            )
            follow(repo, Loop(follower, 60, lambda *_: None, print), rounds)


if __name__ == "__main__":
    main()
