"""The stored forms of records, history and saved plans.

Each is JSON that says which version it is. Whatever opens one does so here, and gets
today's types, with defaults for the fields that did not exist when it was written. A new field
therefore needs no new version. A field whose meaning or default changes needs one, and a step in
`_upgraded`. So does a new key under `weni`, where unknown keys are ignored as Weni ignores them.

Version 1 differs from 2 in two ways: its records and history do not state their version, and a
spec may hold its row's damage among its keys.
"""

import json
from collections.abc import Iterable
from functools import cache
from typing import Any, Generic, TypeVar

import msgspec

from reconciler.model.address import Address
from reconciler.model.data import Data, to_data
from reconciler.model.digests import canonical
from reconciler.model.errors import WowbitsError
from reconciler.model.history import Origin, Prior, RevisionEntry
from reconciler.model.kinds import KINDS, Spec, parse_address
from reconciler.model.plan import Change
from reconciler.model.state import Damage

VERSION = 2

_S = TypeVar("_S", bound=Spec)


class NewerForm(WowbitsError):
    code = "newer-format"

    def __init__(self, cause: str) -> None:
        super().__init__(
            f"This was stored by a newer wowbits, or has been edited ({cause}). "
            "Upgrade wowbits. Nothing was changed."
        )


class _TodaysRecord(msgspec.Struct, Generic[_S], gc=False):
    version: int
    body: _S


@cache
def _record_decoder(kind: str) -> msgspec.json.Decoder[_TodaysRecord[Spec]]:
    record: Any = _TodaysRecord
    return msgspec.json.Decoder(record[KINDS[kind]])


def open_spec(kind: str, data: Data, version: int) -> Spec:
    """A field that we do not know is refused, since ignoring it could switch a safeguard off."""
    if version > VERSION:
        raise NewerForm(f"its version is {version}, and this one knows up to {VERSION}")
    if kind not in KINDS:
        raise NewerForm(f'it holds a resource of the kind "{kind}"')
    try:
        return msgspec.convert(_upgraded(data, version), KINDS[kind], strict=False)
    except msgspec.ValidationError as error:
        raise NewerForm(f"in a stored {kind}: {error}") from None


def _upgraded(data: Data, version: int) -> Data:
    if version < 2:
        data = {key: data[key] for key in data if key not in Damage.__struct_fields__}
    return data


def record_text(spec: Spec) -> str:
    return _stored(to_data(spec))


def open_record(kind: str, text: str) -> Spec:
    # Nearly every record is of today's version, and can be decoded straight to its type.
    try:
        if (record := _record_decoder(kind).decode(text)).version == VERSION:
            return record.body
    except (KeyError, msgspec.DecodeError):
        pass
    return open_spec(kind, *_opened(text))


def history_text(entries: Iterable[RevisionEntry]) -> str:
    return _stored([_entry_data(entry) for entry in entries])


def open_history(text: str) -> list[RevisionEntry]:
    entries, version = _opened(text)
    return [_open_entry(data, version) for data in entries]


def origin_in(actor: str) -> Origin:
    """The first release marked the origin of a revision only in its actor's name."""
    return "github" if actor.endswith(" (github apply)") else "command"


def _stored(body: Any) -> str:
    return canonical({"version": VERSION, "body": body})


def _opened(text: str) -> tuple[Any, int]:
    try:
        stored = msgspec.json.decode(text)
    except msgspec.DecodeError:  # NaN or half a surrogate pair, which an edit by hand can leave
        stored = json.loads(text)
    return (stored["body"], stored["version"]) if "version" in stored else (stored, 1)


def _entry_data(entry: RevisionEntry) -> Data:
    change, prior = entry
    data = {
        "address": change.address,
        "action": change.action,
        "id": change.id,
        "previous": change.previous,
        "before": change.before and to_data(change.before),
        "damage": msgspec.to_builtins(change.damage),
        "after": change.after and to_data(change.after),
        "owned": change.owned,
        "applied": change.applied and to_data(change.applied),
        "affects": [agent.name for agent in change.affects],
    }
    if prior:  # its spec is most often the one that the change started from, and is then left out
        spec = prior.spec is not change.before and to_data(prior.spec)
        data["prior"] = [prior.name, prior.owned, spec]
        data["links"] = {str(address): id_ for address, id_ in prior.external_ids.items()} or None
    return {key: value for key, value in data.items() if value is not None}


def _open_entry(data: Data, version: int) -> RevisionEntry:
    address = Address(*data["address"])

    def spec(stored: Data | None) -> Spec | None:
        return (
            open_spec(address.kind, stored, version)
            if stored is not None and address.kind != "project"
            else None
        )

    damage = msgspec.convert(data.get("damage" if version > 1 else "before", {}), Damage)
    change = Change(
        address,
        data["action"],
        spec(data.get("before")),
        spec(data.get("after")),
        id=data.get("id"),
        previous=Address(*data["previous"]) if "previous" in data else None,
        owned=data["owned"],
        drifted="applied" in data,
        applied=spec(data.get("applied")),
        affects=tuple(Address("agent", name) for name in data["affects"]),
        damage=damage if damage != Damage() and data["action"] != "forget" else None,
    )
    if "prior" not in data:
        return RevisionEntry(change, None)
    name, owned, stored = data["prior"]
    restored = open_spec(address.kind, data["before"] if stored is False else stored, version)
    external_ids = {parse_address(text): id_ for text, id_ in data.get("links", {}).items()}
    return RevisionEntry(change, Prior(name, restored, owned, external_ids))
