"""One agent's release says what the whole database says, and costs the same however large it is."""

import random
from contextlib import suppress

import pytest
from sqlalchemy.exc import IntegrityError

from reconciler.model.address import Address
from reconciler.model.errors import WowbitsError
from reconciler.model.graph import reachable, uses
from reconciler.model.kinds import Agent, Connector
from reconciler.runtime.functions.weni import settings_for_tool
from reconciler.store.agent_reader import AgentReader
from reconciler.store.releases import live_release
from tests.runs.support import database_at, deployed
from tests.support import postgres, weni
from tests.support.documents import agent, connector, mcp, mcp_tool, project, skill, tool
from tests.support.relay import relay_to
from tests.team.test_concurrency import pgbouncer

TOOLS = ["t0", "t1", "web", "courier.track"]
SKILLS = ["s0", "s1", "s2", "s3"]
HAND_EDITS = [
    "UPDATE agents SET instructions = :text, description = :text WHERE id = {agents}",
    "UPDATE agents SET name = :text WHERE id = {agents}",
    "UPDATE agents SET status = 'INACTIVE' WHERE id = {agents}",
    "DELETE FROM agents WHERE id = {agents}",
    "UPDATE skills SET temperature = temperature + 1e-12 WHERE id = {skills}",
    "DELETE FROM skills WHERE id = {skills}",
    "UPDATE python_functions SET code = :text WHERE id = {python_functions}",
    "UPDATE python_functions SET name = :text WHERE id = {python_functions}",
    "UPDATE tools SET python_function_id = {python_functions} WHERE name = 't0'",
    "UPDATE mcp_configs SET url = :text",
    "UPDATE connectors SET provider = :text",
    "INSERT INTO agent_skills VALUES ({agents}, {skills})",
    "INSERT INTO skill_skills SELECT id, id, {skills} FROM skills WHERE name = 's3'",
    "DELETE FROM skill_tools WHERE skill_id = {skills}",
    "UPDATE sequential_agent_exec_order SET sequence_num = -sequence_num",
]


def apply_something(workspace, draw):
    def some(names):
        return draw.sample(names, draw.randint(0, min(2, len(names))))

    def links(skills):
        if (below := some(skills)) and draw.random() < 0.4:
            return {"skills": below, "config": {"exec_mode": "sequential"}}
        return {"skills": below, "tools": some(TOOLS)}

    workspace.define(
        project(),
        *(mcp("site"), connector("crm", host="crm"), mcp_tool("web", "site")),
        *(tool(name, timeout=draw.randint(1, 9)) for name in TOOLS[:2]),
        *(skill(name, **links(SKILLS[n + 1 :])) for n, name in enumerate(SKILLS)),
        *(agent(n, routing={"keywords": [f"{n}{draw.random()}"]}, **links(SKILLS)) for n in "abc"),
        functions=TOOLS[:2],
    )
    for name in ("courier", "rival", "third"):
        key = "api_key" if name == "courier" else draw.choice(["API_KEY", "other"])
        credentials = {key: {"label": "Key", "placeholder": "key"}}
        weni.write(workspace, name, name, credentials=credentials)
    workspace.apply("--allow-mass-delete", "--undo-rollback")


def edit_by_hand(workspace, draw, edit):
    picks = {
        table: f"(SELECT id FROM {table} ORDER BY name LIMIT 1 OFFSET {draw.randrange(3)})"
        for table in ("agents", "skills", "python_functions")
    }
    with suppress(IntegrityError):
        workspace.sql(edit.format(**picks), text=f"it's 100%: {draw.random()}")


def assert_as_whole(reader, whole):
    def heading(spec):
        return spec.description, spec.status, spec.routing, spec.weni

    listed = reader.listing().all(Agent)
    assert {n: heading(s) for n, s in listed.items()} == {
        n: heading(s) for n, s in whole.all(Agent).items()
    }
    for name in listed:
        part = reader.named(name)
        reached = reachable([Address("agent", name)], uses(whole.specs)) & whole.specs.keys()
        assert reached <= part.specs.keys()
        for address, spec in part.specs.items():
            assert spec == whole.specs[address]
            assert part.ids[address] == whole.ids[address]
            assert part.revisions.get(address) == whole.revisions.get(address)
            assert (address in part.never_applied) == (address in whole.never_applied)
        assert (part.label, part.all(Connector)) == (whole.label, whole.all(Connector))
        for used in (address.name for address in reached if address.kind == "tool"):
            assert settings_for_tool(part, used) == settings_for_tool(whole, used)


def test_it_equals_the_whole_read_after_every_apply_rollback_and_hand_edit(workspace):
    draw = random.Random(workspace.is_postgres)
    with database_at(workspace.url) as database:
        reader = AgentReader(database)
        edits = draw.sample(HAND_EDITS, len(HAND_EDITS))
        for step in ["apply", "apply", "rollback", *edits[:7], "apply", *edits[7:]]:
            if step == "apply":
                apply_something(workspace, draw)
            elif step == "rollback":
                workspace.ok("rollback", "--auto-approve")
            else:
                edit_by_hand(workspace, draw, step)
            assert_as_whole(reader, live_release(database))


def test_an_agent_is_followed_through_a_rename_until_it_is_deleted(ws):
    desk = deployed(ws)
    with database_at(ws.url) as database:
        reader = AgentReader(database)
        assert reader.named("desk") is reader.named("desk")
        assert reader.with_id(desk).name_of(Agent, desk) == "desk"
        ws.define(project(), agent("desks", renamed_from="desk"))
        ws.apply()
        assert reader.with_id(desk).name_of(Agent, desk) == "desks"
        with pytest.raises(WowbitsError, match='Did you mean "desks"'):
            reader.named("desk")
        ws.apply("--destroy")
        assert reader.with_id(desk) is None


def test_the_first_apply_to_wowbits_own_tables_is_seen(workspace):
    deployed(workspace)
    for table in workspace.dump():
        if table.startswith("reconciler_"):
            workspace.sql(f"DROP TABLE {table}")
    with database_at(workspace.url) as database:
        reader = AgentReader(database)
        assert reader.named("desk").label == reader.listing().label == "no revision"
        workspace.apply()
        assert reader.named("desk").label == reader.listing().label == "revision 1"


def test_other_agents_add_no_bytes_and_no_round_trips(postgres_workspace):
    deployed(shop := postgres_workspace)

    def costs():
        with relay_to(shop.url) as relay, database_at(relay.url) as database:
            reader = AgentReader(database)
            reader.named("desk")
            first, trips = relay.bytes, relay.round_trips
            reader.named("desk")
            return first, relay.bytes - first, relay.round_trips - trips

    alone = costs()
    shop.define(*(agent(f"other{n}") for n in range(50)), file="more.yaml")
    shop.apply()
    assert costs() == alone
    assert alone[2] == 2  # the pool's ping, and the statement


def test_a_role_that_only_reads_follows_edits_through_pgbouncer(postgres_workspace):
    deployed(shop := postgres_workspace)
    with postgres.scratch_role(shop.url) as (role, url):
        postgres.administer(shop.url, shop.ok("grants", "plan", "--role", role).out)
        with pgbouncer(url) as pooled, database_at(pooled) as database:
            reader = AgentReader(database)
            assert reader.named("desk") is reader.named("desk")
            shop.sql("UPDATE agents SET instructions = 'Edited'")
            assert reader.named("desk").get(Agent, "desk").instructions == "Edited"
