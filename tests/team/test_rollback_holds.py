"""What a rollback took out does not come back unless somebody says so."""

import shutil

import pytest

from tests.support.documents import agent, code
from tests.support.terminal import Typing
from tests.support.workspace import change_of
from tests.team.shop import define, edit_by_hand, revisions

UNATTENDED = ("apply", "--auto-approve")
BAD = {"instructions": "Promise refunds."}
MISTAKES = {
    "agent.greeter": {"greeter": BAD},
    "function.look": {"result": "bad"},
    "agent.extra": {"extra": agent("extra")},
    "agent.desk": {"desk": None},
    "agent.host": {"greeter": {"name": "host", "renamed_from": "greeter"}},
}


@pytest.fixture
def workspace(sqlite_workspace):
    return sqlite_workspace


def held_in(shop):
    return [change["address"] for change in shop.plan()["changes"] if "undoes_rollback" in change]


def roll_back(shop, **mistake):
    """Deploy the mistake as revision 2, and undo it as revision 3."""
    define(shop, **mistake)
    shop.commit("Make a mistake")
    shop.apply()
    shop.ok("rollback", "--auto-approve")


@pytest.mark.parametrize("address", MISTAKES)
def test_a_later_commit_does_not_bring_it_back_unattended(shop, address):
    good = shop.specs()
    roll_back(shop, **MISTAKES[address])
    assert shop.specs() == good
    shop.write("README.md", "Unrelated")
    shop.commit()
    assert change_of(shop.plan(), address)["undoes_rollback"] == 3
    before = shop.dump()
    assert shop.refusals(*UNATTENDED, "--allow-older-commit") == ["undoes-rollback"]
    shop.ok("plan", "--out", "../saved.plan")
    assert shop.refusals("apply", "--plan", "../saved.plan") == ["undoes-rollback"]
    assert shop.dump() == before
    assert shop.apply("--undo-rollback")["revision"] == 4


@pytest.mark.parametrize("attempt", ["by hand", "back by hand", "applied"])
def test_it_holds_though_somebody_tried_a_fix_first(shop, attempt):
    good = shop.specs()["agent.greeter"]["instructions"]
    define(shop, greeter=BAD)
    shop.commit()
    shop.apply()
    if attempt == "applied":
        define(shop, greeter={"instructions": "Tried."})
        shop.apply()
        shop.git("checkout", ".")
    else:
        edit_by_hand(
            shop, "agents", "greeter", instructions="Tried." if attempt == "by hand" else good
        )
    shop.ok("rollback", 1, "--auto-approve")
    assert shop.refusals(*UNATTENDED) == ["undoes-rollback"]


def test_a_rename_or_a_default_elsewhere_is_no_new_value(shop):
    roll_back(shop, greeter={"skills": ["orders", "reply"]}, extra=agent("extra"))
    define(
        shop,
        header={"defaults": {"config": {"temperature": 0.5}}},
        reply={"name": "answer", "renamed_from": "reply"},
        desk={"skills": ["orders", "answer"]},
        greeter={"skills": ["orders", "answer"]},
        extra=agent("extra"),
    )
    assert held_in(shop) == ["agent.extra", "agent.greeter"]


def test_a_person_who_says_yes_may_bring_it_back(shop):
    roll_back(shop, greeter=BAD)
    shop.ok("apply", stdin=Typing("yes"))
    assert shop.specs()["agent.greeter"]["instructions"] == BAD["instructions"]


@pytest.mark.parametrize("mended", [{}, {"instructions": "Be careful."}], ids=["revert", "new"])
def test_a_revert_or_another_value_needs_nothing_and_ends_the_hold(shop, mended):
    roll_back(shop, greeter=BAD)
    define(shop, greeter=mended)
    shop.commit()
    shop.apply()
    define(shop, greeter=BAD)
    shop.commit()
    assert "undoes_rollback" not in change_of(shop.apply(), "agent.greeter")


def test_uncommitted_edits_and_partial_runs_do_not_end_the_hold(shop):
    roll_back(shop, greeter=BAD)
    define(shop, "patched", greeter=BAD)
    shop.apply("--target", "function.look")
    for greeter in ({}, {"instructions": "Tried."}):
        define(shop, greeter=greeter)
        shop.apply()
    shop.git("checkout", ".")
    assert shop.refusals(*UNATTENDED) == ["undoes-rollback"]
    assert shop.refusals("project", "push", "agents.yaml") == ["undoes-rollback"]


