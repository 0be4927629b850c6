"""Renaming, forgetting, protecting, targeting and destroying."""

from uuid import uuid4

import pytest

from tests.support.documents import agent, code, project, skill
from tests.support.workspace import change_of
from tests.team.shop import define, revisions


def test_a_rename_keeps_the_id_and_the_links_and_then_does_nothing(shop):
    ids = shop.ids()
    renamed = {"name": "lookup", "renamed_from": "orders"}
    define(shop, orders=renamed, desk={"skills": ["lookup", "reply"]})
    (change,) = shop.apply()["changes"]
    assert (change["address"], change["action"]) == ("skill.lookup", "rename")
    assert (change["previous"], change["affects"]) == ("skill.orders", ["agent.desk"])
    assert shop.ids()["skill.lookup"] == ids["skill.orders"]
    assert shop.specs()["skill.lookup"]["tools"] == ["look"]
    assert shop.actions() == {}


def test_a_function_can_be_renamed(shop):
    ids = shop.ids()
    moved = {"kind": "function", "name": "find", "renamed_from": "look"}
    define(shop, look={"python_function_name": "find"}, find=moved)
    (shop.root / "functions/look.py").unlink()
    shop.write("functions/find.py", code("find"))
    assert shop.apply()["summary"]["rename"] == 1
    assert shop.ids()["function.find"] == ids["function.look"]


def test_a_delete_and_an_equal_create_suggest_a_rename(shop):
    define(shop, greeter={"name": "host"})
    assert "add `renamed_from: greeter`" in change_of(shop.plan(), "agent.host")["note"]


def test_a_project_can_be_renamed_with_its_history(shop):
    define(shop, header={"name": "store"})
    assert 'belongs to the project "shop"' in shop.fails("plan")
    define(shop, header={"name": "store", "renamed_from": "shop"})
    assert shop.actions() == {"project.store": "rename"}
    shop.apply()
    assert len(revisions(shop, "--project", "store")) == 2
    assert shop.actions() == {}


def test_a_forgotten_row_stays_and_is_free_to_adopt(shop):
    ids = shop.ids()
    define(shop, greeter=None, header={"forget": ["agent.greeter"]})
    assert shop.actions() == {"agent.greeter": "forget"}
    shop.apply()
    define(shop, greeter=None)
    assert shop.actions() == {}
    other = shop.beside("other")
    other.define(project("other"), agent("greeter"))
    assert other.apply()["summary"]["adopt"] == 1
    assert shop.ids() == ids


def test_neither_a_slip_nor_a_rename_by_hand_turns_a_forget_into_a_delete(shop):
    define(shop, greeter=None, header={"forget": ["agent.greter"]})
    assert 'Did you mean "greeter"' in shop.fails("plan")
    define(shop, greeter=None, header={"forget": ["agent.greeter"]})
    shop.sql("UPDATE agents SET name = 'host' WHERE name = 'greeter'")
    assert shop.actions() == {"agent.host": "forget"}


def test_protection_outlives_the_file_and_lifting_it_takes_an_apply(shop):
    define(shop, greeter={"protect": True})
    shop.apply()
    define(shop, "new", greeter=None)
    before = shop.dump()
    for command in (["plan"], ["apply", "--auto-approve"]):
        result = shop.run(*command)
        assert result.code == 1
        assert "~ function.look" in result.out
        assert "It is protected" in result.out.partition("- agent.greeter")[2]
    assert "blocked at agent.greeter" in shop.fails("apply", "--auto-approve", "--destroy")
    assert shop.dump() == before
    define(shop)
    shop.apply()
    define(shop, greeter=None)
    assert shop.apply()["summary"]["delete"] == 1


def start_chat(shop, address):
    ids = {"user": uuid4().hex, "chat": uuid4().hex, "agent": shop.ids()[address]}
    shop.sql(
        "INSERT INTO users (id, first_name, last_name, email) VALUES (:user, '', '', '')", **ids
    )
    shop.sql(
        "INSERT INTO chat_sessions (id, agent_id, user_id) VALUES (:chat, :agent, :user)", **ids
    )
    return ids


