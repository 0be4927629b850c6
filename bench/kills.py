"""Kills applies at seeded moments of their transaction, and counts the states that they leave."""

import argparse
import itertools
import os
import random
import signal
import time
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

import sqlalchemy as sa

from tests.support.postgres import running_server, scratch_database
from tests.support.statements import statements
from tests.support.workspace import Workspace
from tests.team.shop import define, revisions

# Applying either over the other creates, updates, renames and deletes, and changes code and links.
VERSIONS = (
    {"result": "one", "reply": {"renamed_from": "answer"}},
    {
        "result": "two",
        "reply": {"name": "answer", "renamed_from": "reply"},
        "desk": {"skills": ["answer", "orders"]},
        "greeter": None,
    },
)
LONGEST_DELAY = 0.004  # seconds after a statement starts


def kill_an_apply(workspace: Workspace, step: int | str, delay: float) -> None:
    """A copy of this process applies, and gets SIGKILL shortly after it reaches the step."""
    reached, tell = os.pipe()
    if (child := os.fork()) == 0:
        steps = itertools.count()

        def at(now: int | str) -> None:
            if now == step:
                os.write(tell, b".")

        sa.event.listen(sa.Engine, "before_cursor_execute", lambda *_: at(next(steps)))
        sa.event.listen(sa.Engine, "commit", lambda *_: at("COMMIT"))
        workspace.run("apply", "--auto-approve")
        os._exit(0)
    os.close(tell)
    os.read(reached, 1)
    os.close(reached)
    time.sleep(delay)
    os.kill(child, signal.SIGKILL)
    os.waitpid(child, 0)


def trial(workspace: Workspace, kills: int) -> Counter[str]:
    states, chance, ended = [], random.Random(0), Counter[str]()
    for version in (*VERSIONS, *VERSIONS):
        define(workspace, **version)
        with statements() as sent:
            workspace.apply()
        states.append(workspace.specs())
    locking = next(n for n, text in enumerate(sent) if "IMMEDIATE" in text or "advisory" in text)
    live = 1
    for _ in range(kills):
        define(workspace, **VERSIONS[1 - live])
        old, count = workspace.dump(), len(revisions(workspace))
        step = "COMMIT" if chance.random() < 0.2 else chance.randrange(locking, len(sent))
        kill_an_apply(workspace, step, chance.random() * LONGEST_DELAY)
        with workspace.connect() as connection:  # a commit that was sent may still be landing
            if workspace.is_postgres:
                connection.exec_driver_sql("LOCK TABLE agents")
        if workspace.dump() == old:
            ended["old"] += 1
        elif (workspace.specs(), len(revisions(workspace)), workspace.actions()) == (
            states[1 - live],
            count + 1,
            {},
        ):
            ended["new"] += 1
            live = 1 - live
        else:
            ended["MIXED"] += 1
            break
    return ended


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=500, help="on each database")
    kills = parser.parse_args().kills
    with (
        running_server(durable=True) as server,
        scratch_database(server) as postgres,
        TemporaryDirectory() as top,
    ):
        for name, url in {"PostgreSQL": postgres, "SQLite": f"sqlite:///{top}/wowbits.db"}.items():
            print(name, dict(trial(Workspace(Path(top, name), url), kills)), flush=True)


if __name__ == "__main__":
    main()
