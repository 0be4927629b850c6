"""The package versions that each set of requirements was first resolved to."""

from dataclasses import dataclass

import sqlalchemy as sa

from reconciler.store.database import Database
from reconciler.store.tables import resolutions
from reconciler.store.transaction import insert_into


@dataclass(frozen=True)
class StoredResolutions:
    database: Database

    def read(self, digest: str) -> str | None:
        with self.database.snapshot() as transaction:
            return next((pins for (pins,) in transaction.rows(resolutions, _pins_of(digest))), None)

    def keep(self, digest: str, pins: str) -> str:
        """Of two servers that offer pins at once, both get those of the first."""
        with self.database.writing() as connection:
            insert = insert_into(connection, resolutions).on_conflict_do_nothing()
            connection.execute(insert, {"digest": digest, "pins": pins})
            return str(connection.scalars(_pins_of(digest)).one())


def _pins_of(digest: str) -> sa.Select[tuple[str]]:
    return sa.select(resolutions.c.pins).where(resolutions.c.digest == digest)
