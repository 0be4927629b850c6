"""Reading the state, in a number of statements that does not depend on its size."""

import sys
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from itertools import repeat
from typing import Any, TypeVar

import sqlalchemy as sa

from reconciler.model.address import Address
from reconciler.model.digests import canonical
from reconciler.model.kinds import KINDS, Function, Node, Spec
from reconciler.model.kinds.spec import same
from reconciler.model.state import Damage, Record, Row, State
from reconciler.store import forms, tables
from reconciler.store.contents import code_digest
from reconciler.store.database import Database
from reconciler.store.mapping import (
    JSON_COLUMNS,
    LINKS,
    TABLES,
    Names,
    read_json,
    to_columns,
    to_fields,
)
from reconciler.store.projects import read_deployments
from reconciler.store.transaction import Transaction

# From the number of a link table in `LINKS` and a parent's id, to the children's ids in order.
Children = dict[tuple[int, str], list[str]]
ChildNames = dict[str, list[str]]  # the names of one row's "tools", "skills" and ordered "steps"
# Which rows to read of each table. Of a table that is not named, none are read.
Conditions = Mapping[sa.Table, sa.ColumnElement[bool]]

_Query = TypeVar("_Query", bound=sa.Select[*tuple[Any, ...]])

_NUMBERED = {
    kind: [(number, link) for number, link in enumerate(LINKS) if link.parent_kind == kind]
    for kind in TABLES
}


def current_state(database: Database) -> State:
    """The state, from a snapshot of its own."""
    with database.snapshot() as transaction:
        return read_state(transaction)


def read_state(transaction: Transaction, only: Conditions | None = None) -> State:
    """With `only`, a part of the state. A link to a row outside that part is left out."""
    deployments = read_deployments(transaction)
    records = _read_records(transaction, {d.id: d.name for d in deployments.values()}, only)
    children = _read_links(transaction, only)
    names: dict[str, dict[str, str]] = {}
    rows: dict[Address, Row] = {}

    def id_of(used: Address) -> str:
        return row.id if (row := rows.get(used)) else ""

    def add(kind: str, columns: dict[str, Any]) -> None:
        name, id_ = columns["name"], columns["id"]
        record = records.pop((kind, id_), None)
        links = _links_of(kind, id_, children, names) if _NUMBERED[kind] else {}
        if record and record.address.name == name:
            address, id_ = record.address, record.id  # one copy is enough to keep
        else:
            address = Address(kind, name)
        if record and _is_as_written(record.spec, columns, links, id_of):
            rows[address] = Row(id_, record.spec, record)
        else:
            spec, damage = _live_spec(address, columns, record, names, links)
            rows[address] = Row(id_, spec, record, damage)

    # One row at a time, to hold less in memory. A kind refers to no kind that comes after it, so
    # only a row with links to its own kind has to wait for the rest of its table.
    for kind, table in TABLES.items():
        names[kind], waiting = {}, []
        to_own_kind = [number for number, link in _NUMBERED[kind] if link.child_kind == kind]
        for columns in _read_table(transaction, table, only):
            names[kind][columns["id"]] = columns["name"]
            if to_own_kind and any((number, columns["id"]) in children for number in to_own_kind):
                waiting.append(columns)
            else:
                add(kind, columns)
        for columns in waiting:
            add(kind, columns)
    # Where WowBits has no table for a kind, the record is all that there is.
    rows |= {
        r.address: Row(r.id, r.spec, r) for r in records.values() if r.address.kind not in TABLES
    }
    vanished = tuple(record for record in records.values() if record.address.kind in TABLES)
    return State(rows, vanished, deployments)


def _narrowed(query: _Query, table: sa.Table, only: Conditions | None) -> _Query:
    return query if only is None else query.where(only.get(table, sa.false()))


def _read_records(
    transaction: Transaction, owners: dict[str, str | None], only: Conditions | None
) -> dict[tuple[str, str], Record]:
    query = _narrowed(transaction.select(tables.resources), tables.resources, only)
    records = {}
    for kind, id_, name, owner, source, text in transaction.stream(tables.resources, query):
        address, spec = Address(sys.intern(kind), name), forms.open_record(kind, text)
        record = Record(id_, address, spec, owners.get(owner), source and sys.intern(source))
        records[address.kind, id_] = record
    return records


