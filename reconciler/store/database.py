"""The ways into the database: a read-only snapshot, the apply's transaction, and a short write."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import sqlalchemy as sa
from sqlalchemy.exc import DBAPIError

from reconciler.model.digests import content_digest
from reconciler.store import wowbits_tables
from reconciler.store.location import Location
from reconciler.store.transaction import DatabaseError, Transaction
from reconciler.store.waits import bounded_waits

LOCK_TIMEOUT = 60.0
_LOCK_KEY = int.from_bytes(b"wowbits")

# Without row_security, a query that a policy would filter fails instead of returning fewer rows.
# Supabase's default for extra_float_digits rounds what is read.
_SESSION = "SET LOCAL row_security = off; SET LOCAL extra_float_digits = 3"


class Database:
    """With `patience`, a statement fails once PostgreSQL has been silent for that many seconds."""

    def __init__(self, location: Location, *, patience: float | None = None) -> None:
        self.location = location
        self._patience = patience
        self._schema: str | None = None  # known from the first transaction on

    def __str__(self) -> str:
        named = self._schema not in (None, "public")
        return f"{self.location}, schema {self._schema}" if named else str(self.location)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Let go of the connection. The next transaction opens another."""
        if "_engine" in self.__dict__:
            self._engine.dispose()

    @property
    def exists(self) -> bool:
        return self.location.file is None or self.location.file.exists()

    @contextmanager
    def snapshot(self) -> Iterator[Transaction]:
        """One consistent view. It writes nothing, creates nothing and takes no write lock."""
        with self._explained(), self._engine.connect() as connection:
            if self.location.file:
                connection.exec_driver_sql("PRAGMA query_only = ON")
                connection.exec_driver_sql("BEGIN")
            else:
                connection.exec_driver_sql(
                    f"SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY; {_SESSION}"
                )
            transaction = Transaction(connection)
            self._schema = transaction.schema
            yield transaction

    @contextmanager
    def locked(self, timeout: float = LOCK_TIMEOUT) -> Iterator[Transaction]:
        """A transaction that excludes other writers, and commits unless its block raises.

        Every lock ends with the transaction, so none is ever left to clear by hand.
        """
        if file := self.location.file:
            file.parent.mkdir(parents=True, exist_ok=True)
            if not file.exists():
                file.touch(0o600)
        milliseconds = round(min(max(1, timeout * 1000), 2**31 - 1))
        with self._explained(), self._engine.connect() as connection:
            yield (_lock_sqlite if file else _lock_postgres)(connection, milliseconds)
            try:
                connection.commit()
            except DBAPIError as error:
                if not error.connection_invalidated:
                    raise
                raise DatabaseError(
                    f"The connection to {self.location} was lost during the commit, so either "
                    "all of it landed or none. Run `wowbits plan` to see which."
                ) from None

    @contextmanager
    def writing(self) -> Iterator[sa.Connection]:
        """A short write that neither takes nor waits for an apply's lock, as a server makes."""
        with self._explained(closing=""), self._engine.begin() as connection:
            if self.location.file:
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            yield connection

    def value(self, query: str, parameters: Any) -> Any:
        """The one value of one SELECT in the driver's form, without a snapshot's round trips."""
        with self._explained(closing=""), self._engine.connect() as connection:
            if not self.location.file:
                connection.execution_options(isolation_level="AUTOCOMMIT")
                query = f"{_SESSION}; {query}"  # sent together, they are one transaction
            return connection.exec_driver_sql(query, parameters).scalar()

    def identity(self, transaction: Transaction) -> str:
        """Identifies the database, whatever URL or role reaches it. A copy has another identity."""
        if self.location.file:
            return str(self.location.file)
        *server, role = transaction.connection.exec_driver_sql(
            "SELECT system_identifier, current_database(), current_schema(), session_user "
            "FROM pg_control_system()"
        ).one()
        # Supabase's projects may come from one image. Its pooler tells them apart by a login of
        # ROLE.PROJECT, and passes on the role alone.
        login = self.location.url.username or ""
        tenant = login.removeprefix(f"{role}.") if login.startswith(f"{role}.") else ""
        return "/".join(map(str, (*server, tenant)))

    @cached_property
    def _engine(self) -> sa.Engine:
        if file := self.location.file:
            return sa.create_engine(
                "sqlite://",
                creator=lambda: _connect_sqlite(file),
                poolclass=sa.NullPool,
                hide_parameters=True,
            )
        defaults = {"connect_timeout": "10", "application_name": "wowbits"}
        url = self.location.url
        return sa.create_engine(
            url.update_query_dict({k: v for k, v in defaults.items() if k not in url.query}),
            connect_args=bounded_waits(self._patience) if self._patience else {},
            client_encoding="utf8",
            executemany_mode="values_plus_batch",
            executemany_batch_page_size=1000,
            use_native_hstore=False,
            pool_pre_ping=True,
            hide_parameters=True,
        )

    @contextmanager
    def _explained(self, closing: str = " Nothing was changed.") -> Iterator[None]:
        try:
            yield
        except DBAPIError as error:
            raise DatabaseError(self._explain(error) + closing) from None

    def _explain(self, error: DBAPIError) -> str:
        # Later lines quote the failing row, which may hold secrets.
        cause = self.location.redact(str(error.orig).strip().partition("\n")[0]).rstrip(".")
        code = getattr(error.orig, "pgcode", None)
        if code == "55P03" or cause == "database is locked":
            return (
                f"{self.location} stayed locked by another apply or an open transaction. "
                "Try again, or wait longer with --lock-timeout."
            )
        if code == "42501" and "row-level security" in cause:
            cause += (
                ". A plan from filtered rows would be wrong. Use the tables' owner, "
                "or a role with BYPASSRLS (see docs/database.md)"
            )
        elif code == "42501" and "must be owner" in cause:
            cause += ". Only their owner can upgrade the tables, so apply once as that role"
        elif code == "42501":
            cause += ". `wowbits grants` prints the rights that a role needs"
        elif code in ("42703", "42804") or cause.startswith("no such column"):
            cause += (
                ". A table there has the name of one of WowBits' tables, but other columns. If it "
                "is another application's, give wowbits a database or a schema of its own "
                "(see docs/database.md)"
            )
        return f"Cannot use {self.location}: {cause}."


