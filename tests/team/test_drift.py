"""Telling "changed in Git" from "edited by hand and about to be overwritten"."""

import pytest

from tests.support.workspace import change_of, fields_of
from tests.team.shop import define, edit_by_hand, revisions


def test_each_field_says_where_its_change_comes_from(shop):
    edit_by_hand(shop, "skills", "reply", temperature=0.9, instructions="By hand")
    define(shop, reply={"description": "From Git", "instructions": "Also from Git"})
    change = change_of(shop.plan(), "skill.reply")
    assert change["drifted"]
    assert {
        field["path"]: (field.get("drifted"), field.get("changed_in_git"), field.get("applied"))
        for field in change["fields"]
    } == {
        "description": (None, None, None),
        "instructions": (True, True, "Do your part."),
        "config.temperature": (True, False, 0.2),
    }
    assert "! Overwrites edits by hand in 1 resource: skill.reply" in shop.ok("plan").out


def test_a_change_in_git_alone_is_no_drift(shop):
    define(shop, reply={"description": "From Git"})
    assert not change_of(shop.plan(), "skill.reply")["drifted"]


@pytest.mark.parametrize(
    ("edit", "address", "field"),
    [
        ("DELETE FROM skill_tools", "skill.orders", "tools"),
        (
            "UPDATE sequential_agent_exec_order SET sequence_num = 3 - sequence_num",
            "agent.desk",
            "skills",
        ),
        ("UPDATE python_functions SET code = 'def look(): 1'", "function.look", "files.look.py"),
        ("UPDATE tools SET python_function_id = NULL", "tool.look", "python_function_name"),
        ("UPDATE agents SET status = 'INACTIVE' WHERE name = 'desk'", "agent.desk", "status"),
    ],
)
def test_links_order_and_code_can_drift(shop, edit, address, field):
    wanted = shop.specs()
    shop.sql(edit)
    (change,) = shop.plan()["changes"]
    assert (change["address"], change["drifted"]) == (address, True)
    assert [(found["path"], found["drifted"]) for found in change["fields"]] == [(field, True)]
    shop.apply()
    assert shop.specs() == wanted


def test_a_row_deleted_by_hand_comes_back_with_its_id(shop):
    ids = shop.ids()
    shop.sql("DELETE FROM skills WHERE name = 'reply'")
    plan = shop.apply()
    assert [(c["address"], c["action"], c["drifted"]) for c in plan["changes"]] == [
        ("skill.reply", "create", True),
        ("agent.desk", "update", True),
    ]
    assert shop.ids() == ids
    assert shop.actions() == {}


def test_a_row_renamed_by_hand_gets_its_name_back(shop):
    ids = shop.ids()
    shop.sql("UPDATE skills SET name = 'answer' WHERE name = 'reply'")
    (change,) = shop.apply()["changes"]
    assert (change["action"], change["drifted"]) == ("rename", True)
    assert shop.ids() == ids


def test_a_hand_edit_that_git_takes_over_is_no_change_and_becomes_the_baseline(shop):
    edit_by_hand(shop, "skills", "reply", description="Better")
    define(shop, reply={"description": "Better"})
    assert shop.actions() == {}
    assert "Revision 2 records edits by hand" in shop.ok("apply", "--auto-approve").out
    define(shop, reply={"description": "Best"})
    assert not change_of(shop.plan(), "skill.reply")["drifted"]


def test_history_keeps_the_hand_edits_that_an_apply_overwrote(shop):
    edit_by_hand(shop, "skills", "reply", description="Hotfix")
    edit_by_hand(shop, "python_functions", "look", code="def look():\n    return 'patched'\n")
    shop.apply()
    shop.ok("gc")
    revision = revisions(shop, 2)
    assert fields_of(revision, "skill.reply") == {"description": ("Hotfix", "")}
    assert change_of(revision, "skill.reply")["drifted"]
    assert "return 'patched'" in shop.ok("history", 2).out
