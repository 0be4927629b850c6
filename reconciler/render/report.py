"""A plan as it may be shown. Secrets are masked here, before any format sees them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from reconciler.model.address import Address
from reconciler.model.code import outline
from reconciler.model.errors import Diagnostic
from reconciler.model.fields import differing, differs_at, leaves, value_at
from reconciler.model.graph import reachable, uses
from reconciler.model.plan import Action, Change, Gain, Plan, Uploads, summarise
from reconciler.model.secrets import mask_urls, masked
from reconciler.model.specs import REQUIREMENTS, FieldPath, Spec, entry, entry_digest

Contents = Mapping[str, bytes]
_MOST_DRAWN = 24


class Code(NamedTuple):
    """A file's text on both sides, or the reason why it is not shown."""

    before: str = ""
    after: str = ""
    withheld: str | None = None


class Field(NamedTuple):
    path: FieldPath
    before: Any  # None where there is no value
    after: Any
    drifted: bool = False  # the live value is not the one last applied
    applied: Any = None  # the one last applied, if `drifted`
    changed_in_git: bool = True
    code: Code | None = None  # for a function's file, if the function is on both sides

    @property
    def name(self) -> str:
        return ".".join(self.path)


@dataclass(frozen=True, slots=True)
class Item:
    address: Address
    action: Action
    previous: Address | None
    drifted: bool
    affects: tuple[Address, ...]
    blocked: tuple[str, ...]
    note: str | None
    fields: tuple[Field, ...]
    signature: tuple[str | None, str | None] | None  # before and after, if they differ


@dataclass(frozen=True)
class Report:
    project: str | None
    environment: str | None
    digest: str
    summary: Mapping[str, int]
    items: tuple[Item, ...]
    gains: tuple[Gain, ...] = ()
    uploads: Uploads = field(default_factory=Uploads)
    warnings: tuple[Diagnostic, ...] = ()
    skipped: tuple[str, ...] = ()
    drawn: Mapping[Address, Spec] = field(default_factory=dict)  # what a graph of it shows


def report_plan(plan: Plan) -> Report:
    desired = plan.desired
    return Report(
        project=desired.project,
        environment=desired.environment,
        digest=plan.digest,
        summary=plan.summary,
        items=tuple(_item(change, plan.contents) for change in plan.changes),
        gains=plan.gains,
        uploads=plan.uploads,
        warnings=plan.warnings,
        skipped=tuple(desired.checkout.skipped),
        drawn=_drawn(plan),
    )


def _drawn(plan: Plan) -> dict[Address, Spec]:
    """The changed resources, their agents and what lies between, unless that is too much to see."""
    changed = {c.address: spec for c in plan.changes if (spec := c.after or c.before)}
    shown = changed.keys() | {agent for change in plan.changes for agent in change.affects}
    if not 0 < len(shown) <= _MOST_DRAWN:
        return {}
    specs = plan.state.specs | {**plan.desired.resources} | changed
    edges = uses(specs)
    below = reachable(shown, edges)
    while users := {a for a in below - shown if not shown.isdisjoint(edges(a))}:
        shown |= users
        if len(shown) > _MOST_DRAWN:
            return {}
    return {address: masked(address.kind, specs[address]) for address in shown & specs.keys()}


def report_changes(
    project: str | None, digest: str, changes: Sequence[Change], contents: Contents
) -> Report:
    """A report of changes that were made in the past."""
    items = tuple(_item(change, contents) for change in changes)
    return Report(project, None, digest, summarise(changes), items)


def _item(change: Change, contents: Contents) -> Item:
    signature = None
    if change.address.kind == "function" and change.after and change.before != change.after:
        before, after = (_signature(spec, contents) for spec in (change.before, change.after))
        signature = (before, after) if before != after else None
    return Item(
        address=change.address,
        action=change.action,
        previous=change.previous,
        drifted=change.drifted,
        affects=change.affects,
        blocked=change.blocked,
        note=change.note,
        fields=tuple(_fields(change, contents)),
        signature=signature,
    )


def _fields(change: Change, contents: Contents) -> Iterator[Field]:
    before, after, applied = sides = change.before, change.after, change.applied
    if before is not None and after is not None:
        paths = differing(before, after)
    else:
        paths = list(_set_paths(before or after or {}))
        if before and applied:  # a row that was edited by hand, and is now being deleted
            paths = list(dict.fromkeys([*paths, *differing(applied, before)]))
    private = {path for spec in sides if spec for path in spec.get("private_files", ())}
    old, new, last = (spec and masked(change.address.kind, spec) for spec in sides)
    for path in paths:
        drifted = bool(applied and before) and differs_at(applied, before, path)
        code = None
        # A file that leaves is only named: it may be a secret that has just been git-ignored.
        if path[0] == "files" and before and (drifted or value_at(after, path)):
            pair = (before, after) if after else (applied or {}, before)
            code = Code(withheld="git-ignored") if path[1] in private else None
            code = code or _code(path[1], *pair, contents)
        yield Field(
            path,
            value_at(old, path),
            value_at(new, path),
            drifted,
            value_at(last, path) if drifted else None,
            applied is None or differs_at(applied, after, path),
            code,
        )


def _set_paths(spec: Spec) -> Iterator[FieldPath]:
    """The fields that a whole resource has set. Our own switches count only when they are on."""
    for path, value in leaves(spec):
        if value is False:
            if len(path) > 1 and path[0] != "routing":
                yield path
        elif value or value == 0:
            yield path


def _code(path: str, before: Spec, after: Spec, contents: Contents) -> Code:
    digests = [spec["files"].get(path) for spec in (before, after)]
    (old_entry, _), (new_entry, _) = entry(before), entry(after)
    if path == new_entry and old_entry not in after["files"] and new_entry not in before["files"]:
        digests[0] = entry_digest(before)
    hidden = {spec["files"][path] for spec in (before, after) for path in spec["private_files"]}
    if hidden.intersection(digests):
        return Code(withheld="the same as a git-ignored file")
    if any(digest and digest not in contents for digest in digests):
        return Code(withheld="too large to show")
    try:
        old, new = (contents[digest].decode() if digest else "" for digest in digests)
    except UnicodeDecodeError:
        return Code(withheld="binary")
    if "\0" in old or "\0" in new:
        return Code(withheld="binary")
    if path == REQUIREMENTS and old != new:
        old, new = mask_urls(old), mask_urls(new)
        return Code(old, new) if old != new else Code(withheld="a secret in it has changed")
    return Code(old, new)


def _signature(spec: Spec | None, contents: Contents) -> str | None:
    if not spec or entry(spec)[0] in spec["private_files"] or entry_digest(spec) not in contents:
        return None
    return outline(contents[entry_digest(spec)], entry(spec)[1]).signature
