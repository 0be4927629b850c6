"""Where each revision came from, and which rollbacks still hold."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.drop_column("reconciler_projects", "rolled_back")  # the revisions tell the same
    op.add_column("reconciler_projects", sa.Column("branch_revision", sa.Integer))
    op.add_column("reconciler_projects", sa.Column("settled_revision", sa.Integer))
    op.add_column("reconciler_revisions", sa.Column("origin", sa.Text))
    op.add_column("reconciler_revisions", sa.Column("subject", sa.Text))
