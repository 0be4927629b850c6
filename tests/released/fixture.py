"""Loading a fixture and looking at a database, for both `make.py` and the tests.

Nothing here imports the product, so that a change in it cannot change both sides of a comparison.
"""

import hashlib
import json
import sqlite3
from contextlib import closing

from sqlalchemy import make_url

from tests.runtime.remote import call
from tests.support.postgres import administer

DATABASES = ("sqlite", "postgres")
AGENT = "desk"  # the agent that has the conversations
DESK_PROMPT, LIBRARIAN_PROMPT = "Help the customers", "Find books"

_NODE = (
    "id, name, description, instructions, default_model, default_model_config, temperature, "
    "max_output_tokens, safety_settings, exec_mode, output_key"
)
# The columns that WowBits reads. Times and the ids of links are left out: each apply draws its own.
_COLUMNS = {
    "agents": f"{_NODE}, status",
    "skills": _NODE,
    "tools": "id, name, description, type, python_function_id, mcp_config_id",
    "python_functions": "id, name, description, code",
    "mcp_configs": "id, name, url, config",
    "connectors": "id, name, provider, config, status",
    "agent_skills": "agent_id, skill_id",
    "skill_tools": "skill_id, tool_id",
    "skill_skills": "parent_skill_id, child_skill_id",
    "sequential_agent_exec_order": "agent_id, skill_id, sequence_num",
    "sequential_skill_exec_order": "parent_skill_id, child_skill_id, sequence_num",
}
_JSON_COLUMNS = ("default_model_config", "safety_settings", "config")


def load_dump(workspace, dump):
    """Fill the workspace's empty database."""
    if workspace.is_postgres:
        administer(workspace.url, dump)
    else:
        with closing(sqlite3.connect(make_url(workspace.url).database)) as connection:
            connection.executescript(dump)


def write_files(workspace, files):
    """Write each text at its path. None deletes the file."""
    for path, text in files.items():
        if text is None:
            (workspace.root / path).unlink()
        else:
            workspace.write(path, text.encode())


def history(workspace, *number):
    return workspace.ok("history", *number, "--format", "json").json


def roll_back(workspace, number):
    return workspace.ok("rollback", number, "--auto-approve", "--format", "json").json


def state_of(workspace, created=()):
    """Each resource as `wowbits list` gives it, and the rows of each WowBits table.

    The resources at the addresses in `created` have drawn random ids, so a label replaces each.
    """
    state = {item["address"]: item for item in workspace.ok("list", "--format", "json").json}
    labels = {state[address]["id"]: f"the id of {address}" for address in created}
    for address in created:
        state[address]["id"] = labels[state[address]["id"]]
    with workspace.connect() as connection:
        for table, columns in _COLUMNS.items():
            names = columns.split(", ")
            as_text = ", ".join(f"CAST({name} AS TEXT)" for name in names)
            rows = connection.exec_driver_sql(f"SELECT {as_text} FROM {table}")
            cells = ([labels.get(cell, cell) for cell in map(_cell, names, row)] for row in rows)
            state[f"table {table}"] = sorted(cells)
    return state


def created_by(plan):
    return [change["address"] for change in plan["changes"] if change["action"] == "create"]


def _cell(column, text):
    """JSON is compared by its meaning, since spacing and the order of keys are free to change."""
    return _canonical(json.loads(text)) if text and column in _JSON_COLUMNS else text


def difference(before, after):
    """The entries of `after` that differ from `before`, with None for those that are gone."""
    return {key: after.get(key) for key in before | after if before.get(key) != after.get(key)}


def with_difference(before, changes):
    return {key: value for key, value in (before | changes).items() if value is not None}


def database_digest(workspace):
    """What a saved plan holds to recognise its database."""
    if not workspace.is_postgres:
        return _digest(make_url(workspace.url).database)
    (server,) = workspace.sql(
        "SELECT system_identifier, current_database(), current_schema() FROM pg_control_system()"
    )
    tenant = make_url(workspace.url).username.partition(".")[2]
    return _digest("/".join(map(str, (*server, tenant))))


def repointed(saved_plan, database, root):
    """The saved plan for another database and root. All else, even its layout, stays as it was."""
    saved = json.loads(saved_plan)
    saved["plan"] |= {"database": database, "root": str(root)}
    saved["checksum"] = _digest(saved["plan"])
    return json.dumps(saved)


def _canonical(value):
    return json.dumps(value, sort_keys=True, separators=(",", ":"))


def _digest(value):
    return hashlib.sha256(_canonical(value).encode()).hexdigest()


def continue_conversation(client, model, user, session):
    """Send a message that leads to a tool call. Returns the reply and what the model was sent."""
    model.script(DESK_PROMPT, call("price_of", title="Emma"), "Emma costs less.")
    reply = client.say("And Emma?", user=user, session=session)
    first, second = model.requests[-2:]
    return {
        "reply": reply,
        "prompt": first.system,
        "tools": sorted(first.tools),
        "messages": [
            [role, text, [one["function"] for one in message.get("tool_calls") or ()]]
            for (role, text), message in zip(first.dialogue, _spoken(first), strict=True)
        ],
        "tool_result": second.results[-1],
    }


def _spoken(request):
    return [message for message in request.body["messages"] if message["role"] != "system"]
