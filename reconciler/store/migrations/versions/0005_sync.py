"""What `sync`, `suspend` and `status` keep of each project."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    for name in ("branch_commit", "suspension", "last_sync"):
        op.add_column("reconciler_projects", sa.Column(name, sa.Text))
