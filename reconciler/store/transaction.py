"""An open transaction, and the statements that differ between the two databases."""

import json
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import Any

import sqlalchemy as sa
from sqlalchemy.dialects import postgresql, sqlite

from reconciler.model.digests import canonical
from reconciler.model.errors import WowbitsError
from reconciler.store import tables

_BATCH_ROWS = 10_000
# Only the first schema of search_path is used. The later ones' tables are listed apart.
_POSTGRES_TABLES = """
    SELECT current_schema(), current_user, current_setting('search_path'),
        array_agg(relname::text) FILTER (WHERE nspname = current_schema()),
        array_agg(relname::text) FILTER (WHERE nspname <> current_schema())
    FROM pg_class JOIN pg_namespace ON pg_namespace.oid = relnamespace
    WHERE relkind IN ('r', 'p', 'v', 'f') AND nspname = ANY (current_schemas(false))
"""
_SCHEMA_NAME = re.compile(r'"((?:[^"]|"")*)"|([^\s,]+)')


class DatabaseError(WowbitsError):
    code = "database"


class Transaction:
    """A connection in a transaction, with the names of the tables that exist there."""

    def __init__(self, connection: sa.Connection, *, is_locked: bool = False) -> None:
        self.connection = connection
        self.is_locked = is_locked  # whether it is the one transaction that may write resources
        self.is_postgres = connection.dialect.name == "postgresql"
        self.schema: str | None = None  # on PostgreSQL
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

    def stream(self, table: sa.Table, query: sa.Executable) -> Iterator[Any]:
        """As `rows`, but only a few of them are Python objects at any one time."""
        if self.has(table):
            for batch in self.connection.execute(query).partitions(500):
                yield from batch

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
        self.schema, role, search_path, names, behind = execute(_POSTGRES_TABLES).one()
        _require_first_schema(self.schema, role, search_path)
        found = set(names or ())
        if tables.version.name in found and "agents" not in found and "agents" in (behind or ()):
            raise DatabaseError(
                f'The reconciler_* tables are in the schema "{self.schema}", but the WowBits '
                "tables are in a later one of search_path. Move them into one schema with "
                "ALTER TABLE ... SET SCHEMA, and name that one first.",
                code="wrong-schema",
            )
        return found


def insert_into(connection: sa.Connection, table: sa.Table) -> sqlite.Insert | postgresql.Insert:
    """An INSERT that can be given an ON CONFLICT clause."""
    return sqlite.insert(table) if connection.dialect.name == "sqlite" else postgresql.insert(table)


def _require_first_schema(schema: str | None, role: str, search_path: str) -> None:
    """PostgreSQL passes over a schema that is missing or closed to the role. We must not."""
    named = [
        quoted.replace('""', '"') or bare.lower()
        for quoted, bare in _SCHEMA_NAME.findall(search_path)
    ]
    if named[:1] == ["$user"] and schema == role:
        return
    first = next((name for name in named if name != "$user"), "")
    if schema != first:
        raise DatabaseError(
            f'This database role cannot use the schema "{first}", which comes first in its '
            "search_path. Create it, or grant the role USAGE on it (see docs/database.md).",
            code="wrong-schema",
        )