def _connect_sqlite(file: Path) -> sqlite3.Connection:
    # Readers open the file for writing too: they must be able to undo a killed apply's journal.
    target = f"{file.as_uri()}?mode=rw" if file.exists() else ":memory:"
    connection = sqlite3.connect(target, uri=True, timeout=LOCK_TIMEOUT, isolation_level=None)
    connection.create_function("sha256_hex", 1, content_digest, deterministic=True)
    return connection


def _lock_sqlite(connection: sa.Connection, milliseconds: int) -> Transaction:
    connection.exec_driver_sql(f"PRAGMA busy_timeout = {milliseconds}")
    connection.exec_driver_sql("PRAGMA foreign_keys = ON")
    connection.exec_driver_sql("PRAGMA secure_delete = ON")  # what is dropped may hold secrets
    connection.exec_driver_sql("PRAGMA cache_spill = OFF")  # readers wait only for the commit
    connection.exec_driver_sql("BEGIN IMMEDIATE")
    return Transaction(connection, is_locked=True)


def _lock_postgres(connection: sa.Connection, milliseconds: int) -> Transaction:
    # READ COMMITTED, so that reads after the wait see what the previous holder committed.
    connection.exec_driver_sql(
        f"SET TRANSACTION ISOLATION LEVEL READ COMMITTED; {_SESSION}; "
        f"SET LOCAL lock_timeout = {milliseconds}; "
        "SET LOCAL idle_in_transaction_session_timeout = '10min'; "
        f"SELECT pg_advisory_xact_lock({_LOCK_KEY})"
    )
    transaction = Transaction(connection, is_locked=True)
    # Hand edits take no advisory lock. This makes them wait too, while readers carry on.
    if managed := [table.name for table in wowbits_tables.MANAGED if transaction.has(table)]:
        connection.exec_driver_sql(f"LOCK TABLE {', '.join(managed)} IN SHARE ROW EXCLUSIVE MODE")
    return transaction
