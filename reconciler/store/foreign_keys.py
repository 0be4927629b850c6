"""Rows that an apply does not manage, but that refer to ours: chat history, or a user's tables."""

from collections.abc import Collection

import sqlalchemy as sa

from reconciler.store.mapping import TABLES
from reconciler.store.transaction import Transaction
from reconciler.store.wowbits_tables import MANAGED

# Each foreign key to an id: its schema, table and column, and the table that it leads to.
_POSTGRES = """
    SELECT nspname, source.relname, own.attname, target.relname FROM pg_constraint
    JOIN pg_class source ON source.oid = conrelid
    JOIN pg_namespace ON pg_namespace.oid = source.relnamespace
    JOIN pg_class target ON target.oid = confrelid AND pg_table_is_visible(confrelid)
    JOIN pg_attribute own ON (own.attrelid, own.attnum) = (conrelid, conkey[1])
    JOIN pg_attribute key ON (key.attrelid, key.attnum) = (confrelid, confkey[1])
    WHERE contype = 'f' AND key.attname = 'id'
"""
_SQLITE = """
    SELECT NULL, source.name, link."from", link."table"
    FROM sqlite_master source, pragma_foreign_key_list(source.name) link
    WHERE source.type = 'table' AND coalesce(link."to", 'id') = 'id'
"""


def referring_tables(transaction: Transaction, ids: Collection[str]) -> dict[str, str]:
    """For each of the ids that such a row refers to, the name of that row's table."""
    if not ids:
        return {}
    managed, targets = ({table.name for table in tables} for tables in (MANAGED, TABLES.values()))
    keys = transaction.connection.exec_driver_sql(_POSTGRES if transaction.is_postgres else _SQLITE)
    queries = []
    for schema, source, column, target in keys.all():
        if target in targets and source not in managed:
            id_ = sa.cast(sa.table(source, sa.column(column), schema=schema).c[column], sa.Text)
            queries.append(sa.select(id_, sa.literal(source)).where(transaction.among(id_, ids)))
    return dict(transaction.connection.execute(sa.union(*queries)).all()) if queries else {}
