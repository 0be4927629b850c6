"""A stored resource, as `list` and `show` present it."""

from msgspec import convert, to_builtins

from reconciler.model.address import Address
from reconciler.model.data import Data, sorted_keys
from reconciler.model.kinds import Function
from reconciler.model.secrets import mask_data, masked
from reconciler.model.state import Row


def row_report(address: Address, row: Row) -> Data:
    data: Data = {"address": str(address), **address._asdict(), "id": row.id, "project": row.owner}
    if isinstance(row.spec, Function):
        data["digest"] = row.spec.digest
    fields = masked(row.spec) | mask_data(to_builtins(row.damage) or {})
    return data | {key: sorted_keys(value) for key, value in fields.items()}


def row_summary(row: Row) -> str:
    """Masked before it is shortened, because half a key no longer looks like one."""
    spec = row.spec
    return (spec if isinstance(spec, Function) else convert(masked(spec), type(spec))).summary()
