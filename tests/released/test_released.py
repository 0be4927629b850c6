"""Today's code opens the databases and saved plans that each release wrote."""

import json
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import pytest

from tests.released import fixture
from tests.released.fixture import history, state_of
from tests.support.postgres import administer, scratch_role
from tests.support.workspace import Workspace

FOLDERS = sorted(file.parent for file in Path(__file__).parent.glob("*/project.json"))
assert FOLDERS, "The fixtures of the releases are missing."


@cache
def read_json(file):
    return json.loads(file.read_bytes())


class Release:
    """One release's fixtures for one kind of database."""

    def __init__(self, folder, database):
        self.folder, self.database = folder, database
        self.project = read_json(folder / "project.json")
        self.expected = read_json(folder / f"{database}.json")

    def __str__(self):
        return f"{self.folder.name}-{self.database}"

    def text(self, suffix):
        return (self.folder / f"{self.database}.{suffix}").read_text("utf-8")

    def state_with(self, difference):
        return fixture.with_difference(self.expected["state"], difference)

    def save_plan(self, workspace):
        """Put the release's saved plan beside the project, and return the file."""
        database = fixture.database_digest(workspace)
        saved = fixture.repointed(self.text("plan"), database, workspace.root)
        return workspace.write("../reviewed.plan", saved.encode())

    @contextmanager
    def role(self, workspace, purpose):
        """The workspace as seen by a role with only the grants of the release's manual."""
        grants = read_json(self.folder / "roles.json")[purpose]
        with scratch_role(workspace.url) as (name, url):
            administer(workspace.url, *(grant.replace("wowbits_role", name) for grant in grants))
            yield Workspace(workspace.root, url)


RELEASES = [Release(folder, database) for folder in FOLDERS for database in fixture.DATABASES]
everywhere = pytest.mark.parametrize("release", RELEASES, ids=str)
on_postgres = pytest.mark.parametrize(
    "release", [release for release in RELEASES if release.database == "postgres"], ids=str
)


@pytest.fixture
def shop(release, request):
    """The release's project and database, which today's code has not yet touched."""
    workspace = request.getfixturevalue(f"{release.database}_workspace")
    fixture.load_dump(workspace, release.text("sql"))
    fixture.write_files(workspace, release.project["files"])
    return workspace


def recorded_part(found, recorded):
    """What was found, without the keys that later releases have added to its objects.

    A later release may also show a harmless value that this one masked. The raw rows are compared
    apart from this.
    """
    if recorded == "(sensitive)" and found is not None:
        return recorded
    if isinstance(found, dict) and isinstance(recorded, dict):
        return {key: recorded_part(found[key], recorded[key]) for key in recorded if key in found}
    if isinstance(found, list) and isinstance(recorded, list) and len(found) == len(recorded):
        return list(map(recorded_part, found, recorded))
    return found


def assert_as_recorded(found, recorded):
    assert recorded_part(found, recorded) == recorded


def assert_the_saved_changes(plan, release):
    """A later release may warn of more in the same files."""
    recorded = release.expected["saved_plan"]["plan"]
    assert_as_recorded(plan, {key: recorded[key] for key in recorded if key != "warnings"})


def assert_state(workspace, recorded, created=()):
    found = state_of(workspace, created)
    assert found.keys() == recorded.keys()
    assert_as_recorded(found, recorded)


def assert_history(workspace, release, *, added=0):
    """The recorded revisions read the same, and `added` more have followed them."""
    recorded = release.expected["history"]
    found = history(workspace)
    assert len(found) == len(recorded) + added
    assert_as_recorded([item for item in found if item["revision"] <= len(recorded)], recorded)
    for number, revision in release.expected["revisions"].items():
        assert_as_recorded(history(workspace, number), revision)


def assert_conversations_continue(client, model, release):
    for recorded in release.expected["conversations"]:
        turn = fixture.continue_conversation(client, model, recorded["user"], recorded["session"])
        assert any(tool_calls for _, _, tool_calls in turn["messages"])
        # The release did not tell a node of the calls that its skills had made.
        told = [m for m in turn["messages"] if str(m[1]).startswith("[These tools were already")]
        assert not any("outcome is unknown" in text for _, text, _ in told)
        messages = [message for message in turn["messages"] if message not in told]
        assert turn | {"messages": messages} == recorded["next_turn"]


@everywhere
def test_the_plan_is_empty_and_reading_writes_nothing(shop, release):
    before = shop.dump()
    assert shop.plan("--detailed-exitcode")["changes"] == []
    assert_state(shop, release.expected["state"])
    assert_history(shop, release)
    assert shop.dump() == before


@everywhere
def test_a_checkout_without_the_git_ignored_file_keeps_the_stored_copy(shop, release):
    ignored = release.project["files"][".gitignore"].split()
    (file,) = [file for pattern in ignored for file in shop.root.rglob(pattern)]
    file.unlink()
    assert shop.plan()["changes"] == []


