"""Lays a resource over the defaults, and an environment's override over both."""

from typing import Any

from reconciler.loading.definitions import Environment, Header
from reconciler.model.address import Address
from reconciler.model.kinds.spec import Fields

TAKEN_WHOLE = "output_schema"  # two schemas do not merge into a third, and null is a value in one


class Layers:
    def __init__(self, header: Header, environment: str | None) -> None:
        chosen = header.environments.get(environment or "", Environment())
        self.overrides = chosen.overrides
        self.defaults = _merged(_stated(header.defaults), chosen.defaults)

    def fields(self, address: Address, own: Fields) -> Fields:
        if self.defaults and address.kind in ("agent", "skill"):
            own = _merged(self.defaults, _stated(own), null_removes=False)
        return _merged(own, self.overrides[address]) if address in self.overrides else own


def without_nulls(fields: Fields) -> Fields:
    """What an override sets, without the keys that it removes."""
    return _merged({}, fields)


def _merged(base: Fields, top: Fields, *, null_removes: bool = True) -> Fields:
    """Mappings merge, and everything else is replaced."""
    merged = dict(base)
    for key, value in top.items():
        if value is None and null_removes:
            merged.pop(key, None)
        elif isinstance(value, dict) and key != TAKEN_WHOLE:
            below = base[key] if isinstance(base.get(key), dict) else {}
            merged[key] = _merged(below, value, null_removes=null_removes)
        else:
            merged[key] = value
    return merged


def _stated(fields: Fields) -> dict[str, Any]:
    """Without the fields that are null or empty, since those mean the default."""
    return {
        key: _stated(value) if key == "config" else value
        for key, value in fields.items()
        if value not in (None, "", [], {})
    }
