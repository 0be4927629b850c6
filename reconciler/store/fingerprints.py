"""Telling whether some rows have changed, with one statement whose answer is one digest."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import reduce
from typing import Any, Self

import sqlalchemy as sa
from sqlalchemy.dialects.postgresql import aggregate_order_by

from reconciler.store import tables
from reconciler.store.database import Database
from reconciler.store.reader import Conditions
from reconciler.store.transaction import Transaction

Columns = Mapping[sa.Table, Iterable[str]]

# Every apply changes a revision, and every migration the version.
_ALWAYS: Conditions = {tables.projects: sa.true(), tables.version: sa.true()}
_ALWAYS_COLUMNS: Columns = {tables.projects: ("id", "name", "revision")}


@dataclass(frozen=True)
class Fingerprint:
    """The statement is compiled once, and leaves nothing on a connection, so any pooler will do."""

    query: str
    parameters: Any
    digest: str

    @classmethod
    def of(cls, transaction: Transaction, rows: Conditions, columns: Columns) -> Self:
        """Of the rows as the transaction sees them. `columns` may narrow what counts of a table."""
        columns = {**_ALWAYS_COLUMNS, **columns}
        parts = [
            sa.select(_as_text(transaction, table, columns.get(table, table.c.keys()))).where(only)
            if transaction.has(table)
            else _once_created(transaction, table)
            for table, only in {**_ALWAYS, **rows}.items()
        ]
        connection = transaction.connection
        compiled = _digest(transaction, sa.union_all(*parts).subquery()).compile(connection)
        expanded = compiled.construct_expanded_state()
        parameters = expanded.positional_parameters if compiled.positional else expanded.parameters
        digest = connection.exec_driver_sql(expanded.statement, parameters).scalar_one()
        return cls(expanded.statement, parameters, digest)

    def still_holds(self, database: Database) -> bool:
        return bool(database.value(self.query, self.parameters) == self.digest)


def _as_text(transaction: Transaction, table: sa.Table, names: Iterable[str]) -> Any:
    label: Any = sa.literal_column(f"'{table.name}'", sa.Text)
    values = [table.c[name] for name in names]
    if transaction.is_postgres:
        return sa.cast(sa.func.row(label, *values), sa.Text).label("line")
    # As bytes, since SQLite's quote() ends a text at its first NUL.
    quoted = (sa.func.quote(sa.cast(value, sa.LargeBinary), type_=sa.Text) for value in values)
    return reduce(lambda left, right: left + right, quoted, label).label("line")


def _once_created(transaction: Transaction, table: sa.Table) -> sa.Select[Any]:
    """A line that appears when a table that is missing now has been created."""
    line = sa.select(sa.literal(table.name).label("line"))
    if transaction.is_postgres:
        return line.where(sa.func.to_regclass(table.name).is_not(None))
    return line.select_from(sa.table("sqlite_master")).where(sa.column("name") == table.name)


def _digest(transaction: Transaction, lines: sa.Subquery) -> sa.Select[Any]:
    if transaction.is_postgres:
        in_order: Any = aggregate_order_by(sa.literal_column("''"), lines.c.line.collate("C"))
        text = sa.func.coalesce(sa.func.string_agg(lines.c.line, in_order), "")
        return sa.select(sa.func.encode(sa.func.sha256(sa.func.textsend(text)), "hex"))
    # SQLite reads unchanged rows in the same order. If it did not, they would only be read again.
    joined = sa.func.coalesce(sa.func.group_concat(lines.c.line), "")
    return sa.select(sa.func.sha256_hex(sa.cast(joined, sa.LargeBinary)))