def test_every_rollback_holds_until_the_files_are_applied(shop):
    define(shop, greeter=BAD)
    shop.apply()
    define(shop, "bad", greeter=BAD)
    shop.apply()
    shop.ok("rollback", 2, "--auto-approve")
    shop.ok("rollback", 1, "--auto-approve")
    undone = {change["address"]: change["undoes_rollback"] for change in shop.plan()["changes"]}
    assert undone == {"function.look": 4, "agent.greeter": 5}


def try_on_a_branch(shop, **mistake):
    """The mistake is applied and rolled back, and then files that never had it are applied."""
    shop.commit("Start")
    shop.git("switch", "-c", "trial")
    roll_back(shop, **mistake)
    shop.git("switch", "-")
    for text in ("Unrelated", "Unrelated again"):
        shop.write("README.md", text)
        shop.commit()
        assert shop.apply()["changes"] == []


@pytest.mark.parametrize("address", MISTAKES)
def test_files_that_never_had_the_value_have_not_reverted_it(shop, address):
    try_on_a_branch(shop, **MISTAKES[address])
    assert "kept-for-rollback" in shop.ok("gc", "--keep", 1).err
    shop.git("merge", "--squash", "trial")
    shop.commit()
    assert change_of(shop.plan(), address)["undoes_rollback"] == 3
    assert shop.refusals(*UNATTENDED) == ["undoes-rollback"]
    shop.apply("--undo-rollback")
    assert not shop.ok("gc", "--keep", 1).err


def test_a_new_value_ends_the_hold_on_its_own_field_alone(shop):
    try_on_a_branch(shop, result="bad", greeter=BAD)
    define(shop, greeter={"instructions": "Be careful."})
    shop.commit()
    shop.apply()
    define(shop, "bad", greeter=BAD)
    assert held_in(shop) == ["function.look"]


def test_a_revert_ends_its_hold_while_an_earlier_rollback_goes_on_holding(shop):
    try_on_a_branch(shop, greeter=BAD)
    roll_back(shop, result="bad")
    shop.git("revert", "--no-edit", "HEAD")
    shop.apply()
    define(shop, "bad", greeter=BAD)
    assert held_in(shop) == ["agent.greeter"]


def test_without_git_a_revert_of_the_files_ends_the_hold(shop):
    define(shop, greeter=BAD)
    shop.apply()
    shop.ok("rollback", "--auto-approve")
    for greeter in ({}, BAD):
        define(shop, greeter=greeter)
        shop.apply()


def test_gc_can_end_a_hold_to_purge_its_value(shop):
    try_on_a_branch(shop, greeter=BAD)
    assert not shop.ok("gc", "--keep", 1, "--end-holds").err
    assert BAD["instructions"] not in str(shop.dump())


@pytest.mark.parametrize("renaming", [{"renamed_from": "extra"}, {}])
def test_a_resource_that_was_taken_out_is_held_under_any_name(shop, renaming):
    roll_back(shop, extra=agent("extra", **BAD))
    define(shop, extra=agent("other", **BAD, **renaming))
    assert change_of(shop.plan(), "agent.other")["undoes_rollback"] == 3
    define(shop, extra=agent("other", instructions="Be careful.", **renaming))
    shop.apply()


def test_so_is_one_that_is_deleted_and_made_again_under_another_name(shop):
    roll_back(shop, greeter=BAD)
    define(shop, greeter=BAD | {"name": "host"})
    assert change_of(shop.plan(), "agent.host")["undoes_rollback"] == 3
    define(shop, greeter={"name": "host"})
    shop.apply()


def test_so_is_one_whose_name_was_taken_meanwhile(shop):
    roll_back(shop, extra=agent("extra", **BAD))
    define(shop, extra=agent("extra"))
    shop.apply()
    shop.git("checkout", ".")
    assert shop.refusals(*UNATTENDED) == ["undoes-rollback"]


def test_a_project_can_be_renamed_while_a_resource_is_held(shop):
    roll_back(shop, extra=agent("extra"))
    define(shop, header={"name": "store", "renamed_from": "shop"}, extra=agent("extra"))
    assert shop.refusals(*UNATTENDED) == ["undoes-rollback"]


