"""Our own tables, as the newest migration leaves them.

None has a foreign key to a WowBits table, so nothing of ours gets in the way of WowBits itself.
"""

from typing import Any

import sqlalchemy as sa

# Every schema version, oldest first. Each is a file in migrations/versions.
VERSIONS = ("0001", "0002", "0003", "0004", "0005", "0006", "0007", "0008")

metadata = sa.MetaData()


def _added(version: str, name: str, type_: Any = sa.Text) -> sa.Column[Any]:
    """A column that reads as NULL from a database that is yet to be migrated to that version."""
    return sa.Column(name, type_, info={"since": version})


version = sa.Table("reconciler_version", sa.MetaData(), sa.Column("version_num", sa.Text))

projects = sa.Table(
    "reconciler_projects",
    metadata,
    sa.Column("id", sa.Text, primary_key=True),
    sa.Column("name", sa.Text, nullable=False, unique=True),  # empty for unnamed projects
    sa.Column("environment", sa.Text),
    sa.Column("revision", sa.Integer, nullable=False),
    sa.Column("commit_id", sa.Text),
    sa.Column("whole_commit_id", sa.Text),
    sa.Column("shallow_time", sa.BigInteger),
    _added("0003", "branch_revision", sa.Integer),
    _added("0003", "settled_revision", sa.Integer),
    _added("0005", "branch_commit"),
    _added("0005", "suspension"),  # JSON
    _added("0005", "last_sync"),  # JSON
)
resources = sa.Table(
    "reconciler_resources",
    metadata,
    sa.Column("kind", sa.Text, primary_key=True),
    sa.Column("id", sa.Text, primary_key=True),
    sa.Column("name", sa.Text, nullable=False),
    sa.Column("project_id", sa.Text),  # the owner
    sa.Column("source", sa.Text),
    sa.Column("spec", sa.Text, nullable=False),
)
agent_tools = sa.Table(
    "reconciler_agent_tools",
    metadata,
    sa.Column("agent_id", sa.Text, primary_key=True),
    sa.Column("tool_id", sa.Text, primary_key=True),
)
contents = sa.Table(
    "reconciler_contents",
    metadata,
    sa.Column("digest", sa.Text, primary_key=True),
    sa.Column("content", sa.LargeBinary, nullable=False),
)
revisions = sa.Table(
    "reconciler_revisions",
    metadata,
    sa.Column("project_id", sa.Text, primary_key=True),
    sa.Column("number", sa.Integer, primary_key=True, autoincrement=False),
    sa.Column("applied_at", sa.DateTime, nullable=False),
    sa.Column("actor", sa.Text, nullable=False),
    sa.Column("commit_id", sa.Text),
    sa.Column("dirty", sa.Boolean, nullable=False),
    sa.Column("whole", sa.Boolean, nullable=False),
    sa.Column("restores", sa.Integer),
    sa.Column("digest", sa.Text, nullable=False),
    sa.Column("summary", sa.Text, nullable=False),
    sa.Column("entries", sa.Text, nullable=False),
    _added("0003", "origin"),
    _added("0003", "subject"),
    _added("0007", "older", sa.Boolean),
    _added("0008", "held"),  # JSON
    _added("0008", "matched"),  # JSON
)


def _set_per_project(name: str) -> sa.Table:
    return sa.Table(
        name,
        metadata,
        sa.Column("project_id", sa.Text, primary_key=True),
        sa.Column("member", sa.Text, primary_key=True),
    )


# The ancestors of the last applied commit, for checkouts too old or shallow to know them.
ancestors = _set_per_project("reconciler_ancestors")
# Digests of files that passed validation, together with the rules that they passed.
checked = _set_per_project("reconciler_checked")

# The package versions that a set of requirements was first resolved to, which every server uses.
resolutions = sa.Table(
    "reconciler_resolutions",
    metadata,
    sa.Column("digest", sa.Text, primary_key=True),
    sa.Column("pins", sa.Text, nullable=False),
)

# Conversations are keyed by the id of the agent's row, which a rename keeps and a delete leaves.
CONVERSATION_KEY = ("agent_id", "user_id", "conversation_id")


def _per_conversation(name: str, *columns: sa.schema.SchemaItem) -> sa.Table:
    key = [sa.Column(part, sa.Text, primary_key=True) for part in CONVERSATION_KEY]
    return sa.Table(name, metadata, *key, *columns)


conversations = _per_conversation(
    "reconciler_conversations",
    sa.Column("length", sa.Integer, nullable=False),  # the number of events
    sa.Column("updated_at", sa.DateTime, nullable=False),  # UTC
)
conversation_events = _per_conversation(
    "reconciler_conversation_events",
    sa.Column("number", sa.Integer, primary_key=True, autoincrement=False),
    sa.Column("event", sa.Text, nullable=False),  # ASCII JSON, which can hold any text
)
# What ADK shares between a user's conversations (`user:KEY`) has an empty conversation_id, and
# what it shares between users (`app:KEY`) an empty user_id too.
conversation_state = _per_conversation(
    "reconciler_conversation_state",
    sa.Column("key", sa.Text, primary_key=True),
    sa.Column("value", sa.Text, nullable=False),
)

CONVERSATION_TABLES = (conversations, conversation_events, conversation_state)

_FAILED = sa.text("error IS NOT NULL")

# One row for each message. It repeats the names that it needs, so it outlasts what it names.
runs = sa.Table(
    "reconciler_runs",
    metadata,
    sa.Column("id", sa.Text, primary_key=True),
    sa.Column("time", sa.DateTime, nullable=False),  # UTC
    sa.Column("agent", sa.Text, nullable=False),
    sa.Column("agent_id", sa.Text, nullable=False),
    sa.Column("project", sa.Text),  # the agent's owner, whose revisions `revision` counts
    sa.Column("revision", sa.Integer),
    sa.Column("user_id", sa.Text, nullable=False),
    sa.Column("conversation_id", sa.Text, nullable=False),
    sa.Column("invocation_id", sa.Text),
    sa.Column("error", sa.Text),
    sa.Column("duration_ms", sa.BigInteger, nullable=False),
    sa.Column("input_tokens", sa.BigInteger, nullable=False),
    sa.Column("output_tokens", sa.BigInteger, nullable=False),
    sa.Column("cost", sa.Double),
    sa.Column("tools", sa.Text, nullable=False),  # JSON
    sa.Column("tool_errors", sa.Integer, nullable=False),
    sa.Index("reconciler_runs_by_time", "time"),
    *(sa.Index(f"reconciler_runs_by_{c}", c, "time") for c in ("user_id", "agent_id", "agent")),
    sa.Index("reconciler_runs_failed", "time", postgresql_where=_FAILED, sqlite_where=_FAILED),
)
