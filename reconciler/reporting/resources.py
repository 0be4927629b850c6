"""A stored resource, as `list` and `show` present it."""

from msgspec import to_builtins

from reconciler.model.address import Address
from reconciler.model.data import Data
from reconciler.model.kinds import Function
from reconciler.model.secrets import mask_urls, masked
from reconciler.model.state import Row


def row_report(address: Address, row: Row) -> Data:
    data: Data = {"address": str(address), **address._asdict(), "id": row.id, "project": row.owner}
    if isinstance(row.spec, Function):
        data["digest"] = row.spec.digest
    return data | masked(row.spec) | (to_builtins(row.damage) or {})


def row_summary(row: Row) -> str:
    return mask_urls(row.spec.summary())