@pytest.mark.parametrize("name", ["look", "fresh"])
def test_code_that_was_taken_out_is_held_wherever_it_lies(shop, name):
    shop.write(f"functions/{name}.py", code(name, "bad"))
    shop.apply()
    shop.ok("rollback", "--auto-approve")
    (shop.root / f"functions/{name}.py").unlink()
    shop.write(f"functions/{name}/main.py", code(name, "bad"))
    assert change_of(shop.plan(), f"function.{name}")["undoes_rollback"] == 3
    shop.write(f"functions/{name}/main.py", code(name))
    shop.write(f"functions/{name}/notes.txt", "Mended")
    shop.apply()


def test_a_second_rollback_does_not_undo_the_first_unattended(shop):
    roll_back(shop, greeter=BAD)
    before, again = shop.dump(), ("rollback", "--auto-approve")
    assert shop.refusals(*again) == ["undoes-rollback"]
    assert "! Undoes the rollback in revision 3" in shop.run(*again).out
    assert shop.dump() == before
    shop.ok(*again, "--undo-rollback")
    assert shop.specs()["agent.greeter"]["instructions"] == BAD["instructions"]


def test_naming_a_revision_is_consent_to_its_values(shop):
    roll_back(shop, greeter=BAD)
    assert "! Undoes the rollback in revision 3" in shop.ok("rollback", 2, "--auto-approve").out
    assert shop.specs()["agent.greeter"]["instructions"] == BAD["instructions"]


def deploy(shop, **changes):
    define(shop, **changes)
    shop.commit()
    return shop.apply()


def undo(shop, *arguments):
    shop.ok("rollback", *arguments, "--auto-approve")


def test_a_revert_needs_nothing_after_a_rollback_was_rolled_back(shop):
    deploy(shop)
    roll_back(shop, greeter=BAD)
    undo(shop, 2)
    shop.apply()
    deploy(shop)


def test_the_old_value_of_the_default_branch_is_no_new_one(shop):
    deploy(shop)
    shop.git("switch", "-c", "trial")
    deploy(shop, greeter={"instructions": "First try."})
    roll_back(shop, greeter=BAD)
    shop.git("switch", "-")
    deploy(shop)
    define(shop, greeter=BAD)
    assert shop.refusals(*UNATTENDED) == ["undoes-rollback"]


@pytest.mark.parametrize("saved", [False, True])
def test_a_side_branch_ends_no_hold_on_what_the_default_branch_has(shop, saved):
    roll_back(shop, greeter=BAD)
    shop.git("switch", "-c", "fix")
    for text in ("Tried.", "Tried again."):
        define(shop, greeter={"instructions": text})
        shop.commit()
        shop.ok("plan", "--out", "../saved.plan")
        shop.ok(*(("apply", "--plan", "../saved.plan") if saved else UNATTENDED))
    undo(shop, 3)
    shop.git("switch", "-")
    shop.commit()
    assert shop.refusals(*UNATTENDED) == ["undoes-rollback"]


def test_a_side_branch_can_revert_its_own_value(shop):
    deploy(shop)
    shop.git("switch", "-c", "develop")
    roll_back(shop, greeter=BAD)
    deploy(shop)
    deploy(shop, greeter=BAD)


@pytest.mark.parametrize("is_applied", [True, False])
def test_a_value_that_was_squashed_into_the_branch_can_be_reverted_there(shop, is_applied):
    deploy(shop)
    shop.git("switch", "-c", "trial")
    deploy(shop, greeter=BAD)
    shop.git("switch", "-")
    shop.git("merge", "--squash", "trial")
    shop.commit("Squashed")
    if is_applied:
        shop.apply()
    undo(shop)
    deploy(shop)
    assert not shop.ok("gc", "--keep", 1).err
    deploy(shop, greeter=BAD)


@pytest.mark.parametrize("how", ["destroyed", "deleted by hand"])
def test_a_value_is_held_in_a_row_that_is_made_again(shop, how):
    roll_back(shop, greeter=BAD)
    if how == "destroyed":
        shop.apply("--destroy")
    else:
        shop.sql("DELETE FROM agents WHERE name = 'greeter'")
    define(shop, greeter=BAD | {"description": "Greets."})
    assert shop.refusals(*UNATTENDED) == ["undoes-rollback"]
    deploy(shop, greeter={"description": "Greets."})


def test_a_model_is_held_in_a_row_that_is_made_again_under_another_name(shop):
    bad = {"config": {"model": "openai/gpt-bad"}}
    roll_back(shop, greeter=bad)
    define(shop, greeter=bad | {"name": "host"})
    assert change_of(shop.plan(), "agent.host")["undoes_rollback"] == 3


