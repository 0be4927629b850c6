"""The names by which a model calls tools."""

import re


def accepted_name(name: str) -> str:
    """The name in a spelling that every provider accepts."""
    return re.sub(r"^(?![A-Za-z_])|[^A-Za-z0-9_-]", "_", name)[:64]


def qualified_name(qualifier: str, name: str) -> str:
    """What a tool is called when an earlier one has its name. An MCP server's name qualifies."""
    return accepted_name(f"{qualifier}_{name}")