def test_an_agent_with_chat_history_is_not_deleted(shop):
    start_chat(shop, "agent.greeter")
    define(shop, greeter=None)
    before = shop.dump()
    result = shop.run("apply", "--auto-approve")
    assert result.code == 1
    assert "Chat history refers to it. Keep it with `status: INACTIVE`" in result.out
    assert shop.dump() == before


@pytest.mark.parametrize("kind", ["agent", "skill", "tool"])
def test_what_a_chat_message_refers_to_is_not_deleted(shop, kind):
    define(
        shop, extra={"kind": kind, "name": "extra"} | ({"type": "API"} if kind == "tool" else {})
    )
    shop.apply()
    ids = start_chat(shop, "agent.desk") | {"row": shop.ids()[f"{kind}.extra"]}
    shop.sql(
        f"INSERT INTO chat_messages (id, session_id, {kind}_id, content) "
        "VALUES (:chat, :chat, :row, 'Hi')",
        **ids,
    )
    define(shop)
    assert f"blocked at {kind}.extra" in shop.fails("plan")


def test_a_target_brings_what_it_needs_and_deletes_nothing(shop):
    changed = {"description": "New"}
    define(shop, "new", orders=changed, reply=changed, greeter=None)
    plan = shop.apply("--target", "skill.orders")
    assert [change["address"] for change in plan["changes"]] == ["function.look", "skill.orders"]
    assert shop.actions() == {"skill.reply": "update", "agent.greeter": "delete"}
    assert 'Did you mean "skill.orders"' in shop.fails("plan", "--target", "skill.order")


def test_destroy_deletes_the_project_alone_and_can_be_rolled_back(shop):
    other = shop.beside("other")
    other.define(project("other"), agent("theirs"))
    other.apply()
    ids = shop.ids()
    assert shop.apply("--destroy")["summary"]["delete"] == 6
    assert list(shop.specs()) == ["agent.theirs"]
    shop.ok("rollback", 1, "--auto-approve")
    assert shop.ids() == ids


def test_a_restore_that_replaces_most_rows_is_not_taken_for_a_mass_delete(workspace):
    def skills(prompt, count):
        return (skill(f"s{number}", instructions=prompt) for number in range(count))

    workspace.define(project(), *skills("Good.", 11))
    workspace.apply()
    workspace.define(project(), *skills("Bad.", 3))
    assert workspace.refusals("apply", "--auto-approve") == ["mass-delete"]
    workspace.apply("--allow-mass-delete")
    assert "8 created, 3 updated" in workspace.ok("rollback", 1, "--auto-approve").out


class TestEnvironments:
    @pytest.fixture
    def staged(self, workspace):
        prod = {"agent.greeter": {"config": {"model": "large"}, "guardrails": ["Be formal."]}}
        plain = {"config": {"model": "small", "temperature": 0.5}, "guardrails": ["Be brief."]}
        header = {"environments": {"prod": prod, "staging": {}}}
        define(workspace, header=header, greeter=plain)
        workspace.apply("--env", "prod")
        return workspace

    def test_mappings_merge_and_the_rest_is_replaced(self, staged):
        greeter = staged.specs()["agent.greeter"]
        assert (greeter["config"]["model"], greeter["config"]["temperature"]) == ("large", 0.5)
        assert greeter["guardrails"] == ["Be formal."]

    def test_forgetting_the_flag_keeps_the_overrides(self, staged):
        assert staged.actions() == staged.actions("agents.yaml") == {}
        assert staged.plan()["environment"] == "prod"
        assert "No changes" in staged.ok("project", "push", "agents.yaml").out

    def test_another_environment_is_refused(self, staged):
        assert 'holds the project\'s "prod" environment' in staged.fails("plan", "--env=staging")
        assert 'Did you mean "prod"' in staged.fails("plan", "--env", "prd")

    def test_an_environment_that_leaves_the_files_is_an_error(self, staged):
        define(staged)
        assert 'no environment "prod"' in staged.fails("apply", "--auto-approve")
