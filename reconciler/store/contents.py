"""Function files, stored once each under their SHA-256.

An entry file is also `python_functions.code`, where a hand edit may have put contents that no
apply has stored. Lookups therefore try both places.
"""

from collections.abc import Callable, Collection, Mapping
from typing import Any

import sqlalchemy as sa

from reconciler.store import tables
from reconciler.store.database import Transaction
from reconciler.store.wowbits_tables import python_functions

_BATCH_BYTES = 16 * 2**20


def _code_bytes(transaction: Transaction) -> sa.ColumnElement[Any]:
    code = sa.func.coalesce(python_functions.c.code, "")
    if transaction.is_postgres:
        return sa.func.convert_to(code, "UTF8", type_=sa.LargeBinary)
    return sa.cast(code, sa.LargeBinary)


def code_digest(transaction: Transaction) -> sa.ColumnElement[Any]:
    """The digest of `python_functions.code`, worked out where the code is."""
    if transaction.is_postgres:
        return sa.func.encode(sa.func.sha256(_code_bytes(transaction)), "hex", type_=sa.Text)
    return sa.func.sha256_hex(_code_bytes(transaction), type_=sa.Text)


def stored(transaction: Transaction, digests: Collection[str]) -> set[str]:
    """Those of the digests whose contents are in our table."""
    if not digests:
        return set()
    column = tables.contents.c.digest
    query = sa.select(column).where(transaction.among(column, digests))
    return {digest for (digest,) in transaction.rows(tables.contents, query)}


def read_contents(
    transaction: Transaction, digests: Collection[str], *, largest: int | None = None
) -> dict[str, bytes]:
    """The contents that the database holds for the digests, if no longer than `largest` bytes."""
    found: dict[str, bytes] = {}
    for table, digest, content in (
        (tables.contents, tables.contents.c.digest, tables.contents.c.content),
        (python_functions, code_digest(transaction), _code_bytes(transaction)),
    ):
        if wanted := set(digests) - found.keys():
            query = sa.select(digest, content).where(transaction.among(digest, wanted))
            if largest is not None:
                query = query.where(sa.func.length(content) <= largest)
            found.update(transaction.rows(table, query))
    return found


def archive_code(transaction: Transaction, digests: Collection[str]) -> None:
    """Copy entry files into our table, within the database, before they can be overwritten."""
    if digests:
        digest = code_digest(transaction)
        query = sa.select(digest, _code_bytes(transaction)).distinct()
        transaction.connection.execute(
            tables.contents.insert().from_select(
                ["digest", "content"], query.where(transaction.among(digest, digests))
            )
        )


def upload(
    transaction: Transaction, contents: Mapping[str, bytes], progress: Callable[[str], None]
) -> None:
    batch: list[dict[str, Any]] = []
    size = 0
    for count, (digest, content) in enumerate(contents.items(), 1):
        batch.append({"digest": digest, "content": content})
        size += len(content)
        if size >= _BATCH_BYTES or count == len(contents):
            progress(f"Uploading files ({count} of {len(contents)})")
            transaction.connection.execute(tables.contents.insert(), batch)
            batch, size = [], 0
