"""A plan as it may be shown. Secrets are masked here, before any format sees them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from msgspec import to_builtins

from reconciler.model.address import Address
from reconciler.model.data import Data, differing, differs_at, leaves, to_data, value_at
from reconciler.model.errors import Diagnostic
from reconciler.model.kinds import Function
from reconciler.model.kinds.spec import FieldPath
from reconciler.model.plan import Action, Change, Gain, Plan, Uploads, summarise
from reconciler.model.secrets import masked
from reconciler.reporting.drawing import Drawing, draw_plan
from reconciler.reporting.files import Code, Contents, code_of, signature_of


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
    undoes_rollback: int | None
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
    drawing: Drawing = field(default_factory=Drawing)


def report_plan(plan: Plan, *, public: bool = False) -> Report:
    """A public report is one that is posted or logged. It prints no code that is not from Git."""
    desired = plan.desired
    return Report(
        project=desired.project,
        environment=desired.environment,
        digest=plan.digest,
        summary=plan.summary,
        items=tuple(
            _item(
                change,
                {}
                if public and (change.drifted or change.overwrites or change.action == "adopt")
                else plan.contents,
            )
            for change in plan.changes
        ),
        gains=plan.gains,
        uploads=plan.uploads,
        warnings=plan.warnings,
        skipped=tuple(desired.checkout.skipped),
        drawing=draw_plan(plan),
    )


def report_changes(
    project: str | None, digest: str, changes: Sequence[Change], contents: Contents
) -> Report:
    """A report of changes that were made in the past."""
    items = (_item(change, contents) for change in changes)
    by_path = (replace(i, fields=tuple(sorted(i.fields, key=lambda f: f.path))) for i in items)
    return Report(project, None, digest, summarise(changes), tuple(by_path))


def _item(change: Change, contents: Contents) -> Item:
    signature = None
    if isinstance(change.after, Function) and change.before != change.after:
        before, after = (signature_of(spec, contents) for spec in (change.before, change.after))
        signature = (before, after) if before != after else None
    return Item(
        address=change.address,
        action=change.action,
        previous=change.previous,
        drifted=change.drifted,
        affects=change.affects,
        blocked=change.blocked,
        note=change.note,
        undoes_rollback=change.undoes_rollback,
        fields=tuple(_fields(change, contents)),
        signature=signature,
    )


def _fields(change: Change, contents: Contents) -> Iterator[Field]:
    before, after = change.sides
    applied = to_data(change.applied) if change.applied else None
    specs = change.before, change.after, change.applied
    if before is not None and after is not None:
        paths = differing(before, after)
    else:
        paths = list(_set_paths(before or after or {}))
        if before and applied:  # a row that was edited by hand, and is now being deleted
            paths = list(dict.fromkeys([*paths, *differing(applied, before)]))
    old, new, last = (spec and masked(spec) for spec in specs)
    if old and change.damage:
        old |= to_builtins(change.damage)
    for path in paths:
        drifted = bool(applied and before) and differs_at(applied, before, path)
        code = None
        # A file that leaves is only named: it may be a secret that has just been git-ignored.
        if path[0] == "files" and (drifted or value_at(after, path)):
            code = _code(change, path[1], contents)
        yield Field(
            path,
            value_at(old, path),
            value_at(new, path),
            drifted,
            value_at(last, path) if drifted else None,
            applied is None or differs_at(applied, after, path),
            code,
        )


def _set_paths(spec: Data) -> Iterator[FieldPath]:
    """The fields that a whole resource has set. Our own switches count only when they are on."""
    for path, value in leaves(spec):
        if value is False:
            if len(path) > 1 and path[0] != "routing":
                yield path
        elif value or value == 0:
            yield path


def _code(change: Change, path: str, contents: Contents) -> Code | None:
    specs = change.before, change.after, change.applied
    old, new = (change.before, change.after) if change.after else (change.applied, change.before)
    if not (isinstance(old, Function) and isinstance(new, Function)):
        return None
    if any(spec and path in spec.withheld_files() for spec in specs):
        return Code(withheld="git-ignored")
    return code_of(path, old, new, contents)
