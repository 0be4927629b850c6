"""Rows that an apply does not manage, but that refer to ours: chat history, or a user's tables."""

from collections.abc import Collection, Iterable
from typing import NamedTuple

import sqlalchemy as sa

from reconciler.store.mapping import TABLES
from reconciler.store.transaction import Transaction
from reconciler.store.wowbits_tables import MANAGED

# Each foreign key to an id, as the fields of a `ForeignKey`.
_POSTGRES = """
    SELECT nspname, source.relname, own.attname, target.relname,
        has_column_privilege(conrelid, own.attnum, 'SELECT')
        AND has_schema_privilege(source.relnamespace, 'USAGE')
        AND NOT row_security_active(conrelid)
    FROM pg_constraint
    JOIN pg_class source ON source.oid = conrelid
    JOIN pg_namespace ON pg_namespace.oid = source.relnamespace
    JOIN pg_class target ON target.oid = confrelid
        AND target.relnamespace = quote_ident(current_schema())::regnamespace
    JOIN pg_attribute own ON (own.attrelid, own.attnum) = (conrelid, conkey[1])
    JOIN pg_attribute key ON (key.attrelid, key.attnum) = (confrelid, confkey[1])
    WHERE contype = 'f' AND key.attname = 'id'
"""
_SQLITE = """
    SELECT NULL, source.name, link."from", link."table", TRUE
    FROM sqlite_master source, pragma_foreign_key_list(source.name) link
    WHERE source.type = 'table' AND coalesce(link."to", 'id') = 'id'
"""


class ForeignKey(NamedTuple):
    schema: str | None
    table: str
    column: str
    target: str  # the table that it leads to
    is_readable: bool


def foreign_keys(transaction: Transaction) -> list[ForeignKey]:
    """The keys that lead to a resource's row from a table that an apply does not manage."""
    managed, targets = ({table.name for table in tables} for tables in (MANAGED, TABLES.values()))
    rows = transaction.connection.exec_driver_sql(_POSTGRES if transaction.is_postgres else _SQLITE)
    return [
        key
        for key in map(ForeignKey._make, rows)
        if key.target in targets and (key.schema != transaction.schema or key.table not in managed)
    ]


def referring_tables(
    transaction: Transaction, keys: Iterable[ForeignKey], ids: Collection[str]
) -> dict[str, str]:
    """For each of the ids that a row refers to by one of the keys, the name of that row's table."""
    queries = []
    for key in keys:
        table = sa.table(key.table, sa.column(key.column), schema=key.schema)
        id_ = sa.cast(table.c[key.column], sa.Text)
        queries.append(sa.select(id_, sa.literal(key.table)).where(transaction.among(id_, ids)))
    return dict(transaction.connection.execute(sa.union(*queries)).all()) if queries else {}
