"""How each kind's fields lie in the WowBits tables, in both directions.

Nothing here names a field that has no column, or a kind that has no table. Those live in the
resource's record.
"""

import json
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import sqlalchemy as sa

from reconciler.model.address import Address
from reconciler.model.kinds import Agent, Connector, Mcp, Node, Spec, Tool
from reconciler.store import tables
from reconciler.store import wowbits_tables as wowbits

TABLES = {
    "function": wowbits.python_functions,
    "mcp": wowbits.mcp_configs,
    "connector": wowbits.connectors,
    "tool": wowbits.tools,
    "skill": wowbits.skills,
    "agent": wowbits.agents,
}
JSON_COLUMNS = {"config", "default_model_config", "safety_settings"}


class LinkTable(NamedTuple):
    """A table that attaches tools or skills to their parent."""

    table: sa.Table
    parent_kind: str
    parent: str
    child_kind: str
    child: str
    ordered: bool = False


LINKS = (
    LinkTable(wowbits.skill_tools, "skill", "skill_id", "tool", "tool_id"),
    LinkTable(wowbits.skill_skills, "skill", "parent_skill_id", "skill", "child_skill_id"),
    LinkTable(
        wowbits.skill_order, "skill", "parent_skill_id", "skill", "child_skill_id", ordered=True
    ),
    LinkTable(tables.agent_tools, "agent", "agent_id", "tool", "tool_id"),
    LinkTable(wowbits.agent_skills, "agent", "agent_id", "skill", "skill_id"),
    LinkTable(wowbits.agent_order, "agent", "agent_id", "skill", "skill_id", ordered=True),
)

Names = Mapping[str, Mapping[str, str]]  # kind, then id, to name


def to_columns(spec: Spec, id_of: Callable[[Address], str]) -> dict[str, Any]:
    """The columns that hold a spec. A function's one column, its code, is the writer's job."""
    match spec:
        case Mcp():
            return {"url": spec.url, "config": spec.config}
        case Connector():
            return {"provider": spec.provider, "config": spec.config, "status": spec.status}
        case Tool():
            function, server = spec.python_function_name, spec.mcp_config_name
            return {
                "description": spec.description,
                "type": spec.type,
                "python_function_id": function and id_of(Address("function", function)),
                "mcp_config_id": server and id_of(Address("mcp", server)),
            }
        case Node():
            return {
                "description": spec.description,
                "instructions": spec.instructions,
                "default_model": spec.config.model,
                "default_model_config": spec.config.model_config,
                "temperature": spec.config.temperature,
                "max_output_tokens": spec.config.max_output_tokens,
                "safety_settings": spec.config.safety_settings,
                "exec_mode": spec.config.exec_mode.upper(),
                "output_key": spec.config.output_key,
            } | ({"status": spec.status} if isinstance(spec, Agent) else {})
    return {}


def to_fields(kind: str, row: Mapping[str, Any], names: Names) -> dict[str, Any]:
    """The fields that a row's columns hold. JSON columns arrive as text."""
    match kind:
        case "function":
            return {}
        case "mcp":
            return {"url": row["url"], "config": read_json(row["config"])}
        case "connector":
            config = read_json(row["config"])
            return {"provider": row["provider"], "config": config, "status": row["status"]}
        case "tool":
            return {
                "description": row["description"],
                "type": row["type"],
                "python_function_name": names["function"].get(row["python_function_id"]),
                "mcp_config_name": names["mcp"].get(row["mcp_config_id"]),
            }
    model_config = read_json(row["default_model_config"])
    # WowBits turns to the model's settings where one of these two columns is empty.
    fallback = model_config if isinstance(model_config, dict) else {}
    temperature = row["temperature"]
    return {
        "description": row["description"],
        "instructions": row["instructions"],
        "status": row.get("status"),
        "config": {
            "model": row["default_model"],
            "model_config": model_config,
            "temperature": fallback.get("temperature") if temperature is None else temperature,
            "max_output_tokens": row["max_output_tokens"] or fallback.get("max_output_tokens"),
            "safety_settings": read_json(row["safety_settings"]),
            "exec_mode": row["exec_mode"],
            "output_key": row["output_key"],
        },
    }


def read_json(text: str | None) -> Any:
    if text in (None, "{}", "[]"):
        return None
    try:
        return json.loads(text or "")
    except ValueError:
        return text  # SQLite lets a hand edit store anything; the plan shows it and mends it
