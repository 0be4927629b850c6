"""A Weni definition with one tool."""

LONG_ENOUGH = "Answer each question about a delivery, briefly and kindly."
TOOL_CLASS = """\
from weni import Tool

class Track(Tool):
    def execute(self, context):
        return {result!r}
"""


def weni_tool(path="tools/track", **keys):
    source = {"path": path, "entrypoint": "main.Track"}
    return {"name": "Track Parcel", "description": "Finds a parcel.", "source": source, **keys}


def write(ws, key="courier", folder=".", tool=None, result="ok", **keys):
    fields = {
        "name": "Courier",
        "description": "Follows parcels.",
        "instructions": [LONG_ENOUGH],
        "tools": [{"track": tool or weni_tool()}],
    }
    ws.define({"agents": {key: fields | keys}}, file=f"{folder}/agent_definition.yaml")
    ws.write(f"{folder}/tools/track/main.py", TOOL_CLASS.format(result=result))