def _read_table(
    transaction: Transaction, table: sa.Table, only: Conditions | None
) -> Iterator[dict[str, Any]]:
    """All rows, numbers as they are and the rest as text. Code stays behind; its digest comes."""
    columns: dict[str, Any] = {
        column.name: sa.type_coerce(column, sa.types.NullType())
        if isinstance(column.type, sa.Float | sa.Integer)
        else sa.cast(column, sa.Text)
        for column in table.columns
        if not isinstance(column.type, sa.DateTime)  # no spec holds a time
    }
    if "code" in columns:
        columns["code"] = code_digest(transaction)
    query = sa.select(*(column.label(name) for name, column in columns.items()))
    query = _narrowed(query, table, only)
    return map(dict, map(zip, repeat(tuple(columns)), transaction.stream(table, query)))


def _read_links(transaction: Transaction, only: Conditions | None) -> Children:
    queries: list[Any] = [
        _narrowed(
            sa.select(
                sa.literal_column(str(number)),
                sa.cast(link.table.c[link.parent], sa.Text),
                sa.cast(link.table.c[link.child], sa.Text),
                (link.table.c.sequence_num if link.ordered else sa.literal_column("0")).label(
                    "step"
                ),
            ),
            link.table,
            only,
        )
        for number, link in enumerate(LINKS)
        if transaction.has(link.table)
    ]
    children: Children = defaultdict(list)
    if not queries:
        return children
    query = sa.union_all(*queries).order_by("step", sa.text("3"))
    for number, parent, child, _ in transaction.connection.execute(query).all():
        children[number, parent].append(child)
    return children


def _links_of(kind: str, id_: str, children: Children, names: Names) -> ChildNames:
    links = {}
    for number, link in _NUMBERED[kind]:
        if found := children.pop((number, id_), None):
            known = names[link.child_kind]
            # SQLite files may hold links to rows that are gone. Nothing can follow those.
            field = "steps" if link.ordered else f"{link.child_kind}s"
            links[field] = [known[child] for child in found if child in known]
    return links


def _is_as_written(
    spec: Spec,
    columns: dict[str, Any],
    links: ChildNames,
    id_of: Callable[[Address], str],
) -> bool:
    """Whether a row is exactly as the writer left it, as most are, and so equals its record."""
    for name, value in to_columns(spec, id_of).items():
        if name not in JSON_COLUMNS:
            if columns[name] != value:
                return False
        elif (found := read_json(columns[name])) or value:
            if canonical(found) != canonical(value):
                return False
    if isinstance(spec, Node):
        steps = list(spec.skills) if spec.is_sequential else []
        return (
            tuple(sorted(links.get("tools", ()))) == spec.tools
            and sorted(links.get("skills", ())) == sorted({*spec.skills})
            and links.get("steps", []) == steps
        )
    return not isinstance(spec, Function) or columns["code"] == spec.entry_digest


def _live_spec(
    address: Address,
    columns: dict[str, Any],
    record: Record | None,
    names: Names,
    links: ChildNames,
) -> tuple[Spec, Damage | None]:
    """What the row's columns and links say, laid over the record for the fields that they lack."""
    spec_type, fields = KINDS[address.kind], to_fields(address.kind, columns, names)
    damage = None
    if issubclass(spec_type, Node):
        members, order = links.get("skills", []), links.get("steps", [])
        mode = columns["exec_mode"] or "NULL"
        sequential = mode.lower() == "sequential"
        fields |= {"tools": links.get("tools"), "skills": order if sequential else members}
        stray = _stray_links(members, order, sequential) if order or members else None
        malformed = not columns["exec_mode"] or mode != mode.upper()
        if stray or malformed:
            damage = Damage(stray or None, mode if malformed else None)
    spec = spec_type.from_fields(
        address.name, record.spec.overlaid_with(fields) if record else fields
    )
    if isinstance(spec, Function):
        spec = spec.with_value(("files", spec.entry_file), columns["code"])
    return record.spec if record and same(record.spec, spec) else spec, damage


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
