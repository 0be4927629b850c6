"""Whether a revision went back to an older commit."""

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    op.add_column("reconciler_revisions", sa.Column("older", sa.Boolean))
