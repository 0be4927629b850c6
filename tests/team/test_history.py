"""Revisions, the way back to one, and dropping the old ones."""

from tests.support.documents import agent, code, mcp, project, skill
from tests.support.terminal import Typing
from tests.support.workspace import codes
from tests.team.shop import define, edit_by_hand, revisions


def roll_back(workspace, number, *arguments, **options):
    return workspace.ok("rollback", number, "--auto-approve", *arguments, **options)


def test_history_lists_time_actor_commit_and_counts(shop, monkeypatch):
    monkeypatch.setenv("GITHUB_ACTOR", "deploy-bot")
    define(shop, "new", greeter=None)
    commit = shop.commit()
    shop.apply()
    shop.apply()
    first, second = revisions(shop)
    assert (first["revision"], first["commit"], first["summary"]["create"]) == (1, None, 6)
    assert (second["actor"], second["commit"]) == ("deploy-bot", commit)
    assert first["time"] <= second["time"]
    line = shop.ok("history").out.splitlines()[2]
    assert f"UTC  deploy-bot  {commit[:10]}  Change   0 created, 1 updated, 1 deleted" in line
    assert "There is no revision 3. The database holds revisions 1 to 2" in shop.fails("history", 3)


def test_revisions_count_from_one_in_each_project(shop, tmp_path):
    other = shop.beside("other")
    other.define(project("other"), agent("theirs"))
    assert other.apply()["revision"] == 1
    assert "several projects (other, shop)" in shop.fails("history", cwd=tmp_path)


def test_a_rollback_restores_code_and_ids_as_a_new_revision_with_no_checkout(shop, tmp_path):
    specs, ids = shop.specs(), shop.ids()
    define(shop, "second", greeter=None, extra=agent("extra"))
    shop.apply()
    renamed = {"name": "answer", "renamed_from": "reply"}
    define(shop, "third", reply=renamed, desk={"skills": ["answer"]})
    shop.apply()
    third = shop.specs(), shop.ids()
    roll_back(shop, 1, "--project", "shop", cwd=tmp_path)
    assert (shop.specs(), shop.ids()) == (specs, ids)
    assert shop.sql("SELECT code FROM python_functions") == [(code("look"),)]
    assert [revision["restores"] for revision in revisions(shop)] == [None, None, None, 1]
    roll_back(shop, 3)
    assert (shop.specs(), shop.ids()) == third


def test_a_rollback_asks_as_apply_does(shop):
    define(shop, "second")
    shop.apply()
    assert shop.refusals("rollback", 1) == ["not-approved"]
    assert "Applied revision 3" in shop.ok("rollback", 1, stdin=Typing("yes")).out


def test_a_row_adopted_since_is_put_back_as_found_and_released(shop):
    loose = shop.beside("loose")
    loose.define(skill("found", description="As found"))
    loose.apply()
    found = shop.specs()["skill.found"], shop.ids()["skill.found"]
    define(shop, found=skill("found", description="Ours now"))
    assert shop.apply()["summary"]["adopt"] == 1
    roll_back(shop, 1)
    assert (shop.specs()["skill.found"], shop.ids()["skill.found"]) == found
    assert shop.actions() == {"skill.found": "adopt"}


def test_a_rollback_leaves_apm_as_it_is(shop):
    define(shop, look={"description": "New"})
    shop.apply("--use-apm")
    roll_back(shop, 1)
    tool = shop.specs()["tool.look"]
    assert (tool["description"], tool["apm"]) == ("look tool", True)


def test_a_rollback_shows_the_hand_edits_that_it_overwrites(shop):
    edit_by_hand(shop, "skills", "reply", description="By hand")
    assert "edits by hand in 1 resource: skill.reply" in roll_back(shop, 1).out


