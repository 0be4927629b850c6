"""A plan as it may be shown. Secrets are masked here, before any format sees them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from reconciler.model.address import Address
from reconciler.model.data import sorted_keys
from reconciler.model.errors import Diagnostic
from reconciler.model.kinds import Function, files_of
from reconciler.model.plan import Action, Change, Gain, Plan, Uploads, summarise
from reconciler.model.secrets import mask_text
from reconciler.reporting.drawing import Drawing, draw_plan
from reconciler.reporting.fields import Field, FieldFinder
from reconciler.reporting.files import Contents, Files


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
    overwrites_applies: tuple[int, ...]  # revisions from outside the default branch
    overwrites_rollbacks: tuple[int, ...]  # those whose values give way to new ones
    fields: tuple[Field, ...]
    signature: tuple[str | None, str | None] | None  # before and after, if they differ


@dataclass(frozen=True)
class Report:
    project: str | None
    environment: str | None
    digest: Callable[[], str]  # it takes time, and the terminal does not show it
    summary: Mapping[str, int]
    items: tuple[Item, ...]
    gains: tuple[Gain, ...] = ()
    uploads: Uploads = field(default_factory=Uploads)
    warnings: tuple[Diagnostic, ...] = ()
    skipped: tuple[str, ...] = ()
    drawing: Drawing = field(default_factory=Drawing)
    against: str | None = None  # the Git ref that stands in for the database


def report_plan(plan: Plan, *, public: bool = False, every_file: bool = False) -> Report:
    """A public report is one that is posted or logged. It prints no code that is not from Git.

    A report for programs has `every_file`. One for people has a limit on new functions' files.
    """
    desired, files = plan.desired, Files(plan.contents)
    creates = any(change.before is None for change in plan.changes)
    deployed = files_of(plan.state.specs.values()) if creates else ()
    finder = FieldFinder(files, deployed, plan.state.specs, public=public, every_file=every_file)
    return Report(
        project=desired.project,
        environment=desired.environment,
        digest=lambda: plan.digest,
        summary=plan.summary,
        items=tuple(_item(change, files, finder) for change in plan.changes),
        gains=tuple(g._replace(secrets=tuple(map(mask_text, g.secrets))) for g in plan.gains),
        uploads=plan.uploads,
        warnings=tuple(replace(w, message=mask_text(w.message)) for w in plan.warnings),
        skipped=tuple(desired.checkout.skipped),
        drawing=draw_plan(plan),
        against=plan.against,
    )


def report_changes(
    project: str | None, digest: str, changes: Sequence[Change], contents: Contents
) -> Report:
    """A report of changes that were made in the past, and so have no risks left to weigh."""
    files = Files(contents)
    finder = FieldFinder(files, (), {}, public=False, every_file=True)
    items = (_item(change, files, finder) for change in changes)
    past = (replace(item, fields=_as_history(item.fields)) for item in items)
    return Report(project, None, lambda: digest, summarise(changes), tuple(past))


def _as_history(fields: Sequence[Field]) -> tuple[Field, ...]:
    return tuple(
        f._replace(before=sorted_keys(f.before), after=sorted_keys(f.after), risk=None)
        for f in sorted(fields, key=lambda f: f.path)
    )


def _item(change: Change, files: Files, finder: FieldFinder) -> Item:
    before, after = change.before, change.after
    signature = None
    if isinstance(after, Function) and before != after:
        entry = ("files", before.entry_file if isinstance(before, Function) else after.entry_file)
        if not finder.withholds_old_code(change, entry):
            old, new = files.signature(before), files.signature(after)
            signature = (old, new) if old != new else None
    replaced = {o.revision for o in change.overwrites if o.by_rollback and not o.brings_back}
    return Item(
        address=change.address,
        action=change.action,
        previous=change.previous,
        drifted=change.drifted,
        affects=change.affects,
        blocked=tuple(map(mask_text, change.blocked)),
        note=change.note and mask_text(change.note),
        undoes_rollback=change.undoes_rollback,
        overwrites_applies=tuple(change.overwrites_applies),
        overwrites_rollbacks=tuple(sorted(replaced)),
        fields=finder.fields(change),
        signature=signature,
    )
