"""What a plan showed, small enough to hide in its comment, and what a later plan adds to that."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, fields
from typing import NamedTuple, TypeVar, cast

from reconciler.model.address import Address
from reconciler.model.data import differing
from reconciler.model.digests import digest
from reconciler.model.plan import Change, Plan
from reconciler.model.state import row_data

_Part = TypeVar("_Part", bound="Part | Gained")

_MOST_LISTED = 500  # keys of 13 bytes each


@dataclass(frozen=True)
class Record:
    head: str  # the pull request's commit
    base: str  # the branch that it was to be merged into
    onto: str  # the newest commit of that branch that the plan took in
    digest: str
    changes: int
    deletions: int
    environment: str | None
    database: str  # a digest of its identity
    revision: int  # the project's newest at the time
    apm: bool | None
    steps: str  # the keys of the fields that change, and of what is created or deleted
    overwrites: str  # the keys of the drift and the adoptions
    gains: str  # the keys of the tools, servers and secrets that any agent gains

    def __post_init__(self) -> None:
        if not all(isinstance(getattr(self, f.name), cast(type, f.type)) for f in fields(self)):
            raise TypeError("not a record")


class Part(NamedTuple):
    """One thing that a plan does, which reviewers have either seen or not."""

    change: Change
    name: str  # a field or an action
    implied_by: tuple[str, ...] = ()  # other keys under which it may have been shown


class Gained(NamedTuple):
    """A tool, server or secret, and one of the agents that gain it."""

    agent: Address
    name: str
    implied_by: tuple[str, ...] = ()


def record_of(plan: Plan, head: str, base: str, onto: str, database: str) -> Record:
    deployment = plan.desired.deployment(plan.state.deployments)
    return Record(
        head=head,
        base=base,
        onto=onto,
        digest=plan.digest,
        changes=len(plan.changes),
        deletions=plan.summary["delete"],
        environment=plan.desired.environment,
        database=database,
        revision=deployment.revision if deployment else 0,
        apm=plan.desired.apm,
        steps=_listed(_steps(plan)),
        overwrites=_listed(_overwrites(plan)),
        gains=_listed(_gains(plan)),
    )


def unshown_steps(plan: Plan, records: Iterable[Record]) -> list[Part]:
    return _unlisted(_steps(plan), (record.steps for record in records))


def unshown_overwrites(plan: Plan, records: Iterable[Record]) -> list[Part]:
    return _unlisted(_overwrites(plan), (record.overwrites for record in records))


def unshown_gains(plan: Plan, records: Iterable[Record]) -> list[Gained]:
    return _unlisted(_gains(plan), (record.gains for record in records))


def _steps(plan: Plan) -> dict[str, Part]:
    """A key names a field and not its value, since two pull requests may edit one prompt."""
    found = {}
    for change in plan.changes:
        address = change.address
        if change.action != "update":
            found[_key(address, change.action)] = Part(change, change.action)
        for field in _changed_fields(change):
            if field != "apm" or plan.desired.apm is None:  # a label says "for every tool"
                implied_by = _key(_former(plan, address), field), _key(address, "create")
                found[_key(address, field)] = Part(change, field, implied_by)
    return found


def _changed_fields(change: Change) -> Iterator[str]:
    before, after = change.sides
    if before is not None and after is not None:
        yield from map(".".join, differing(before, after))


def _overwrites(plan: Plan) -> dict[str, Part]:
    """The changes to what no apply of ours wrote.

    A key covers what is there and not what replaces it, as another pull request may change that.
    The row's id is in it, so that it cannot confirm a guess at a secret.
    """
    found = {}
    for change in plan.changes:
        row = plan.state.rows.get(change.previous or change.address)
        adopted = row and (row.record is None or (change.owned and row.owner is None))
        if change.drifted or adopted:
            there = (row.id, row_data(row.spec, row.damage)) if row else (change.id,)
            found[_key(*there)] = Part(change, change.action)
    return found


def _gains(plan: Plan) -> dict[str, Gained]:
    """A key leaves out the agent: one pull request may extend a skill that another hands out."""
    found = {}
    for agent, resources, secrets in plan.gains:
        for address in resources:
            if address.kind != "function":  # that is a change to a tool's field, and so a step
                found[_key(address)] = Gained(agent, str(address), (_key(_former(plan, address)),))
        for secret in secrets:
            found[_key(secret)] = Gained(agent, f"the secret {secret}")
    return found


def _former(plan: Plan, address: Address) -> Address:
    return Address(address.kind, plan.desired.renamed_from.get(address, address.name))


def _listed(keys: Collection[str]) -> str:
    """Too many keys become one, which vouches only for all of them together."""
    return " ".join(sorted(keys)) if len(keys) <= _MOST_LISTED else _key(*sorted(keys))


def _unlisted(parts: Mapping[str, _Part], lists: Iterable[str]) -> list[_Part]:
    seen = {key for keys in lists for key in keys.split()}
    rest = {key: part for key, part in parts.items() if seen.isdisjoint((key, *part.implied_by))}
    if _key(*sorted(parts)) in seen or _key(*sorted(rest)) in seen:
        return []
    return list(rest.values())


def _key(*values: object) -> str:
    return digest(values)[:12]
