"""A later release adds a field or a kind. Each test makes that release from a copy of this one."""

import json
import shutil
from pathlib import Path

import pytest

from tests.support.documents import agent, project, skill

REPOSITORY = Path(__file__).parents[2]
NOTE = """
from reconciler.model.address import Address
from reconciler.model.kinds.spec import Spec

class Note(Spec, frozen=True):
    kind = "note"
    text: str = ""
    about: str = ""

    def references(self):
        return [("about", Address("agent", self.about))] if self.about else []
"""


class Later:
    """A copy of the source, and its command."""

    def __init__(self, folder, workspace):
        self.folder, self.workspace = folder, workspace
        for name in ("reconciler", "schemas"):
            shutil.copytree(REPOSITORY / name, folder / name)

    def edit(self, path, old, new):
        file = self.folder / path
        assert old in file.read_text()
        file.write_text(file.read_text().replace(old, new, 1))

    def json(self, *arguments):
        env = {"PYTHONPATH": str(self.folder)}
        process = self.workspace.spawn(*arguments, "--format=json", env=env)
        out, err = process.communicate()
        assert process.returncode == 0, err
        return json.loads(out)

    def apply(self):
        return self.json("apply", "--auto-approve")


@pytest.fixture
def later(tmp_path, ws):
    return Later(tmp_path / "later", ws)


def test_a_new_field_takes_its_module_and_its_schema_and_disturbs_no_older_database(ws, later):
    ws.define(project(), skill("kept"), skill("gone"), agent("desk"))
    ws.apply()
    ws.define(project(), skill("kept", instructions="Second."), skill("gone"), agent("desk"))
    ws.apply()
    ws.define(project(), skill("kept", instructions="Second."), agent("desk"))
    digest = ws.plan()["digest"]

    module = "reconciler/model/kinds/skill.py"
    later.edit(module, '    kind = "skill"\n', '    kind = "skill"\n    retries: int = 2\n')
    later.edit(module, "    exec_mode: str", "    seed: int | None = None\n    exec_mode: str")
    later.edit("schemas/skill.schema.json", '"name": {', '"retries": {}, "name": {')
    later.edit("schemas/common.schema.json", '"exec_mode": {', '"seed": {}, "exec_mode": {')

    deletion = later.apply()
    assert (deletion["digest"], deletion["changes"][0]["drifted"]) == (digest, False)
    assert later.apply()["revision"] is None
    assert later.json("rollback", 1, "--auto-approve")["revision"] == 4

    ws.define(project(), skill("kept", retries=5, config={"seed": 7}), skill("gone"), agent("desk"))
    later.apply()
    ws.sql("UPDATE skills SET temperature = 0.9")  # the fields with no column outlast a hand edit
    shown = later.json("show", "skill.kept")
    assert (shown["retries"], shown["config"]["seed"]) == (5, 7)
    assert ws.refusals("list") == ["newer-format"]  # this release would silently drop them


def test_a_new_kind_needs_nothing_of_the_planner_the_store_or_the_formats(ws, later):
    (later.folder / "reconciler/model/kinds/note.py").write_text(NOTE)
    keys = ("kind", "name", "text", "about", "protect", "renamed_from")
    schema = {"type": "object", "properties": {key: {} for key in keys}}
    (later.folder / "schemas/note.schema.json").write_text(json.dumps(schema))
    listing = "reconciler/model/kinds/__init__.py"
    later.edit(listing, "\n__all__", "from reconciler.model.kinds.note import Note\n__all__")
    later.edit(listing, "Skill, Agent)", "Skill, Agent, Note)")

    note = {"kind": "note", "name": "why", "about": "desk"}
    ws.define(project(), agent("desk"), note | {"text": "First."})
    assert later.apply()["summary"]["create"] == 2
    ws.define(project(), agent("desk"), note | {"text": "Second."})
    (change,) = later.apply()["changes"]
    assert change["fields"] == [{"path": "text", "before": "First.", "after": "Second."}]
    ws.define(project(), agent("desk"))
    assert later.apply()["summary"]["delete"] == 1
    later.json("rollback", 1, "--auto-approve")
    assert later.json("show", "note.why")["text"] == "First."
