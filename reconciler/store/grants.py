"""The rights that a role needs on PostgreSQL, as SQL and as a check."""

from collections.abc import Iterator, Mapping
from typing import Literal

import sqlalchemy as sa

from reconciler.store import tables, wowbits_tables
from reconciler.store.foreign_keys import foreign_keys
from reconciler.store.transaction import Transaction

Duty = Literal["plan", "server", "apply"]

_READ = ("SELECT",)
_WRITE = ("SELECT", "INSERT", "UPDATE", "DELETE")
_STATE = (
    *wowbits_tables.MANAGED,
    *(tables.version, tables.projects, tables.resources, tables.agent_tools, tables.contents),
)
_HISTORY = (tables.revisions, tables.ancestors, tables.checked)


RIGHTS: Mapping[Duty, Mapping[sa.Table, tuple[str, ...]]] = {
    "plan": dict.fromkeys((*_STATE, *_HISTORY), _READ),
    "server": {
        **dict.fromkeys(_STATE, _READ),
        **dict.fromkeys(tables.CONVERSATION_TABLES, _WRITE),
        tables.resolutions: ("SELECT", "INSERT"),
        tables.runs: ("SELECT", "INSERT", "DELETE"),  # so the role also serves `runs` and `gc`
    },
    "apply": dict.fromkeys((*_STATE, *_HISTORY), _WRITE),
}


def grant_statements(transaction: Transaction, duty: Duty, role: str) -> Iterator[str]:
    """Statements that leave the role with these rights and no others on the schema's tables."""
    quote = transaction.connection.dialect.identifier_preparer.quote
    schema, role = quote(transaction.schema or ""), quote(role)
    yield f"REVOKE ALL ON ALL TABLES IN SCHEMA {schema} FROM {role};"
    yield f"ALTER DEFAULT PRIVILEGES IN SCHEMA {schema} REVOKE ALL ON TABLES FROM {role};"
    yield f"GRANT USAGE ON SCHEMA {schema} TO {role};"
    for table, rights in RIGHTS[duty].items():
        if transaction.has(table):
            yield f"GRANT {', '.join(rights)} ON {schema}.{table.name} TO {role};"
    # To tell whether a row may be deleted takes only the column that refers to it.
    for key in sorted(foreign_keys(transaction)) if duty != "server" else ():
        other = quote(key.schema or "")
        if other != schema:
            yield f"GRANT USAGE ON SCHEMA {other} TO {role};"
        yield f"GRANT SELECT ({quote(key.column)}) ON {other}.{quote(key.table)} TO {role};"


def absent_tables(transaction: Transaction, duty: Duty) -> list[str]:
    return [table.name for table in RIGHTS[duty] if not transaction.has(table)]


def lacking_rights(transaction: Transaction, duty: Duty) -> list[str]:
    """What the connected role lacks on the tables that exist, such as "INSERT on agents"."""
    needed = [
        (right, table.name)
        for table, rights in RIGHTS[duty].items()
        for right in rights
        if transaction.is_postgres and transaction.has(table)
    ]
    checks = (sa.func.has_table_privilege(table, right) for right, table in needed)
    held = transaction.connection.execute(sa.select(*checks)).one() if needed else ()
    return [
        f"{right} on {table}" for (right, table), has in zip(needed, held, strict=True) if not has
    ]


def may_migrate(transaction: Transaction) -> bool:
    """Whether the connected role may create tables in the schema, and alter those that are ours."""
    if not transaction.is_postgres:
        return True
    query = sa.text("""
        SELECT has_schema_privilege(current_schema(), 'CREATE') AND NOT EXISTS (
            SELECT FROM pg_tables
            WHERE schemaname = current_schema() AND tablename = :ours
              AND NOT pg_has_role(tableowner, 'USAGE'))
    """)
    return bool(transaction.connection.scalar(query, {"ours": tables.projects.name}))
