"""Function files, stored once each under their SHA-256.

An entry file is also `python_functions.code`, where a hand edit may have put contents that no
apply has stored. Lookups therefore try both places.
"""

from collections.abc import Callable, Collection
from typing import Any

import sqlalchemy as sa

from reconciler.model.errors import WowbitsError
from reconciler.model.kinds import Function, files_of, of_type
from reconciler.model.plan import Plan
from reconciler.store import tables
from reconciler.store.transaction import Transaction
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


def _stored(transaction: Transaction, digests: Collection[str]) -> set[str]:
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


def missing_digests(transaction: Transaction, plan: Plan) -> set[str]:
    """The digests of the contents that the plan needs and the database has nowhere."""
    needed = files_of(change.after for change in plan.changes)
    needed -= _in_code(plan) if needed else set()
    return needed - _stored(transaction, needed)


def save_contents(transaction: Transaction, plan: Plan, progress: Callable[[str], None]) -> None:
    """Store all that the plan's functions hold, before and after, so that history can show it."""
    changes = (*plan.changes, *plan.accepted)
    needed = files_of(spec for change in changes for spec in (change.before, change.after))
    if not (missing := needed - _stored(transaction, needed)):
        return
    if archived := missing & _in_code(plan):
        digest = code_digest(transaction)
        code = sa.select(digest, _code_bytes(transaction)).where(
            transaction.among(digest, archived)
        )
        statement = tables.contents.insert().from_select(["digest", "content"], code.distinct())
        transaction.connection.execute(statement)
    uploads = sorted(missing - archived)
    batch, size = [], 0
    for count, wanted in enumerate(uploads, 1):
        if wanted not in plan.desired.contents:
            raise WowbitsError(
                f"The database no longer has the file with the digest {wanted}, as after a `gc`. "
                "Plan again. Nothing was changed.",
                code="stale-plan",
            )
        batch.append({"digest": wanted, "content": plan.desired.contents[wanted]})
        size += len(plan.desired.contents[wanted])
        if size >= _BATCH_BYTES or count == len(uploads):
            progress(f"Uploading files ({count} of {len(uploads)})")
            transaction.connection.execute(tables.contents.insert(), batch)
            batch, size = [], 0


def drop_all_but(transaction: Transaction, digests: Collection[str]) -> tuple[int, int]:
    """Delete every other content. Returns how many files and bytes that was."""
    table = tables.contents
    others = sa.not_(transaction.among(table.c.digest, digests))
    sizes = transaction.connection.scalars(
        sa.select(sa.func.length(table.c.content)).where(others)
    ).all()
    transaction.connection.execute(table.delete().where(others))
    return len(sizes), sum(sizes)


def _in_code(plan: Plan) -> set[str]:
    return {function.entry_digest for _, function in of_type(Function, plan.state.specs)}
