"""An open transaction, and the statements that differ between the two databases."""

import json
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

import sqlalchemy as sa

from reconciler.model.digests import canonical
from reconciler.model.errors import WowbitsError
from reconciler.store import tables

_BATCH_ROWS = 10_000
_POSTGRES_TABLES = """
    SELECT current_schema(), array(
        SELECT relname::text FROM pg_class
        WHERE relkind IN ('r', 'p', 'v', 'f') AND pg_table_is_visible(oid)
          AND relnamespace <> 'pg_catalog'::regnamespace)
"""


class DatabaseError(WowbitsError):
    code = "database"


class Transaction:
    """A connection in a transaction, with the names of the tables that exist there."""

    def __init__(self, connection: sa.Connection) -> None:
        self.connection = connection
        self.is_postgres = connection.dialect.name == "postgresql"
        self.tables = self._find_tables()
        self.version: str | None = None
        if self.has(tables.version):
            self.version = connection.scalar(sa.select(tables.version))
        if self.version not in (None, *tables.VERSIONS):
            raise DatabaseError(
                f"The database was written by a newer wowbits (its schema version is "
                f"{self.version}; this one knows up to {tables.VERSIONS[-1]}). "
                "Upgrade wowbits. Nothing was changed.",
                code="newer-format",
            )

    def has(self, table: sa.Table) -> bool:
        return table.name in self.tables

    def rows(self, table: sa.Table, query: sa.Executable | None = None) -> list[Any]:
        """The rows of a query on the table, or none if the table is yet to be created."""
        if not self.has(table):
            return []
        return list(self.connection.execute(self.select(table) if query is None else query).all())

    def select(self, columns: sa.Table | Iterable[sa.Column[Any]]) -> sa.Select[Any]:
        """Select our columns, with NULL for those that a migration is yet to add."""
        return sa.select(
            *(
                sa.null().label(column.name)
                if column.info.get("since", "") > (self.version or "")
                else column
                for column in (columns.c if isinstance(columns, sa.Table) else columns)
            )
        )

    def insert(self, table: sa.Table, rows: Sequence[Mapping[str, Any]]) -> None:
        """Insert rows that have the same keys. PostgreSQL gets them as JSON, which is quickest."""
        if rows and not self.is_postgres:
            self.connection.execute(table.insert(), rows)
        elif rows:
            columns = ", ".join(rows[0])
            statement = (
                f"INSERT INTO {table.name} ({columns}) "
                f"SELECT {columns} FROM json_populate_recordset(NULL::{table.name}, %s)"
            )
            for start in range(0, len(rows), _BATCH_ROWS):
                batch = rows[start : start + _BATCH_ROWS]
                text = json.dumps(batch, ensure_ascii=False, default=str)
                self.connection.exec_driver_sql(statement, (text,))

    def among(self, column: sa.ColumnElement[Any], values: Collection[str]) -> Any:
        """`column IN values` with one parameter, so that no number of values needs batches."""
        listed = canonical(sorted(values))
        if not self.is_postgres:
            return column.in_(sa.select(sa.func.json_each(listed).table_valued("value")))
        items = sa.func.json_array_elements_text(sa.cast(sa.literal(listed), sa.JSON))
        return column.in_(sa.select(sa.cast(items, column.type)))

    def _find_tables(self) -> set[str]:
        execute = self.connection.exec_driver_sql
        if not self.is_postgres:
            return set(execute("SELECT name FROM sqlite_master").scalars())
        schema, names = execute(_POSTGRES_TABLES).one()
        if schema is None:
            raise DatabaseError(
                "This database role can use no schema, so the database would look empty. "
                "Grant it USAGE on the schema that holds the tables (see docs/database.md)."
            )
        return set(names)
