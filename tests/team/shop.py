"""The project that these stories start from."""

from tests.support.documents import SEQUENTIAL, agent, code, project, skill, tool

PARTS = {
    "header": project(),
    "look": tool("look"),
    "orders": skill("orders", tools=["look"]),
    "reply": skill("reply"),
    "desk": agent("desk", skills=["orders", "reply"], config=SEQUENTIAL),
    "greeter": agent("greeter"),
}


def define(workspace, result="ok", **changes):
    """Write the project. A change is the keys that a part gains, or None to leave it out."""
    parts = [
        PARTS.get(name, {}) | changes.get(name, {})
        for name in PARTS | changes
        if changes.get(name, {}) is not None
    ]
    workspace.define(*parts)
    workspace.write("functions/look.py", code("look", result))


def edit_by_hand(workspace, table, name, **columns):
    settings = ", ".join(f"{column} = :{column}" for column in columns)
    workspace.sql(f"UPDATE {table} SET {settings} WHERE name = :row", row=name, **columns)


def revisions(workspace, *arguments):
    return workspace.ok("history", "--format", "json", *arguments).json
