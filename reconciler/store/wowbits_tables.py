"""The tables that WowBits defines. We create those that are missing, and never alter one."""

from typing import Any
from uuid import uuid4

import sqlalchemy as sa
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.expression import FunctionElement

metadata = sa.MetaData()


class _SqliteId(sa.types.UserDefinedType[str]):
    """Passes ids through as they are stored."""

    cache_ok = True

    def get_col_spec(self, **_: Any) -> str:
        return "UUID"


ID = sa.Uuid(as_uuid=False).with_variant(_SqliteId(), "sqlite")
NAME = sa.String(255)


def new_id(is_postgres: bool) -> str:
    """A random id in the form that the database returns."""
    while True:
        drawn = uuid4()
        if is_postgres:
            return str(drawn)
        if drawn.hex.strip("0123456789e"):  # or SQLite would store it as a float
            return drawn.hex


class _RandomId(FunctionElement[str]):
    inherit_cache = True


@compiles(_RandomId)
def _random_id(_element: _RandomId, compiler: sa.sql.compiler.SQLCompiler, **_: Any) -> str:
    if compiler.dialect.name == "postgresql":
        return "gen_random_uuid()"
    return "('a' || substr(lower(hex(randomblob(16))), 2))"


def _table(name: str, *columns: sa.Column[Any]) -> sa.Table:
    return sa.Table(name, metadata, *columns)


def _id() -> sa.Column[str]:
    return sa.Column("id", ID, primary_key=True)


def _name() -> sa.Column[str]:
    return sa.Column("name", NAME, nullable=False, unique=True)


def _refers(name: str, table: str, *, required: bool = False) -> sa.Column[str]:
    return sa.Column(name, ID, sa.ForeignKey(f"{table}.id"), nullable=not required)


def _link(name: str, table: str, *, key: bool = False) -> sa.Column[str]:
    target = sa.ForeignKey(f"{table}.id", ondelete="CASCADE")
    return sa.Column(name, ID, target, nullable=False, primary_key=key)


def _times() -> list[sa.Column[Any]]:
    return [sa.Column("created_at", sa.DateTime), sa.Column("updated_at", sa.DateTime)]


_EXEC_MODE = sa.Enum("LLM", "SEQUENTIAL", "PARALLEL", name="execmode")
_TOOL_TYPE = sa.Enum("API", "DATABASE", "PYTHON_FUNCTION", "MCP_SERVER", name="tooltype")


def _node(name: str, *status: sa.Column[Any]) -> sa.Table:
    return _table(
        name,
        _id(),
        _name(),
        sa.Column("description", sa.Text),
        sa.Column("instructions", sa.Text, nullable=False),
        *status,
        sa.Column("default_model", NAME, nullable=False),
        sa.Column("default_model_config", sa.JSON),
        sa.Column("temperature", sa.Float),
        sa.Column("max_output_tokens", sa.Integer),
        sa.Column("safety_settings", sa.JSON),
        sa.Column("exec_mode", _EXEC_MODE),
        sa.Column("output_key", NAME),
    )


agents = _node(
    "agents", sa.Column("status", sa.Enum("ACTIVE", "INACTIVE", "MAINTENANCE", name="agentstatus"))
)
skills = _node("skills")
tools = _table(
    "tools",
    _id(),
    _name(),
    sa.Column("description", sa.Text),
    sa.Column("type", _TOOL_TYPE, nullable=False),
    _refers("python_function_id", "python_functions"),
    _refers("mcp_config_id", "mcp_configs"),
)
python_functions = _table(
    "python_functions",
    _id(),
    _name(),
    sa.Column("description", sa.Text),
    sa.Column("code", sa.Text),
)
mcp_configs = _table(
    "mcp_configs",
    # WowBits gives no default, though its guide has people insert these rows without an id.
    sa.Column("id", ID, primary_key=True, server_default=_RandomId()),
    _name(),
    sa.Column("url", sa.Text),
    sa.Column("config", sa.JSON),
)
connectors = _table(
    "connectors",
    _id(),
    _name(),
    sa.Column("provider", NAME, nullable=False),
    sa.Column("config", sa.JSON),
    sa.Column("status", sa.Enum("ACTIVE", "INACTIVE", name="connectorstatus")),
    *_times(),
)
agent_skills = _table(
    "agent_skills", _link("agent_id", "agents", key=True), _link("skill_id", "skills", key=True)
)
skill_tools = _table(
    "skill_tools", _link("skill_id", "skills", key=True), _link("tool_id", "tools", key=True)
)
skill_skills = _table(
    "skill_skills", _id(), _link("parent_skill_id", "skills"), _link("child_skill_id", "skills")
)
agent_order = _table(
    "sequential_agent_exec_order",
    _id(),
    _link("agent_id", "agents"),
    _link("skill_id", "skills"),
    sa.Column("sequence_num", sa.Integer, nullable=False),
)
skill_order = _table(
    "sequential_skill_exec_order",
    _id(),
    _link("parent_skill_id", "skills"),
    _link("child_skill_id", "skills"),
    sa.Column("sequence_num", sa.Integer, nullable=False),
)

# The tables above are those that an apply writes. Those below are only created.
MANAGED = tuple(metadata.tables.values())

users = _table(
    "users",
    _id(),
    sa.Column("first_name", NAME, nullable=False),
    sa.Column("last_name", NAME, nullable=False),
    sa.Column("email", NAME, nullable=False, unique=True),
    *_times(),
    sa.Column("is_active", sa.Boolean),
)
chat_sessions = _table(
    "chat_sessions",
    _id(),
    _refers("agent_id", "agents", required=True),
    _refers("user_id", "users", required=True),
    sa.Column("title", sa.String(500)),
    sa.Column("summary", sa.Text),
    *_times(),
)
chat_messages = _table(
    "chat_messages",
    _id(),
    _refers("session_id", "chat_sessions", required=True),
    _refers("agent_id", "agents"),
    _refers("skill_id", "skills"),
    _refers("tool_id", "tools"),
    _refers("user_id", "users"),
    sa.Column("content", sa.Text, nullable=False),
    *_times(),
)
