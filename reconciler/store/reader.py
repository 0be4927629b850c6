"""Reading the state, in a number of statements that does not depend on its size."""

from collections import defaultdict
from typing import Any

import sqlalchemy as sa

from reconciler.model.address import Address
from reconciler.model.kinds import KINDS, Function, Node, Spec
from reconciler.model.kinds.spec import same
from reconciler.model.state import Damage, Deployment, Record, Row, State
from reconciler.store import forms, tables
from reconciler.store.contents import code_digest
from reconciler.store.database import Database
from reconciler.store.mapping import LINKS, TABLES, Names, to_fields
from reconciler.store.transaction import Transaction

# The parent's kind and id, then "tools", "skills" or "order", to the children's names.
Children = dict[tuple[str, str], dict[str, list[str]]]


def read_deployments(transaction: Transaction) -> dict[str | None, Deployment]:
    return {
        name or None: Deployment(id_, name or None, *rest)
        for id_, name, *rest in transaction.rows(tables.projects)
    }


def current_state(database: Database) -> State:
    """The state, from a snapshot of its own."""
    with database.snapshot() as transaction:
        return read_state(transaction)


def read_state(transaction: Transaction) -> State:
    deployments = read_deployments(transaction)
    records = _read_records(transaction, {d.id: d.name for d in deployments.values()})
    found = {kind: _read_table(transaction, table) for kind, table in TABLES.items()}
    names = {kind: {row["id"]: row["name"] for row in rows} for kind, rows in found.items()}
    children = _read_links(transaction, names)
    rows = {}
    for kind, table_rows in found.items():
        for columns in table_rows:
            address, key = Address(kind, columns["name"]), (kind, columns["id"])
            record = records.pop(key, None)
            spec, damage = _live_spec(address, columns, record, names, children.get(key, {}))
            if record and same(record.spec, spec):
                spec = record.spec  # one object for both: less memory, and `is` finds no drift
            rows[address] = Row(columns["id"], spec, record, damage)
    # Where WowBits has no table for a kind, the record is all that there is.
    rows |= {
        r.address: Row(r.id, r.spec, r) for r in records.values() if r.address.kind not in TABLES
    }
    vanished = tuple(record for record in records.values() if record.address.kind in TABLES)
    return State(rows, vanished, deployments)


def read_checked(transaction: Transaction) -> frozenset[str]:
    query = sa.select(tables.checked.c.member)
    return frozenset(member for (member,) in transaction.rows(tables.checked, query))


def _read_records(
    transaction: Transaction, owners: dict[str, str | None]
) -> dict[tuple[str, str], Record]:
    return {
        (kind, id_): Record(
            id_, Address(kind, name), forms.open_record(kind, text), owners.get(owner), source
        )
        for kind, id_, name, owner, source, text in transaction.rows(tables.resources)
    }


def _read_table(transaction: Transaction, table: sa.Table) -> list[dict[str, Any]]:
    """All rows, numbers as they are and the rest as text. Code stays behind; its digest comes."""
    columns: dict[str, Any] = {
        column.name: sa.type_coerce(column, sa.types.NullType())
        if isinstance(column.type, sa.Float | sa.Integer)
        else sa.cast(column, sa.Text)
        for column in table.columns
    }
    if "code" in columns:
        columns["code"] = code_digest(transaction)
    query = sa.select(*(column.label(name) for name, column in columns.items()))
    return [dict(zip(columns, row, strict=True)) for row in transaction.rows(table, query)]


def _read_links(transaction: Transaction, names: Names) -> Children:
    queries: list[Any] = [
        sa.select(
            sa.literal_column(str(number)),
            sa.cast(link.table.c[link.parent], sa.Text),
            sa.cast(link.table.c[link.child], sa.Text),
            (link.table.c.sequence_num if link.ordered else sa.literal_column("0")).label("step"),
        )
        for number, link in enumerate(LINKS)
        if transaction.has(link.table)
    ]
    children: Children = defaultdict(lambda: defaultdict(list))
    if not queries:
        return children
    query = sa.union_all(*queries).order_by("step", sa.text("3"))
    for number, parent, child, _ in transaction.connection.execute(query).all():
        link = LINKS[number]
        # SQLite files may hold links to rows that are gone. Nothing can follow those.
        if (name := names[link.child_kind].get(child)) is not None:
            field = "order" if link.ordered else f"{link.child_kind}s"
            children[link.parent_kind, parent][field].append(name)
    return children


def _live_spec(
    address: Address,
    columns: dict[str, Any],
    record: Record | None,
    names: Names,
    children: dict[str, list[str]],
) -> tuple[Spec, Damage | None]:
    """What the row's columns and links say, laid over the record for the fields that they lack."""
    spec_type, fields = KINDS[address.kind], to_fields(address.kind, columns, names)
    damage = None
    if issubclass(spec_type, Node):
        members, order = children.get("skills", []), children.get("order", [])
        mode = columns["exec_mode"] or "NULL"
        sequential = mode.lower() == "sequential"
        fields |= {"tools": children.get("tools"), "skills": order if sequential else members}
        stray = _stray_links(members, order, sequential) if order or members else None
        malformed = not columns["exec_mode"] or mode != mode.upper()
        if stray or malformed:
            damage = Damage(stray or None, mode if malformed else None)
    spec = spec_type.from_fields(address.name, record.spec.under(fields) if record else fields)
    if isinstance(spec, Function):
        spec = spec.with_value(("files", spec.entry_file), columns["code"])
    return spec, damage


def _stray_links(members: list[str], order: list[str], sequential: bool) -> dict[str, str]:
    """The skills on which the membership table and the order table disagree, and how."""
    if sequential:
        stray = dict.fromkeys({*members} - {*order}, "attached, but has no step")
        stray |= dict.fromkeys({*order} - {*members}, "has a step, but is not attached")
    else:
        stray = dict.fromkeys(order, "has a step, but the mode is not sequential")
        if len({*members}) < len(members):
            stray |= {name: "attached twice" for name in members if members.count(name) > 1}
    return dict(sorted(stray.items()))