@pytest.mark.parametrize("name", ["extra", "other"])
def test_a_resource_with_another_model_is_a_new_value(shop, name):
    roll_back(shop, extra=agent("extra", config={"model": "openai/gpt-bad"}))
    deploy(shop, extra=agent(name, config={"model": "openai/gpt-4.1"}))


def test_a_third_name_is_a_new_value(shop):
    roll_back(shop, greeter={"name": "host"})
    assert shop.refusals(*UNATTENDED) == ["undoes-rollback"]
    deploy(shop, greeter={"name": "welcome"})


def with_model(model):
    return {"extra": agent("extra", config={"model": f"openai/{model}"})}


@pytest.mark.parametrize(
    ("mistake", "fix"),
    [
        ({"greeter": BAD}, {"greeter": {"instructions": "Tried."}}),
        (with_model("bad"), with_model("new")),
    ],
    ids=["field", "resource"],
)
def test_it_is_held_again_when_its_fix_is_rolled_back(shop, mistake, fix):
    roll_back(shop, **mistake)
    deploy(shop, **fix)
    undo(shop)
    shop.git("revert", "--no-edit", "HEAD")
    assert shop.plan()["undoes_rollbacks"] == [3]
    deploy(shop)
    assert not shop.ok("gc", "--keep", 1).err


def test_rolling_back_another_field_renews_no_hold(shop):
    roll_back(shop, greeter=BAD)
    deploy(shop)
    roll_back(shop, result="bad")
    assert "undoes_rollback" not in change_of(deploy(shop, greeter=BAD), "agent.greeter")


def test_a_second_rollback_needs_consent_after_a_revert_too(shop):
    roll_back(shop, greeter=BAD)
    deploy(shop)
    assert shop.refusals("rollback", "--auto-approve") == ["undoes-rollback"]


def test_trying_another_model_on_a_side_branch_is_no_consent_to_the_first(shop):
    roll_back(shop, **with_model("bad"))
    shop.git("switch", "-c", "fix")
    deploy(shop, **with_model("new"))
    shop.git("switch", "-")
    assert shop.plan()["undoes_rollbacks"] == [3]


def test_a_side_branch_that_catches_up_has_changed_nothing_itself(shop):
    deploy(shop)
    shop.git("switch", "-c", "other")
    deploy(shop, result="other")
    shop.git("switch", "main")
    shop.write("README.md", "Unrelated")
    deploy(shop, greeter={"instructions": "Be brief."})
    shop.git("switch", "-c", "trial")
    roll_back(shop, greeter=BAD)
    shop.git("switch", "other")
    shop.git("merge", "--no-edit", "main")
    shop.apply()
    define(shop, "other", greeter=BAD)
    assert shop.refusals(*UNATTENDED) == ["undoes-rollback"]


@pytest.mark.parametrize("saved", [False, True])
@pytest.mark.parametrize("branch", ["main", "fix"])
def test_a_clone_of_one_branch_ends_a_hold_only_if_that_is_the_default(shop, branch, saved):
    roll_back(shop, greeter=BAD)
    shop.git("switch", "-C", branch)
    define(shop, greeter={"instructions": "Tried."})
    shop.commit()
    shop.git("switch", "main")
    job = shop.beside("job")
    job.git("clone", "--depth=1", "--branch", branch, f"file://{shop.root}", ".")
    if saved:
        job.ok("plan", "--out", "../saved.plan")
        shutil.rmtree(job.root)
        shop.beside("next job").ok("apply", "--plan", "../saved.plan")
    else:
        job.apply()
    define(shop, greeter=BAD)
    assert ("undoes_rollbacks" in shop.plan()) == (branch == "fix")


def test_the_only_branch_is_the_default_one_and_applies_may_come_before_commits(shop):
    shop.commit()
    shop.git("branch", "-m", "trunk")
    define(shop, greeter=BAD)
    shop.apply()
    shop.commit()
    undo(shop)
    deploy(shop)
    assert not shop.ok("gc", "--keep", 1).err


def test_history_names_the_commit_and_the_resources(shop):
    assert shop.refusals("rollback", "--auto-approve") == ["unknown-revision"]
    roll_back(shop, result="bad", greeter=BAD)
    second = revisions(shop)[1]
    assert (second["subject"], second["origin"]) == ("Make a mistake", "command")
    assert second["resources"] == ["agent.greeter", "function.look"]
    row = shop.ok("history").out.splitlines()[2]
    assert "Make a mistake" in row
    assert row.endswith("agent.greeter, function.look")
