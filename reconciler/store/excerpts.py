"""The rows that one agent needs, found without reading those of the others."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

import sqlalchemy as sa

from reconciler.model.address import Address
from reconciler.model.grants import variable_name
from reconciler.model.kinds import Agent, Connector, Spec, Specs, Tool, of_type
from reconciler.model.state import State
from reconciler.store import forms
from reconciler.store.mapping import LINKS, TABLES, LinkTable
from reconciler.store.reader import Conditions, read_state
from reconciler.store.tables import resources
from reconciler.store.transaction import Transaction
from reconciler.store.wowbits_tables import agents, connectors, tools

_EDGES = (
    *LINKS,
    LinkTable(tools, "tool", "id", "function", "python_function_id"),
    LinkTable(tools, "tool", "id", "mcp", "mcp_config_id"),
)


def read_excerpt(transaction: Transaction, agent_id: str) -> tuple[State, Conditions]:
    """What running the agent takes, and the conditions that select those rows.

    That is all that the agent reaches, the connectors, the agents that define its Weni tools, and
    agents that show which credential keys are shared. A row can join them only through a change to
    a row that the conditions select, or through an apply.
    """
    excerpt = _Excerpt(transaction)
    state = excerpt.read_with([agent_id])
    if sharing := list(_sharing_credentials(transaction, state)):
        state = excerpt.read_with(sharing)
    return state, excerpt.conditions()


class _Excerpt:
    def __init__(self, transaction: Transaction) -> None:
        self._transaction = transaction
        self._ids: dict[str, set[str]] = defaultdict(set)  # by kind
        self._named: set[Address] = set()  # what is referred to by name, whether it exists or not

    def read_with(self, agent_ids: Iterable[str]) -> State:
        found = {(Agent.kind, id_) for id_ in agent_ids}
        while True:
            self._follow_links(found)
            state = read_state(self._transaction, self.conditions())
            named = set(_needed_by_name(state.specs)) - state.rows.keys() - self._named
            self._named |= named
            if not (found := set(self._ids_of(named))):
                return state

    def conditions(self) -> Conditions:
        only: dict[sa.Table, Any] = {}
        for kind, table in TABLES.items():
            if ids := self._ids[kind]:
                only[table] = self._among(table.c.id, ids)
            if names := [address.name for address in self._named if address.kind == kind]:
                only[table] = only.get(table, sa.false()) | self._among(table.c.name, names)
        for link in LINKS:
            if ids := self._ids[link.parent_kind]:
                only[link.table] = self._among(link.table.c[link.parent], ids)
        records = (
            (resources.c.kind == kind) & self._among(resources.c.id, ids)
            for kind, ids in self._ids.items()
            if ids
        )
        only[resources] = sa.or_(resources.c.kind == Connector.kind, *records)
        return only | {connectors: sa.true()}

    def _follow_links(self, found: set[tuple[str, str]]) -> None:
        """Add these rows, each a kind and an id, and then what they link to, a level at a time."""
        while new := {(kind, id_) for kind, id_ in found if id_ not in self._ids[kind]}:
            for kind, id_ in new:
                self._ids[kind].add(id_)
            found = set()
            for edge in _EDGES:
                if parents := [id_ for kind, id_ in new if kind == edge.parent_kind]:
                    children = self._select(edge.table, edge.child, edge.parent, parents)
                    found |= {(edge.child_kind, id_) for id_ in children}

    def _ids_of(self, addresses: set[Address]) -> Iterator[tuple[str, str]]:
        for kind, table in TABLES.items():
            if names := [address.name for address in addresses if address.kind == kind]:
                yield from ((kind, id_) for id_ in self._select(table, "id", "name", names))

    def _select(self, table: sa.Table, wanted: str, known: str, values: list[str]) -> list[str]:
        query = sa.select(sa.cast(table.c[wanted], sa.Text))
        query = query.where(self._among(table.c[known], values))
        return [value for (value,) in self._transaction.rows(table, query) if value]

    def _among(self, column: sa.ColumnElement[Any], values: list[str] | set[str]) -> Any:
        # PostgreSQL takes the index only if it sees how few values there are.
        if self._transaction.is_postgres:
            return column.in_(sorted(values))
        return self._transaction.among(column, values)


def _needed_by_name(specs: Specs) -> Iterator[Address]:
    for address, spec in specs.items():
        yield from (target for _, target in spec.references())
        if isinstance(spec, Tool) and (owner := spec.weni_owner(address.name)):
            yield owner


def _sharing_credentials(transaction: Transaction, state: State) -> Iterator[str]:
    """For each credential key here, the id of one other agent that declares it, if any does.

    The variable of a key that several agents declare needs its agent's prefix.
    """
    keys = {key for _, spec in of_type(Agent, state.specs) for key in _credentials(spec)}
    if not keys:
        return
    here = {row.id for row in state.rows.values()}
    exists = resources.c.id.in_(sa.select(sa.cast(agents.c.id, sa.Text)))
    query = sa.select(resources.c.id, resources.c.spec, exists).where(
        resources.c.kind == Agent.kind, resources.c.spec.contains('"credentials"')
    )
    for id_, text, has_row in transaction.rows(resources, query.order_by(resources.c.id)):
        if id_ not in here and (shared := keys & _credentials(forms.open_record(Agent.kind, text))):
            yield id_  # even if its row was deleted by hand, since that may be put back
            if has_row:
                keys -= shared


def _credentials(spec: Spec) -> set[str]:
    return set(map(variable_name, spec.weni.credentials)) if isinstance(spec, Agent) else set()
