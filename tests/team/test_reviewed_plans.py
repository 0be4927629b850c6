"""An apply does what somebody saw, in a saved plan or at the prompt, or it does nothing."""

import json
import shutil

import pytest

from tests.support import postgres
from tests.support.documents import agent, code, project, skill
from tests.support.terminal import Typing
from tests.team.shop import define, edit_by_hand, revisions


@pytest.fixture
def saved(shop, tmp_path):
    define(shop, "new", orders={"instructions": "Look twice."})
    shop.ok("plan", "--out", tmp_path / "shop.plan")
    return tmp_path / "shop.plan"


def test_a_saved_plan_needs_no_working_tree(shop, saved, tmp_path):
    shown = shop.plan()
    assert saved.stat().st_mode & 0o777 == 0o600
    shutil.rmtree(shop.root)
    applied = shop.ok("apply", "--plan", saved, "--format", "json", cwd=tmp_path).json
    assert (applied["digest"], applied["changes"]) == (shown["digest"], shown["changes"])
    assert shop.sql("SELECT code FROM python_functions") == [(code("look", "new"),)]


@pytest.mark.parametrize("content", ["kind: project\nname: shop\n", "kind: [broken"])
def test_a_saved_plan_pays_no_heed_to_later_edits(shop, saved, content):
    shop.write("agents.yaml", content)
    shop.ok("apply", "--plan", saved)
    assert shop.specs()["skill.orders"]["instructions"] == "Look twice."
    assert len(shop.specs()) == 6


@pytest.mark.parametrize(
    ("table", "name", "address"),
    [
        ("skills", "orders", "skill.orders"),  # which the plan changes
        ("tools", "look", "tool.look"),  # which a change relies on
        ("agents", "greeter", "agent.greeter"),  # which the plan showed as matching
    ],
)
def test_a_changed_row_makes_it_stale_and_is_named(shop, saved, table, name, address):
    edit_by_hand(shop, table, name, description="By hand")
    before = shop.dump()
    assert f"changed since it was made, at {address}." in shop.fails("apply", "--plan", saved)
    assert shop.dump() == before


def test_an_earlier_plan_cannot_follow_a_later_apply(shop, saved):
    define(shop, orders={"instructions": "Look three times."})
    shop.apply()
    assert "skill.orders" in shop.fails("apply", "--plan", saved)


def test_a_saved_plan_is_carried_out_once(shop, saved):
    shop.ok("apply", "--plan", saved)
    assert shop.refusals("apply", "--plan", saved) == ["stale-plan"]
    assert len(revisions(shop)) == 2


def test_another_project_s_apply_does_not_make_it_stale(shop, saved):
    other = shop.beside("other")
    other.define(project("other"), agent("theirs"))
    other.apply()
    shop.ok("apply", "--plan", saved)
    assert shop.actions() == other.actions() == {}


def test_an_agent_that_the_plan_did_not_name_as_affected_makes_it_stale(shop, saved):
    other = shop.beside("other")
    other.define(project("other", external=["skill.orders"]), agent("theirs", skills=["orders"]))
    other.apply()
    assert "skill.orders" in shop.fails("apply", "--plan", saved)


def test_it_is_refused_for_another_project_or_environment(shop, saved):
    other = shop.beside("other")
    other.define(project("other"))
    assert 'another project, "shop"' in other.fails("apply", "--plan", saved)
    assert shop.refusals("apply", "--plan", saved, "--env", "prod") == ["wrong-target"]
    assert len(revisions(shop)) == 1


def test_it_is_refused_for_another_database_even_an_equal_one(workspace, postgres_server):
    define(workspace)
    workspace.ok("plan", "--out", "shop.plan")
    with postgres.scratch_database(postgres_server) as empty:
        for url in (empty, "sqlite:///other.db"):
            assert workspace.refusals("apply", "--plan=shop.plan", "--db", url) == ["wrong-target"]


@pytest.mark.parametrize(
    ("damage", "error"),
    [
        (lambda text: text[: len(text) // 2], "is damaged"),
        (lambda text: text.replace("Look twice", "Look never"), "is damaged"),
        (lambda text: "[]", "is damaged"),
        (lambda text: json.dumps(json.loads(text) | {"format_version": 99}), "a newer wowbits"),
    ],
)
def test_a_damaged_plan_is_refused(ws, damage, error):
    define(ws, orders={"instructions": "Look twice."})
    ws.ok("plan", "--out", "shop.plan")
    ws.write("shop.plan", damage((ws.root / "shop.plan").read_text()))
    assert error in ws.fails("apply", "--plan", "shop.plan")
    assert ws.dump() == {}


def test_only_yes_approves(shop):
    define(shop, reply={"description": "New"})
    assert shop.refusals("apply") == ["not-approved"]
    assert shop.refusals("apply", stdin=Typing("y")) == ["not-approved"]
    assert shop.actions() == {"skill.reply": "update"}
    assert "Applied revision 2" in shop.ok("apply", stdin=Typing("yes")).out


def test_a_row_that_changes_before_the_yes_stops_the_apply(shop):
    define(shop, reply={"description": "New"})
    typing = Typing("yes", lambda: edit_by_hand(shop, "skills", "reply", instructions="By hand"))
    assert "at skill.reply." in shop.fails("apply", stdin=typing)
    assert shop.specs()["skill.reply"]["instructions"] == "By hand"


def test_no_lock_is_held_and_no_file_is_read_again_while_a_person_thinks(shop):
    def meanwhile():
        other = shop.beside("other")
        other.define(project("other"), skill("theirs"))
        other.apply("--lock-timeout", 0)
        define(shop, "never shown")

    define(shop, "shown")
    shop.ok("apply", stdin=Typing("yes", meanwhile))
    assert shop.sql("SELECT code FROM python_functions") == [(code("look", "shown"),)]


def test_a_plan_that_fails_leaves_no_earlier_one_behind(shop, saved):
    shop.write("agents.yaml", "kind: [broken")
    shop.fails("plan", "--out", saved)
    assert not saved.exists()


def test_saving_a_plan_replaces_no_other_kind_of_file(ws):
    define(ws)
    before = (ws.root / "agents.yaml").read_text()
    assert ws.refusals("plan", "--out", "agents.yaml") == ["file-exists"]
    assert (ws.root / "agents.yaml").read_text() == before


def test_a_saved_plan_is_never_uploaded(ws):
    define(ws)
    ws.write("functions/rates/main.py", code("rates"))
    before = ws.plan("--out", "functions/rates/any name")
    assert ws.plan() == before