@everywhere
def test_no_resource_has_drifted(shop, release):
    """An empty plan shows no drift whatever the records say, so this plans to delete everything."""
    changes = shop.run("plan", "--destroy", "--format", "json").json["changes"]
    state = release.expected["state"]
    owned = [key for key, item in state.items() if isinstance(item, dict) and item["project"]]
    drifted = {change["address"]: change["drifted"] for change in changes}
    assert drifted == dict.fromkeys(owned, False)

    shop.sql("UPDATE agents SET description = 'By hand' WHERE name = :name", name=fixture.AGENT)
    changes = shop.run("plan", "--destroy", "--format", "json").json["changes"]
    assert [c["address"] for c in changes if c["drifted"]] == [f"agent.{fixture.AGENT}"]


@everywhere
def test_an_edit_by_hand_is_drift_in_that_field_alone(shop):
    shop.sql("UPDATE agents SET description = 'By hand' WHERE name = :name", name=fixture.AGENT)
    (change,) = shop.plan()["changes"]
    fields = [(f["path"], f["drifted"], f["changed_in_git"]) for f in change["fields"]]
    assert fields == [("description", True, False)]


@everywhere
def test_an_empty_apply_makes_no_revision(shop, release):
    assert shop.apply()["changes"] == []
    assert_history(shop, release)
    assert_state(shop, release.expected["state"])
    assert shop.plan()["changes"] == []


@pytest.mark.parametrize(
    ("release", "number"),
    [(release, number) for release in RELEASES for number in release.expected["rollbacks"]],
    ids=str,
)
def test_a_rollback_gives_the_state_that_the_release_gave(shop, release, number):
    recorded = release.expected["rollbacks"][number]
    plan = fixture.roll_back(shop, number)
    assert [[c["address"], c["action"]] for c in plan["changes"]] == recorded["actions"]
    assert not any(change["drifted"] for change in plan["changes"])
    assert plan["digest"] == recorded["digest"]
    assert_state(shop, release.state_with(recorded["state"]))


@everywhere
def test_a_rollback_can_undo_both_old_and_new_revisions(shop, release):
    shop.ok("apply", "--plan", release.save_plan(shop))
    fixture.roll_back(shop, 1)
    fixture.roll_back(shop, len(release.expected["history"]))
    assert shop.plan()["changes"] == []
    assert_history(shop, release, added=3)


@everywhere
def test_the_saved_plan_applies_with_its_digest(shop, release):
    recorded = release.expected["saved_plan"]
    applied = shop.ok("apply", "--plan", release.save_plan(shop), "--format", "json").json
    assert_as_recorded(applied, recorded["plan"])
    assert history(shop, applied["revision"])["digest"] == recorded["plan"]["digest"]
    assert_state(shop, release.state_with(recorded["state"]), fixture.created_by(applied))
    fixture.write_files(shop, release.project["changes"])
    assert shop.plan()["changes"] == []


@everywhere
def test_the_saved_plan_is_refused_once_a_row_has_changed(shop, release):
    shop.sql("UPDATE skills SET instructions = 'By hand' WHERE name = 'librarian'")
    before = shop.dump()
    assert "skill.librarian" in shop.fails("apply", "--plan", release.save_plan(shop))
    assert shop.dump() == before


@everywhere
def test_the_same_changes_to_the_files_give_the_same_plan(shop, release):
    fixture.write_files(shop, release.project["changes"])
    assert_the_saved_changes(shop.plan(), release)


@on_postgres
def test_a_read_only_role_can_plan_before_any_migration(shop, release):
    before = shop.dump()
    with release.role(shop, "plan") as reader:
        assert reader.plan()["changes"] == []
        fixture.write_files(shop, release.project["changes"])
        assert_the_saved_changes(reader.plan(), release)
    assert shop.dump() == before


@everywhere
@pytest.mark.parametrize("migrated", [False, True], ids=["as_released", "after_an_apply"])
def test_the_conversations_continue(shop, release, migrated, model, serve):
    if migrated:
        shop.ok("apply", "--plan", release.save_plan(shop))
    assert_conversations_continue(serve(shop, fixture.AGENT), model, release)


@on_postgres
@pytest.mark.parametrize("migrated", [False, True], ids=["as_released", "after_an_apply"])
def test_a_server_needs_only_the_grants_that_it_had(shop, release, migrated, model, serve):
    with release.role(shop, "server") as server:
        if migrated:
            shop.ok("apply", "--plan", release.save_plan(shop))
        assert_conversations_continue(serve(server, fixture.AGENT), model, release)


@on_postgres
def test_a_role_that_only_writes_is_told_that_the_owner_has_to_migrate(shop):
    before = shop.dump()
    with scratch_role(shop.url) as (name, url):
        rights = ("ALL TABLES IN SCHEMA public", "SCHEMA public")
        administer(shop.url, *(f"GRANT ALL ON {what} TO {name}" for what in rights))
        assert "Only their owner" in Workspace(shop.root, url).fails("apply", "--auto-approve")
    assert shop.dump() == before
