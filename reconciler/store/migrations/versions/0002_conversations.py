"""Conversations. A server of the first release may have created these tables already."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    existing = sa.inspect(op.get_bind()).get_table_names()

    def create(name: str, *columns: sa.Column[Any]) -> None:
        if name not in existing:
            parts = ("agent_id", "user_id", "conversation_id")
            op.create_table(
                name, *(sa.Column(p, sa.Text, primary_key=True) for p in parts), *columns
            )

    create(
        "reconciler_conversations",
        sa.Column("length", sa.Integer, nullable=False),
        sa.Column("updated_at", sa.DateTime, nullable=False),
    )
    create(
        "reconciler_conversation_events",
        sa.Column("number", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("event", sa.Text, nullable=False),
    )
    create(
        "reconciler_conversation_state",
        sa.Column("key", sa.Text, primary_key=True),
        sa.Column("value", sa.Text, nullable=False),
    )
