"""The one writer: it carries out a plan's changes in batches, and decides nothing."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import sqlalchemy as sa

from reconciler.model.address import Address
from reconciler.model.digests import canonical
from reconciler.model.kinds import KINDS, Function, Node, Spec
from reconciler.model.plan import Change, Plan
from reconciler.model.wording import plural
from reconciler.store import contents, forms, tables
from reconciler.store.mapping import LINKS, TABLES, LinkTable, to_columns
from reconciler.store.transaction import Transaction
from reconciler.store.values import stored_now
from reconciler.store.wowbits_tables import new_id

Progress = Callable[[str], None]


class Writer:
    def __init__(self, transaction: Transaction, plan: Plan, progress: Progress) -> None:
        self.transaction, self.plan, self.progress = transaction, plan, progress
        self.changes = [
            change if change.id else change._replace(id=new_id(transaction.is_postgres))
            for change in plan.changes
        ]
        self._by_kind: dict[str, list[Change]] = defaultdict(list)
        for change in self.changes:
            self._by_kind[change.address.kind].append(change)
        self._ids = {change.address: change.id for change in self.changes if change.after}
        self._now = stored_now()

    def write(self, project_id: str) -> None:
        contents.save_contents(self.transaction, self.plan, self.progress)
        kinds = [kind for kind in KINDS if kind in TABLES]
        for kind in kinds:
            if changes := self._by_kind[kind]:
                self.progress(f"Writing {plural(len(changes), kind)}")
                self._free_names(kind, changes)
                self._write_rows(kind, [change for change in changes if change.after])
        self.progress("Writing links")
        for link in LINKS:
            self._write_links(link)
        for kind in reversed(kinds):
            self._delete(TABLES[kind].c.id, [c for c in self._by_kind[kind] if not c.after])
        self._write_records(project_id)

    def _id_of(self, address: Address) -> str:
        return self._ids.get(address) or self.plan.state.rows[address].id

    def _free_names(self, kind: str, changes: list[Change]) -> None:
        """Move rows aside whose names others take, as when two names are swapped."""
        leaving = [change for change in changes if change.previous or not change.after]
        aside = [c for c in leaving if (c.previous or c.address) in self._ids]
        self._update(TABLES[kind], [{"row": c.id, "name": f"wowbits-{c.id}"} for c in aside])

    def _write_rows(self, kind: str, changes: list[Change]) -> None:
        code = self._new_code(changes) if kind == "function" else {}
        inserts, updates = [], []
        for change in changes:
            assert change.after
            columns = {"name": change.address.name} | to_columns(change.after, self._id_of)
            if change.address in code:
                columns["code"] = code[change.address]
            if kind == "connector":
                columns["updated_at"] = self._now
            if change.before is None:
                first = {"function": {"description": change.address.name}}.get(kind, {})
                times = {"created_at": self._now} if kind == "connector" else {}
                inserts.append({"id": change.id} | columns | first | times)
            elif change.previous or change.address in code or _columns_differ(change):
                updates.append({"row": change.id} | columns)
        self._update(TABLES[kind], [row for row in updates if "code" in row])
        self._update(TABLES[kind], [row for row in updates if "code" not in row])
        self.transaction.insert(TABLES[kind], inserts)

    def _new_code(self, changes: list[Change]) -> dict[Address, str]:
        digests = {
            change.address: change.after.entry_digest
            for change in changes
            if isinstance(change.after, Function)
            and _entry_digest(change.before) != change.after.entry_digest
        }
        local = self.plan.desired.contents
        stored = contents.read_contents(self.transaction, set(digests.values()) - local.keys())
        return {a: (local[d] if d in local else stored[d]).decode() for a, d in digests.items()}

    def _write_links(self, link: LinkTable) -> None:
        parents = [
            change
            for change in self._by_kind[link.parent_kind]
            if change.damage or _links(change.before) != _links(change.after)
        ]
        # A row that comes back under its old id may have left links behind on SQLite.
        self._delete(link.table.c[link.parent], parents)
        self._delete(
            link.table.c[link.child], [c for c in self._by_kind[link.child_kind] if not c.after]
        )
        self.transaction.insert(
            link.table, [row for c in parents for row in self._link_rows(link, c)]
        )

    def _link_rows(self, link: LinkTable, parent: Change) -> Iterator[dict[str, Any]]:
        spec = parent.after
        if not isinstance(spec, Node) or (link.ordered and not spec.is_sequential):
            return
        names = spec.tools if link.child_kind == "tool" else spec.skills
        for step, name in enumerate(names if link.ordered else dict.fromkeys(names), 1):
            child = self._id_of(Address(link.child_kind, name))
            row: dict[str, Any] = {link.parent: parent.id, link.child: child}
            if "id" in link.table.c:
                row["id"] = new_id(self.transaction.is_postgres)
            yield row | {"sequence_num": step} if link.ordered else row

    def _write_records(self, project_id: str) -> None:
        state, table = self.plan.state, tables.resources
        known = {(a.kind, row.id): row.record for a, row in state.rows.items() if row.record}
        changes = [c for c in (*self.changes, *self.plan.accepted) if c.address.kind in KINDS]
        rows = []
        for change in changes:
            record = known.get((change.address.kind, change.id or ""))
            owner = project_id if change.owned else None
            if record and change.action == "accept":
                owner = state.deployments[record.owner].id if record.owner else None
            source = self.plan.desired.sources.get(change.address, record and record.source)
            if change.after:
                key = {"id": change.id, **change.address._asdict()}
                rows.append(key | {"project_id": owner, "source": source})
                rows[-1]["spec"] = forms.record_text(change.after)
        for kind in KINDS:
            of_kind = [change for change in changes if change.address.kind == kind]
            self._delete(table.c.id, of_kind, table.c.kind == kind)
        self.transaction.insert(table, rows)

    def _update(self, table: sa.Table, rows: list[dict[str, Any]]) -> None:
        if rows:
            statement = table.update().where(table.c.id == sa.bindparam("row"))
            self.transaction.connection.execute(statement, rows)

    def _delete(self, column: sa.Column[Any], changes: Sequence[Change], *where: Any) -> None:
        if changes:
            among = self.transaction.among(column, [change.id or "" for change in changes])
            self.transaction.connection.execute(column.table.delete().where(among, *where))


def _columns_differ(change: Change) -> bool:
    before, after = (spec and to_columns(spec, str) for spec in (change.before, change.after))
    return canonical(before) != canonical(after) or change.damage is not None


def _links(spec: Spec | None) -> object:
    return (spec.tools, spec.skills, spec.is_sequential) if isinstance(spec, Node) else None


def _entry_digest(spec: Spec | None) -> str | None:
    return spec.entry_digest if isinstance(spec, Function) else None
