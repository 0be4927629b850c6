"""Conversations live in the database."""

from concurrent.futures import ThreadPoolExecutor

from tests.runtime.servers import as_a_process, deploy, text_of
from tests.support.documents import agent
from tests.support.postgres import administer, scratch_role

SO_FAR = [("user", "One"), ("assistant", "Noted.")]


def test_a_conversation_continues_on_a_second_process(postgres_workspace, model, serve):
    deploy(postgres_workspace, agent("desk"))
    model.script("", "Noted.")
    first = serve(postgres_workspace)

    first.say("One")
    with as_a_process(postgres_workspace, "--mode", "api") as second:
        second.say("Two")
        assert second.request("GET", "/dev-ui/").status_code == 404
    first.say("Three")

    assert model.requests[1].dialogue == [*SO_FAR, ("user", "Two")]
    assert model.requests[2].dialogue[2:4] == [("user", "Two"), ("assistant", "Noted.")]
    assert second.warnings == []


def test_two_servers_writing_to_one_conversation_lose_nothing(workspace, model, serve):
    deploy(workspace, agent("desk"))
    model.script("", "Noted.")
    servers = [serve(workspace), serve(workspace)]

    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda n: servers[n % 2].say(f"Message {n}"), range(6)))

    texts = map(text_of, servers[0].sessions("GET", "s1").json()["events"])
    assert sorted(filter(None, texts)) == [*(f"Message {n}" for n in range(6)), *["Noted."] * 6]


def test_users_sessions_and_agents_stay_apart(shop, model, serve):
    deploy(shop, agent("desk"), agent("till"))
    model.script("", "Noted.")
    desk = serve(shop)

    desk.say("One")
    desk.say("Two", user="u2")
    desk.say("Three", session="s2")
    serve(shop, "till").say("Four")

    assert [len(request.dialogue) for request in model.requests] == [1, 1, 1, 1]
    assert [session["id"] for session in desk.sessions().json()] == ["s1", "s2"]
    assert desk.post("Five", appName="till").status_code == 404


def test_a_rename_keeps_conversations(workspace, model, serve):
    deploy(workspace, agent("desk"))
    model.script("", "Noted.")
    running = serve(workspace)
    running.say("One")

    deploy(workspace, agent("counter", renamed_from="desk"))
    serve(workspace, "counter").say("Two")
    running.say("Three")

    assert model.requests[1].dialogue == [*SO_FAR, ("user", "Two")]
    assert len(model.requests[2].dialogue) == 5
    assert running.request("GET", "/list-apps").json() == ["counter"]


def test_a_delete_leaves_conversations_and_a_rollback_finds_them(workspace, model, serve):
    deploy(workspace, agent("desk"), agent("till"))
    model.script("", "Noted.")
    server = serve(workspace)
    server.say("One")
    stored = workspace.dump()["reconciler_conversation_events"]

    deploy(workspace, agent("till"))
    assert "agent.desk has been deleted" in server.refusal()
    assert workspace.dump()["reconciler_conversation_events"] == stored

    workspace.ok("rollback", "1", "--auto-approve")
    server.say("Two")
    assert model.requests[-1].dialogue == [*SO_FAR, ("user", "Two")]


def test_tables_of_an_older_adk_are_not_touched(workspace, model, serve):
    old = ("sessions", "events", "app_states", "user_states")
    for table in old:
        workspace.sql(f"CREATE TABLE {table} (app_name text, user_id text, id text)")
        workspace.sql(f"INSERT INTO {table} VALUES ('desk', 'u1', 's1')")
    deploy(workspace, agent("desk"))
    model.script("", "Noted.")
    before = workspace.dump()

    serve(workspace).say("One")

    after = workspace.dump()
    changed = {table for table in after if after[table] != before.get(table)}
    assert changed == {
        "reconciler_conversations",
        "reconciler_conversation_events",
        "reconciler_runs",
    }


def test_any_text_is_stored_as_it_came(workspace, model, serve):
    text = "'); DROP TABLE agents; -- \x00 %s :x 🦉"
    deploy(workspace, agent("desk", config={"output_key": "last"}))
    model.script("", text)
    server = serve(workspace)

    server.say(text, session="it's")
    server.say("Two", session="it's")

    assert model.requests[1].dialogue[:2] == [("user", text), ("assistant", text)]
    assert server.sessions("GET", "it's").json()["state"] == {"last": text}
    assert server.post("Three", session="a\x00").status_code == 400


def test_state_is_shared_as_its_prefix_says_and_fills_the_prompt(workspace, model, serve):
    deploy(workspace, agent("desk", instructions="{app:shop} {user:name} {topic}"))
    model.script("", "Noted.")
    server = serve(workspace)
    state = {"app:shop": "Quire", "user:name": "Zoë", "topic": "maps"}
    server.sessions("POST", json={"sessionId": "s1", "state": state})

    server.say("One")
    server.say("Two", session="s2")
    server.say("Three", user="u2")

    prompts = [request.system for request in model.requests]
    assert prompts == ["Quire Zoë maps", "Quire Zoë {topic}", "Quire {user:name} {topic}"]
    assert server.sessions("POST", json={"sessionId": "s1"}).status_code == 409


def test_deleting_a_session_removes_its_messages(workspace, model, serve):
    deploy(workspace, agent("desk", config={"output_key": "last"}))
    model.script("", "A private answer.")
    server = serve(workspace)
    server.say("A private question")

    server.sessions("DELETE", "s1")

    assert server.sessions("GET", "s1").status_code == 404
    assert "A private" not in str(workspace.dump())


def test_a_server_needs_to_write_only_its_conversations(postgres_workspace, model, serve):
    owner = postgres_workspace
    deploy(owner, agent("desk"))
    model.script("", "Noted.")
    with scratch_role(owner.url) as (role, url):
        administer(
            owner.url,
            f"GRANT SELECT ON ALL TABLES IN SCHEMA public TO {role}",
            "GRANT INSERT, UPDATE, DELETE ON reconciler_conversations, "
            f"reconciler_conversation_events, reconciler_conversation_state TO {role}",
        )
        server = serve(type(owner)(owner.root, url))
        server.say("One")
        server.say("Two")
    assert model.requests[1].dialogue == [*SO_FAR, ("user", "Two")]


def test_a_session_that_another_server_began_anew_is_read_anew(shop, model, serve):
    deploy(shop, agent("desk"))
    model.script("", "Noted.")
    first, second = serve(shop), serve(shop)
    first.say("A private question")
    first.say("And another")

    second.sessions("DELETE", "s1")
    second.say("One")
    first.say("Two")

    assert model.requests[-1].dialogue == [*SO_FAR, ("user", "Two")]
