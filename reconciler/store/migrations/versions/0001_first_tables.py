"""Projects, resources, contents and revisions."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def _key(name: str) -> sa.Column[Any]:
    return sa.Column(name, sa.Text, primary_key=True)


def _required(name: str, type_: Any = sa.Text) -> sa.Column[Any]:
    return sa.Column(name, type_, nullable=False)


def upgrade() -> None:
    op.create_table(
        "reconciler_projects",
        _key("id"),
        _required("name"),
        sa.Column("environment", sa.Text),
        _required("revision", sa.Integer),
        sa.Column("commit_id", sa.Text),
        sa.Column("whole_commit_id", sa.Text),
        _required("rolled_back", sa.Boolean),
        sa.Column("shallow_time", sa.BigInteger),
        sa.UniqueConstraint("name"),
    )
    op.create_table(
        "reconciler_resources",
        _key("kind"),
        _key("id"),
        _required("name"),
        sa.Column("project_id", sa.Text),
        sa.Column("source", sa.Text),
        _required("spec"),
    )
    op.create_table("reconciler_agent_tools", _key("agent_id"), _key("tool_id"))
    op.create_table("reconciler_contents", _key("digest"), _required("content", sa.LargeBinary))
    op.create_table(
        "reconciler_revisions",
        _key("project_id"),
        sa.Column("number", sa.Integer, primary_key=True, autoincrement=False),
        _required("applied_at", sa.DateTime),
        _required("actor"),
        sa.Column("commit_id", sa.Text),
        _required("dirty", sa.Boolean),
        _required("whole", sa.Boolean),
        sa.Column("restores", sa.Integer),
        _required("digest"),
        _required("summary"),
        _required("entries"),
    )
    op.create_table("reconciler_ancestors", _key("project_id"), _key("member"))
    op.create_table("reconciler_checked", _key("project_id"), _key("member"))