def test_gc_drops_old_revisions_and_only_the_contents_that_nothing_needs(shop):
    other = shop.beside("other")
    other.define(project("other"), functions=["theirs"])
    other.apply()
    for result in ("second", "third", "fourth"):
        define(shop, result)
        shop.apply()
    assert shop.ok("gc", "--keep", 2).out.startswith("Dropped 2 revisions and 2 files ")
    assert [revision["revision"] for revision in revisions(shop)] == [3, 4]
    assert "'third'" in shop.ok("history", 4).out
    assert shop.refusals("rollback", 2, "--auto-approve") == ["unknown-revision"]
    roll_back(shop, 3)
    assert (code("look", "third"),) in shop.sql("SELECT code FROM python_functions")
    assert len(revisions(other)) == 1


def test_gc_leaves_no_trace_of_a_secret_that_has_left_the_files(shop):
    secret = "hunter2-hunter2"
    for key in (secret, "${env:KEY}"):
        server = mcp("crm", url=f"http://crm/{key}/sse", config={"headers": {"X-Key": key}})
        define(shop, key, crm=server, old=skill("old", description=key) if key == secret else None)
        shop.apply()
    assert secret in str(shop.dump())
    shop.ok("gc", "--keep", 1)
    assert secret not in str(shop.dump())
    assert "config.headers.X-Key" in shop.ok("history", 3).out


def test_gc_asks_at_a_terminal_and_keeps_a_rollback_that_holds(shop):
    for result in ("good", "bad"):
        define(shop, result)
        shop.apply()
    roll_back(shop, 2)
    define(shop, "bad", greeter={"description": "New"})
    shop.apply("--target", "agent.greeter")
    assert shop.refusals("gc", "--keep", 1, stdin=Typing("no")) == ["not-approved"]
    assert codes(shop.ok("gc", "--keep", 1, stdin=Typing("yes")).err) == ["kept-for-rollback"]
    assert [revision["revision"] for revision in revisions(shop)] == [2, 3, 4, 5]
    assert shop.refusals("apply", "--auto-approve") == ["undoes-rollback"]


def test_a_revision_holds_its_changes_and_not_the_project(shop):
    define(shop, greeter={"instructions": "Say hello."})
    shop.apply()
    ((entries,),) = shop.sql("SELECT entries FROM reconciler_revisions WHERE number = 2")
    assert "greeter" in entries
    assert "orders" not in entries


class TestRowsOfOthers:
    def test_a_row_that_was_adopted_and_let_go_again_is_left_alone(self, shop):
        other = shop.beside("other")
        other.define(skill("found"))
        other.apply()
        define(shop, found=skill("found", description="Ours"))
        shop.apply()
        define(shop, "bad", header={"forget": ["skill.found"]})
        shop.apply()
        edit_by_hand(shop, "skills", "found", description="Theirs")
        assert "skill.found" not in roll_back(shop, 1).out
        other.define(project("other"), skill("found"))
        other.apply()
        assert "No changes" in roll_back(shop, 1).out
        assert "Have that project `forget` it" in shop.fails("rollback", 2, "--auto-approve")

    def test_a_name_that_another_has_taken_is_an_error_in_the_plan(self, shop):
        define(shop, greeter={"name": "host", "renamed_from": "greeter"})
        shop.apply()
        other = shop.beside("other")
        other.define(project("other"), agent("greeter"))
        other.apply()
        assert 'a row of the project "other" has it now' in shop.fails("rollback", 1)

    def test_a_link_follows_its_row_through_the_owner_s_rename(self, shop):
        other = shop.beside("other")
        for skills in (["reply"], []):
            other.define(project("other", external=["skill.reply"]), agent("theirs", skills=skills))
            other.apply()
        renamed = {"name": "answer", "renamed_from": "reply"}
        define(shop, reply=renamed, desk={"skills": ["answer"]}, unrelated=skill("reply"))
        shop.apply()
        roll_back(other, 1)
        assert shop.specs()["agent.theirs"]["skills"] == ["answer"]
