"""One host runs any number of releases, from files or from a database."""

import asyncio
import sys
from pathlib import Path

import pytest

from reconciler.loading.discovery import find_scope
from reconciler.loading.loader import load_project
from reconciler.model.address import Address
from reconciler.model.errors import WowbitsError
from reconciler.model.kinds import Agent, Tool
from reconciler.model.release import Release
from reconciler.runtime.agents.blueprint import Blueprint
from reconciler.runtime.agents.dialogue import Dialogue
from reconciler.runtime.agents.host import Host
from reconciler.runtime.idle import IdleLimits
from reconciler.store.database import Database
from reconciler.store.location import locate
from reconciler.store.releases import live_release
from tests.functions.support import eventually, is_running
from tests.runtime.remote import call
from tests.runtime.servers import deploy
from tests.support.documents import agent, mcp, mcp_tool, project, tool

pytestmark = pytest.mark.anyio

MCP_SERVER = str(Path(__file__).with_name("mcp_server.py"))
FIND = """
    import os

    with open({log!r}, "a") as log:
        print(os.getpid(), file=log)

    def find():
        return {version!r}
"""
QUICK = IdleLimits(replaced=0.05)


@pytest.fixture
def anyio_backend():
    return "asyncio"


class Versions:
    """Versions of one project, whose worker and MCP server each log their process as they start."""

    def __init__(self, workspace, model):
        self.workspace, self.model = workspace, model
        model.script("", *[call("find") + call("who_asks"), "Done."] * 6)

    def release(self, version, label):
        log = str(self._log(version))
        self.workspace.write("functions/find.py", FIND.format(log=log, version=version))
        start = ["-c", 'echo $$ >> "$0"; exec "$@"', log, sys.executable, MCP_SERVER, "stdio"]
        config = {"command": "sh", "args": start, "env": {"STOCK_KEY": version}}
        self.workspace.define(
            project(),
            mcp("stock", url=None, config=config),
            mcp_tool("shelves", "stock"),
            tool("find"),
            agent("desk", tools=["find", "shelves"]),
        )
        return from_files(self.workspace, label)

    async def ask(self, host, release):
        """The versions of the function and of the MCP server that answered."""
        await Dialogue(host).say(Blueprint.of(release, "desk"), "Hello", lambda _: None)
        found, asked = self.model.requests[-1].results
        return found["result"], asked["content"][0]["text"].split()[1]

    def started(self, version):
        return [int(pid) for pid in self._log(version).read_text().split()]

    def _log(self, version):
        return self.workspace.root.parent / f"{version}.started"


def from_files(workspace, *label):
    return Release.from_files(load_project(find_scope(workspace.root)).desired(), *label)


@pytest.fixture
def versions(shop, model):
    return Versions(shop, model)


@pytest.mark.parametrize(
    ("labels", "limits"),
    [(("main", "working tree"), QUICK), (("working tree", "working tree"), IdleLimits())],
    ids=["two origins", "one origin"],
)
async def test_alternating_two_releases_starts_each_process_once(versions, labels, limits):
    releases = {"v1": versions.release("v1", labels[0]), "v2": versions.release("v2", labels[1])}
    async with Host(pytest.fail, sys.__stderr__, idle_limits=limits) as host:
        for version in ["v1", "v2"] * 3:
            assert await versions.ask(host, releases[version]) == (version, version)
            await asyncio.sleep(2 * QUICK.replaced)
    started = versions.started("v1"), versions.started("v2")
    assert list(map(len, started)) == [2, 2]
    assert not any(is_running(pid) for pids in started for pid in pids)
    assert versions.workspace.dump() == {}


async def test_what_a_newer_release_replaced_ends_and_the_rest_stays(versions):
    old, new = (versions.release(version, "working tree") for version in ("v1", "v2"))
    async with Host(pytest.fail, sys.__stderr__, idle_limits=QUICK) as host:
        await versions.ask(host, old)
        await versions.ask(host, new)
        await eventually(lambda: not any(map(is_running, versions.started("v1"))))
        assert list(map(is_running, versions.started("v2"))) == [True, True]


async def test_what_nothing_uses_ends_and_starts_again_when_needed(versions):
    release = versions.release("v1", "working tree")
    async with Host(pytest.fail, sys.__stderr__, idle_limits=IdleLimits(0.05, 0.05)) as host:
        await versions.ask(host, release)
        await eventually(lambda: not any(map(is_running, versions.started("v1"))))
        assert await versions.ask(host, release) == ("v1", "v1")


def test_the_live_rows_and_their_files_give_the_same_resources(workspace):
    deploy(workspace, tool("find"), agent("desk", tools=["find"]), functions=["find"])
    files = from_files(workspace)
    with Database(locate(workspace.url, None)) as database:
        live = live_release(database)
        digests = live.specs[Address("function", "find")].files.values()
        assert live.read_contents(digests) == files.read_contents(digests) != {}

    assert live.specs == files.specs
    assert (live.label, files.label) == ("revision 1", "working tree")
    assert live.name_of(Agent, workspace.ids()["agent.desk"]) == "desk"
    for release, code in ((live, "not-deployed"), (files, "not-defined")):
        with pytest.raises(WowbitsError, match='Did you mean "find"') as raised:
            release.get(Tool, "fnd")
        assert raised.value.code == code
