"""One agent's release at a time, for a server. While nothing changes, it costs one statement."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import sqlalchemy as sa

from reconciler.model.kinds import Agent, of_type
from reconciler.model.release import Release
from reconciler.store.database import Database
from reconciler.store.excerpts import read_excerpt
from reconciler.store.fingerprints import Fingerprint
from reconciler.store.reader import read_state
from reconciler.store.releases import release_of
from reconciler.store.tables import resources
from reconciler.store.transaction import DatabaseError, Transaction
from reconciler.store.values import storable
from reconciler.store.wowbits_tables import agents

_Read = tuple[Release, Fingerprint]


class AgentReader:
    """Each call sees all that was committed before it, and gives a release from one snapshot.

    It gives the same object for as long as that is current. Methods block, and suit any thread.
    """

    def __init__(self, database: Database) -> None:
        self._database = database
        self._known: dict[tuple[str, str], _Read] = {}

    def named(self, name: str) -> Release:
        """All that running the agent takes. Raises `WowbitsError` if it is not deployed."""
        while (release := self._agent("name", name)) is None:
            self.listing().get(Agent, name)  # raises, unless the agent has been created just now
        return release

    def with_id(self, agent_id: str) -> Release | None:
        """As `named`, whatever the agent is called by now. None if it has been deleted."""
        return self._agent("id", agent_id)

    def listing(self) -> Release:
        """Every agent, with only its description, status, routing and Weni fields.

        That is enough to list agents and to route a message, and not enough to run one.
        """
        release = self._current(("listing", ""), self._read_listing)
        assert release
        return release

    def _agent(self, column: str, value: str) -> Release | None:
        return self._current((column, value), partial(self._read_agent, column, value))

    def _current(
        self, key: tuple[str, str], read: Callable[[Transaction], _Read | None]
    ) -> Release | None:
        if known := self._known.get(key):
            try:
                if known[1].still_holds(self._database):
                    return known[0]
            except DatabaseError:
                self._known.pop(key, None)  # its statement may name a table that is gone
                raise
        with self._database.snapshot() as transaction:
            found = read(transaction)
        if found is None:
            self._known.pop(key, None)
            return None
        self._known[key] = found
        return found[0]

    def _read_agent(self, column: str, value: str, transaction: Transaction) -> _Read | None:
        query = sa.select(sa.cast(agents.c.id, sa.Text)).where(agents.c[column] == storable(value))
        for (agent_id,) in transaction.rows(agents, query):
            state, rows = read_excerpt(transaction, agent_id)
            release = release_of(self._database, state)
            # It says nothing of what other agents use, so it replaces none of their releases.
            release = replace(release, origin=f"{release.origin}, agent {agent_id}")
            return release, Fingerprint.of(transaction, rows, {})
        return None

    def _read_listing(self, transaction: Transaction) -> _Read:
        state = read_state(transaction, {agents: sa.true(), resources: resources.c.kind == "agent"})
        specs = {
            address: Agent(
                description=a.description, status=a.status, routing=a.routing, weni=a.weni
            )
            for address, a in of_type(Agent, state.specs)
        }
        # Routing and Weni's fields have no columns, so only an apply changes them.
        columns = {agents: ("id", "name", "description", "status")}
        fingerprint = Fingerprint.of(transaction, {agents: sa.true()}, columns)
        return replace(release_of(self._database, state), specs=specs), fingerprint
