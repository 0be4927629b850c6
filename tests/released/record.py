"""Play the story and write down what the release did. `make.py` runs this inside the release."""

import json
import os
import re
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing, contextmanager
from pathlib import Path

from sqlalchemy import make_url

from tests.released import fixture, story
from tests.runtime.remote import API_KEY, ScriptedModel
from tests.runtime.servers import in_this_process
from tests.support import postgres
from tests.support.workspace import Workspace

RELEASE = Path(__file__).parents[2]


def main(folder):
    imported = Path(sys.modules["reconciler"].__file__)
    assert imported.is_relative_to(RELEASE), f"{imported} is not the release's code."
    made = {"roles.json": _json(_roles())}
    with postgres.running_server() as server, ScriptedModel() as model:
        os.environ |= {"OPENAI_BASE_URL": f"{model.url}/v1", "OPENAI_API_KEY": API_KEY}
        made |= _record("sqlite", None, model) | _record("postgres", server, model)
    private = (os.environ["TMPDIR"], sys.prefix, sys.base_prefix + "/", "127.0.0.1", API_KEY)
    for name, text in made.items():
        found = [word for word in (*private, make_url(server).password) if word in text]
        assert not found, f"{name} would hold {found}, which belongs to this machine."
    folder.mkdir()
    for name, text in made.items():
        (folder / name).write_bytes(text.encode())


def _record(database, server, model):
    """The files for one kind of database, by name."""
    with _empty_workspace(server) as workspace:
        story.play(workspace, model)
        files, dump, rows = _files(workspace), _dump(workspace), workspace.dump()
        revisions = fixture.history(workspace)
        numbers = sorted(revision["revision"] for revision in revisions)
        state = fixture.state_of(workspace)
        expected = {
            "history": revisions,
            "revisions": {number: fixture.history(workspace, number) for number in numbers},
            "state": state,
        }

        story.change_for_the_saved_plan(workspace)
        project = {"files": files, "changes": fixture.difference(files, _files(workspace))}
        file = workspace.root.parent / "reviewed.plan"
        plan, saved = workspace.plan("--out", file), file.read_text()
        # The tests can rely on `repointed` only if it gives back the release's very bytes.
        assert fixture.repointed(saved, fixture.database_digest(workspace), workspace.root) == saved
        workspace.ok("apply", "--plan", file)
        after = fixture.difference(state, fixture.state_of(workspace, fixture.created_by(plan)))
        expected["saved_plan"] = {"plan": plan, "state": after}

    @contextmanager
    def restored():
        with _empty_workspace(server) as copy:
            fixture.load_dump(copy, dump)
            fixture.write_files(copy, files)
            assert copy.dump() == rows, "The dump does not give back the database."
            yield copy

    expected["rollbacks"] = {}
    for number in numbers:
        with restored() as copy:
            plan = fixture.roll_back(copy, number)
            expected["rollbacks"][number] = {
                "digest": plan["digest"],
                "actions": [[change["address"], change["action"]] for change in plan["changes"]],
                "state": fixture.difference(state, fixture.state_of(copy)),
            }
    with restored() as copy, in_this_process(copy, fixture.AGENT) as client:
        expected["conversations"] = [
            {
                "user": user,
                "session": session,
                "next_turn": fixture.continue_conversation(client, model, user, session),
            }
            for user, session in story.CONVERSATIONS
        ]
    return {
        "project.json": _json(project),  # the story writes the same files for either database
        f"{database}.sql": dump,
        f"{database}.plan": fixture.repointed(saved, database="", root=""),
        f"{database}.json": _json(expected, depth=4),
    }


@contextmanager
def _empty_workspace(server):
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch).resolve()
        if server is None:
            yield Workspace(folder / "shop", f"sqlite:///{folder / 'wowbits.db'}")
        else:
            with postgres.scratch_database(server) as url:
                yield Workspace(folder / "shop", url)


def _files(workspace):
    paths = workspace.git("ls-files", "--cached", "--others").splitlines()  # ignored ones too
    return {path: (workspace.root / path).read_text() for path in sorted(paths)}


def _dump(workspace):
    if not workspace.is_postgres:
        with closing(sqlite3.connect(make_url(workspace.url).database)) as connection:
            return "\n".join(connection.iterdump()) + "\n"
    options = ["--no-owner", "--no-privileges", "--rows-per-insert=1000", "--encoding=UTF8"]
    command = [postgres.find_program("pg_dump"), *options, workspace.url]
    dump = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout
    # Comments, psql's own commands and session settings differ between versions of PostgreSQL.
    dump = re.sub(r"(?m)^(--( .*)?|\\(un)?restrict .*|SET \w+ = .*;)\n+", "", dump)
    return re.sub(r";\n\n+(?=CREATE |ALTER |INSERT |\Z)", ";\n", dump)


def _roles():
    """The grants of the release's manual, for a role named wowbits_role."""
    manual = (RELEASE / "docs" / "database.md").read_text()
    script = re.search(r"```sql\nCREATE ROLE wowbits_plan.*\n([^`]*)```", manual)[1]
    reading = script.replace("wowbits_plan", "wowbits_role").splitlines()
    # The manual says in words that a server writes the conversations' tables and reads the rest.
    manual = (RELEASE / "docs" / "running.md").read_text()
    tables = ", ".join(sorted(set(re.findall(r"`(reconciler_conversation\w+)`", manual))))
    writing = f"GRANT INSERT, UPDATE, DELETE ON {tables} TO wowbits_role;"
    return {"plan": reading, "server": [*reading, writing]}


def _json(value, depth=2):
    return _indented(value, depth, "") + "\n"


def _indented(value, depth, margin):
    """JSON in which a short value, or one below the given depth, takes a single line."""
    line = json.dumps(value, ensure_ascii=False)
    if depth == 0 or len(line) < 100 or not isinstance(value, dict | list):
        return line
    inner = margin + " "
    if isinstance(value, list):
        items = [_indented(item, depth - 1, inner) for item in value]
    else:
        items = [
            f"{json.dumps(str(k))}: {_indented(v, depth - 1, inner)}" for k, v in value.items()
        ]
    return f"{line[0]}\n{inner}" + f",\n{inner}".join(items) + f"\n{margin}{line[-1]}"


if __name__ == "__main__":
    main(Path(sys.argv[1]))
