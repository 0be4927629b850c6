"""Bringing the tables up to date, as part of a locked transaction."""

from collections.abc import Iterable

import sqlalchemy as sa

from reconciler.store import tables, wowbits_tables
from reconciler.store.database import Database
from reconciler.store.transaction import Transaction

_SUPABASE_API_ROLES = ("anon", "authenticated", "service_role")


def upgrade(transaction: Transaction) -> None:
    """Create the WowBits tables that are missing, and migrate ours."""
    wanted = {*wowbits_tables.metadata.tables, *tables.metadata.tables, tables.version.name}
    missing = wanted - transaction.tables
    if absent := [t for t in wowbits_tables.metadata.sorted_tables if t.name in missing]:
        wowbits_tables.metadata.create_all(transaction.connection, absent)
    if transaction.version != tables.VERSIONS[-1]:
        _migrate(transaction.connection)
        transaction.version = tables.VERSIONS[-1]
    _close_to_api_roles(transaction.connection, missing)
    transaction.tables |= missing


def ensure_tables(database: Database, needed: Iterable[sa.Table]) -> None:
    """Migrate only if one of the tables is missing, so that a server needs no right to do so."""
    with database.snapshot() as transaction:
        if all(map(transaction.has, needed)):
            return
    with database.locked() as transaction:
        upgrade(transaction)


def _close_to_api_roles(connection: sa.Connection, table_names: Iterable[str]) -> None:
    """Take back what Supabase grants to its REST API on new tables. Names are given as SQL."""
    names = ", ".join(sorted(table_names))
    if not names or connection.dialect.name != "postgresql":
        return
    query = sa.text("SELECT rolname FROM pg_roles WHERE rolname = ANY(:roles)")
    if roles := connection.scalars(query, {"roles": list(_SUPABASE_API_ROLES)}).all():
        connection.exec_driver_sql(f"REVOKE ALL ON {names} FROM {', '.join(roles)}")


def _migrate(connection: sa.Connection) -> None:
    # Imported here: Alembic is slow to load, and most applies have nothing to migrate.
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", "reconciler.store:migrations")
    command.upgrade(config, "head")
