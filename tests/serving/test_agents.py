"""Which agents a server offers, and under which names."""

import json

import pytest

from reconciler.model.errors import WowbitsError
from tests.runtime.servers import deploy
from tests.support.documents import agent, tool


def apps(server):
    return server.request("GET", "/list-apps").json()


def named(name, **keys):
    return agent(name, instructions=f"I am {keys.get('renamed_from', name)}.", **keys)


def answers_at(server, model, app):
    server.say("Hi", appName=app)
    return model.requests[-1].system


def test_a_server_of_all_agents_follows_creates_renames_and_deletes(shop, model, serve):
    model.script("", "Noted.")
    deploy(shop, named("desk"), named("old", status="INACTIVE"))
    server = serve(shop, None)
    assert apps(server) == ["desk"] and server.post("Hi", appName="till").status_code == 404
    server.say("Hi", appName="desk")

    deploy(shop, named("the counter", renamed_from="desk"), named("till"))
    assert apps(server) == ["the_counter", "till"]
    assert server.request("GET", "/apps/till/app-info").json()["rootAgentName"] == "till"
    for app in ("desk", "the counter", "the_counter"):
        assert "I am desk." in answers_at(server, model, app)
    assert len(model.requests[-1].dialogue) == 7

    deploy(shop, named("the counter"), named("desk"))
    answers_at(server, model, "desk")
    assert len(model.requests[-1].dialogue) == 1  # a new agent has the name now
    assert "has been deleted" in server.post("Hi", appName="till").json()["detail"]


def test_agents_whose_names_adk_would_spell_alike_stay_apart(shop, model, serve):
    model.script("", "Noted.")
    deploy(shop, named("a-b"), named("a_b"), named("客服"), named("销售"))
    server = serve(shop, None)

    assert apps(server) == ["a-b", "a_b", "客服", "销售"]
    for app in apps(server):
        assert f"I am {app}." in answers_at(server, model, app)
        assert len(model.requests[-1].dialogue) == 1


def test_a_broken_agent_stops_no_other(workspace, model, listen):
    model.script("", "Noted.")
    broken = agent("broken", config={"model_config": {"api_key": "${env:NOT_SET}"}})
    deploy(workspace, broken, agent("desk"), agent("edited"), agent("other"))
    workspace.sql("UPDATE agents SET default_model_config = '[1]' WHERE name = 'edited'")

    for names in ((), ("broken", "desk", "edited")):
        server = listen(workspace, *names)
        assert server.ask("desk").choices[0].message.content == "Noted."
        assert server.http.get("/ready").status_code == 200
        for name in ("broken", "edited"):
            with pytest.raises(Exception, match=f"503.*agent.{name}"):
                server.ask(name)
    assert [entry.event for entry in server.log[:3]] == ["warning", "warning", "message"]
    with pytest.raises(Exception, match="404"):
        server.ask("other")
    with pytest.raises(WowbitsError, match='No agent "dsk"'):
        listen(workspace, "desk", "dsk")


def test_a_database_without_agents_is_refused_and_not_created(shop):
    assert shop.refusals("serve", "--port", "0") == ["no-agents"]
    assert shop.dump() == {}


def test_prepare_builds_every_tool_and_names_those_that_fail(shop):
    shop.write("functions/bad.py", "raise KeyError('at import')\ndef bad(): pass\n")
    deploy(
        shop, tool("bad"), tool("find"), agent("desk", tools=["bad", "find"]), functions=["find"]
    )

    result = shop.run("prepare")

    assert (result.code, result.out) == (1, "1 tool ready, 1 failed.\n")
    assert "tool.bad cannot be used" in result.err and "at import" in result.err


def test_half_a_surrogate_pair_is_refused_before_anything_is_stored(shop, serve):
    deploy(shop, agent("desk"))
    server, as_json = serve(shop), {"Content-Type": "application/json"}
    event = {"author": "user", "content": {"parts": [{"text": "\ud83d"}]}}

    for body in ({"state": {"a": ["\ud83d"]}}, {"events": [event]}):
        assert server.sessions("POST", content=json.dumps(body), headers=as_json).status_code == 400
    assert server.sessions().json() == []
    whole = json.dumps({"state": {"a": "🦉"}})
    assert server.sessions("POST", content=whole, headers=as_json).json()["state"] == {"a": "🦉"}


def test_a_name_that_an_edit_by_hand_passes_on_leads_to_its_new_agent(shop, model, serve):
    model.script("", "Noted.")
    deploy(shop, named("desk"), named("till"))
    server = serve(shop, None)
    answers_at(server, model, "desk")

    shop.sql("UPDATE agents SET name = 'desk2' WHERE name = 'desk'")
    assert "I am desk." in answers_at(server, model, "desk")
    shop.sql("UPDATE agents SET name = 'desk' WHERE name = 'till'")
    assert "I am till." in answers_at(server, model, "desk")
    for path in ("/apps/nobody/users/u1/sessions", "/apps/nobody/users/u1/sessions/s1"):
        assert server.request("POST", path).status_code == 404
