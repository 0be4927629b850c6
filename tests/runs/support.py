"""Putting runs and conversations into a workspace's database, as a server does."""

from datetime import UTC, datetime, timedelta

from reconciler.model.runs import Run
from reconciler.store.database import Database
from reconciler.store.location import locate
from reconciler.store.run_log import RunLog
from tests.support.documents import agent, project


def database_at(url):
    return Database(locate(url, None))


def deployed(workspace):
    """Deploy one agent, and return its id."""
    workspace.define(project(), agent("desk"))
    workspace.apply()
    return workspace.ids()["agent.desk"]


def run(id_, *, hours_ago=0, **fields):
    usual = {"agent": "desk", "agent_id": "gone", "revision": 1, "user": "u1", "conversation": "s1"}
    time = datetime.now(UTC) - timedelta(hours=hours_ago)
    return Run(id=id_, time=time, **{**usual, "invocation": None, **fields})


def log(workspace, *runs):
    """Write the runs, and return the warnings."""
    warnings = []
    with database_at(workspace.url) as database, RunLog(database, warnings.append) as run_log:
        for each in runs:
            run_log.add(each)
    return warnings


def listed(workspace, *flags):
    return [found["id"] for found in workspace.ok("runs", "--format", "json", *flags).json]
