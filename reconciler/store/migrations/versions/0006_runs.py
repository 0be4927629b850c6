"""The run log."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    op.create_table(
        "reconciler_runs",
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("time", sa.DateTime, nullable=False),
        sa.Column("agent", sa.Text, nullable=False),
        sa.Column("agent_id", sa.Text, nullable=False),
        sa.Column("project", sa.Text),
        sa.Column("revision", sa.Integer),
        sa.Column("user_id", sa.Text, nullable=False),
        sa.Column("conversation_id", sa.Text, nullable=False),
        sa.Column("invocation_id", sa.Text),
        sa.Column("error", sa.Text),
        sa.Column("duration_ms", sa.BigInteger, nullable=False),
        sa.Column("input_tokens", sa.BigInteger, nullable=False),
        sa.Column("output_tokens", sa.BigInteger, nullable=False),
        sa.Column("cost", sa.Double),
        sa.Column("tools", sa.Text, nullable=False),
        sa.Column("tool_errors", sa.Integer, nullable=False),
    )
    op.create_index("reconciler_runs_by_time", "reconciler_runs", ["time"])
    for column in ("user_id", "agent_id", "agent"):
        op.create_index(f"reconciler_runs_by_{column}", "reconciler_runs", [column, "time"])
    failed = sa.text("error IS NOT NULL")
    op.create_index(
        "reconciler_runs_failed",
        "reconciler_runs",
        ["time"],
        postgresql_where=failed,
        sqlite_where=failed,
    )
