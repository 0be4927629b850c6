"""A server of today, with the database and the grants of the first release."""

from reconciler.store.agent_reader import AgentReader
from reconciler.store.releases import live_release
from tests.released import fixture
from tests.released.test_released import on_postgres, shop
from tests.runs.support import database_at, log, run
from tests.runs.test_agent_reader import assert_as_whole

__all__ = ["shop"]


@on_postgres
def test_agents_are_read_before_and_after_the_migration_and_the_log_says_why_not(shop, release):
    with release.role(shop, "server") as server, database_at(server.url) as database:
        reader = AgentReader(database)
        assert_as_whole(reader, live_release(database))
        assert reader.named(fixture.AGENT) is reader.named(fixture.AGENT)
        assert "has no table reconciler_runs" in log(server, run("a"))[0]
        shop.ok("apply", "--plan", release.save_plan(shop))
        assert_as_whole(reader, live_release(database))
        assert "lacks INSERT on reconciler_runs" in log(server, run("a"))[0]
