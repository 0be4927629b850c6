"""A plan as lines, each of which a reviewer has either seen or not, and what a review holds."""

from base64 import b64encode
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from msgspec import Struct

from reconciler.model.address import Address
from reconciler.model.data import Data, differing, differs_at, to_data, value_at
from reconciler.model.digests import digest
from reconciler.model.kinds import Spec
from reconciler.model.kinds.spec import FieldPath
from reconciler.model.plan import Change, Plan

_KEY_LENGTH = 10
_MOST_LISTED = 1000  # so the keys take at most 10,000 bytes of a comment


class ReviewLine(NamedTuple):
    """One changed field, one gain of an agent, or an action on a whole resource."""

    address: Address
    action: str
    field: FieldPath = ()
    old: Any = None
    new: Any = None
    by_hand: bool = False  # whether it undoes an edit by hand
    revisions: tuple[int, ...] = ()  # the rollbacks and outside applies whose values it replaces
    undoes_rollback: bool = False
    row_id: str | None = None

    def key(self, *, salted: bool) -> str:
        """The row's id is random and is never posted, so a salted key confirms no guess."""
        return _key(self if salted else self._replace(row_id=None))


class Review(Struct, frozen=True):
    """What a plan showed, small enough to hide in its comment."""

    environment: str | None
    revision: int  # the project's newest at the time. With a `base`, the apply works it out
    apm: bool | None
    deletes: bool
    keys: str  # one for each line or, if there are too many, one for all of them together
    base: str | None = None  # the commit that it was compared with, if it read no database

    def key_of(self, line: ReviewLine) -> str:
        """A plan that read no database has no salt, and needs none, as all of it is from Git."""
        return line.key(salted=self.base is None)

    def key_of_all(self, lines: Iterable[ReviewLine]) -> str:
        return _key(sorted(map(self.key_of, lines)))

    @property
    def listed(self) -> set[str]:
        return {self.keys[at : at + _KEY_LENGTH] for at in range(0, len(self.keys), _KEY_LENGTH)}


def review_of(plan: Plan, base: str | None) -> Review:
    desired, deletes = plan.desired, plan.summary["delete"] > 0
    deployment = plan.deployment
    revision = deployment.revision if deployment else 0
    keys = sorted(line.key(salted=base is None) for line in lines_of(plan))
    listed = "".join(keys) if len(keys) <= _MOST_LISTED else _key(keys)
    return Review(desired.environment, revision, desired.apm, deletes, listed, base)


def lines_of(plan: Plan) -> list[ReviewLine]:
    lines: list[ReviewLine] = []
    for change in plan.changes:
        row = plan.state.rows.get(change.previous or change.address)
        lines += lines_in(change, adopts=bool(row and change.owned and row.owner is None))
    for agent, resources, secrets in plan.gains:
        gained = (*map(str, resources), *(f"the secret {secret}" for secret in secrets))
        lines += [ReviewLine(agent, "gain", new=name) for name in gained]
    return lines


def lines_in(change: Change, *, adopts: bool = False) -> Iterator[ReviewLine]:
    """APM is in no line, because a label or a manual run switches it for every tool at once."""

    def line(action: str, field: FieldPath, old: Any, new: Any, by_hand: bool) -> ReviewLine:
        undone = [overwrite for overwrite in change.overwrites if overwrite.path == field]
        revisions = tuple(sorted(overwrite.revision for overwrite in undone))
        held = any(overwrite.brings_back for overwrite in undone)
        return ReviewLine(
            change.address, action, field, old, new, by_hand, revisions, held, change.id
        )

    before, after = (
        side and {k: v for k, v in side.items() if k != "apm"} for side in change.sides
    )
    shown = _as_shown(after, change.after)
    if change.action != "update":
        old = change.previous, before if adopts or after is None else None
        new = change.owned, shown if before is None else None
        yield line(change.action, (), old, new, change.drifted)
    if before is not None and after is not None:
        applied = to_data(change.applied) if change.applied else before
        for path in differing(before, after):
            by_hand = differs_at(applied, before, path)
            yield line("update", path, value_at(before, path), value_at(shown, path), by_hand)


def manual_digest(plan: Plan) -> str:
    """The digest to post. It is salted if the plan may hold a value that is not in Git."""
    rows = plan.state.rows
    salts = [
        change.id
        for change in plan.changes
        if change.drifted
        or change.overwrites
        or ((row := rows.get(change.previous or change.address)) and row.record is None)
        or any(s and [*s.settings(), *s.withheld_files()] for s in (change.before, change.after))
    ]
    return digest([plan.digest, salts]) if any(salts) and plan.against is None else plan.digest


def _as_shown(data: Data | None, spec: Spec | None) -> Data | None:
    """A git-ignored file is only named in a plan, so its content is in no line."""
    if data and spec and (withheld := dict.fromkeys(spec.withheld_files(), "withheld")):
        return data | {"files": data["files"] | withheld}
    return data


def _key(value: object) -> str:
    return b64encode(bytes.fromhex(digest(value))).decode()[:_KEY_LENGTH]
