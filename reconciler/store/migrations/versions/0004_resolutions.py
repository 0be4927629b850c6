"""The package versions that each set of requirements was resolved to."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.create_table(
        "reconciler_resolutions",
        sa.Column("digest", sa.Text, primary_key=True),
        sa.Column("pins", sa.Text, nullable=False),
    )
