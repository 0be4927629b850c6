"""Where conversations are kept. The first server to start creates the tables.

They are keyed by the id of the agent's row, which a rename keeps, and refer to no WowBits table,
so deleting the agent leaves them. ADK's own tables, of whichever version, are never looked at.
"""

from collections.abc import Iterator
from contextlib import contextmanager

import sqlalchemy as sa

from reconciler.store.database import Database
from reconciler.store.schema import close_to_api_roles

metadata = sa.MetaData()


def _table(name: str, *columns: sa.schema.SchemaItem) -> sa.Table:
    key = [sa.Column(part, sa.Text, primary_key=True) for part in KEY]
    return sa.Table(name, metadata, *key, *columns)


KEY = ("agent_id", "user_id", "conversation_id")

conversations = _table(
    "reconciler_conversations",
    sa.Column("length", sa.Integer, nullable=False),  # the number of events
    sa.Column("updated_at", sa.DateTime, nullable=False),  # UTC
)
events = _table(
    "reconciler_conversation_events",
    sa.Column("number", sa.Integer, primary_key=True, autoincrement=False),
    sa.Column("event", sa.Text, nullable=False),  # ASCII JSON, which can hold any text
)
# What ADK shares between a user's conversations (`user:KEY`) has an empty conversation_id, and
# what it shares between users (`app:KEY`) an empty user_id too.
state = _table(
    "reconciler_conversation_state",
    sa.Column("key", sa.Text, primary_key=True),
    sa.Column("value", sa.Text, nullable=False),
)


class ConversationDatabase(Database):
    """Adds a third way in: a short write that neither takes nor waits for an apply's lock."""

    @contextmanager
    def writing(self) -> Iterator[sa.Connection]:
        with self._explained(), self._engine.begin() as connection:
            if self.location.file:
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            yield connection

    def create_tables(self) -> None:
        with self.snapshot() as transaction:
            if metadata.tables.keys() <= transaction.tables:
                return
        with self.locked() as transaction:  # two servers may start at once
            missing = [table for table in metadata.sorted_tables if not transaction.has(table)]
            metadata.create_all(transaction.connection, missing, checkfirst=False)
            close_to_api_roles(transaction.connection, (table.name for table in missing))
