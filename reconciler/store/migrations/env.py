"""Alembic runs this file, inside the transaction that the apply already holds."""

from alembic import context

from reconciler.store import tables

context.configure(
    connection=context.config.attributes["connection"], version_table=tables.version.name
)
context.run_migrations()
