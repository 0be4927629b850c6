"""What a rollback still holds after files that never had it were applied."""

import sqlalchemy as sa
from alembic import op

revision = "0008"
down_revision = "0007"


def upgrade() -> None:
    op.add_column("reconciler_revisions", sa.Column("held", sa.Text))
