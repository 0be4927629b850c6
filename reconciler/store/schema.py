"""Bringing the tables up to date, as part of a locked transaction."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import sqlalchemy as sa

from reconciler.store import tables, wowbits_tables
from reconciler.store.database import Database
from reconciler.store.transaction import Transaction

_SUPABASE_API_ROLES = ("anon", "authenticated", "service_role")


def upgrade(transaction: Transaction) -> None:
    """Create the WowBits tables that are missing, and migrate ours."""
    absent = [table for table in _wanted(transaction) if not transaction.has(table)]
    if not absent and transaction.version == tables.VERSIONS[-1]:
        return
    with _in_first_schema(transaction):
        if absent:
            wowbits_tables.metadata.create_all(transaction.connection, absent)
        if transaction.version != tables.VERSIONS[-1]:
            _migrate(transaction.connection)
            transaction.version = tables.VERSIONS[-1]
    ours = {*tables.metadata.tables, tables.version.name}
    created = (ours - transaction.tables) | {table.name for table in absent}
    _close_to_api_roles(transaction.connection, created)
    transaction.tables |= created


def _wanted(transaction: Transaction) -> list[sa.Table]:
    """WowBits' tables. Those for its chat are left out if another application has such a name."""
    everything = wowbits_tables.metadata.sorted_tables
    chat = [table for table in everything if table not in wowbits_tables.MANAGED]
    if not all(map(transaction.has, chat)):
        inspector = sa.inspect(transaction.connection)
        for table in filter(transaction.has, chat):
            found = {column["name"]: column["type"] for column in inspector.get_columns(table.name)}
            if not {*table.c.keys()} <= found.keys() or isinstance(found["id"], sa.Integer):
                return list(wowbits_tables.MANAGED)
    return everything


@contextmanager
def _in_first_schema(transaction: Transaction) -> Iterator[None]:
    """Hide the later schemas of search_path, or their tables and types would pass for ours."""
    if not transaction.is_postgres:
        yield
        return
    execute = transaction.connection.exec_driver_sql
    search_path = execute("SHOW search_path").scalar()
    execute("SELECT set_config('search_path', quote_ident(current_schema()), true)")
    yield
    execute("SELECT set_config('search_path', %s, true)", (search_path,))  # triggers may need it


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
