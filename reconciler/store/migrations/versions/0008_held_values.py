"""What a rollback still holds, and which commits' files a revision has matched."""

import sqlalchemy as sa
from alembic import op

revision = "0008"
down_revision = "0007"


def upgrade() -> None:
    op.add_column("reconciler_revisions", sa.Column("held", sa.Text))
    op.add_column("reconciler_revisions", sa.Column("matched", sa.Text))
