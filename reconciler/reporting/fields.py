"""The fields that a change alters, with their secrets masked.

They are found by comparison and not by name, so none can be missed.
"""

from collections.abc import Collection, Iterator, Mapping
from functools import partial
from typing import Any, NamedTuple

from msgspec.structs import replace

from reconciler.model.address import Address
from reconciler.model.data import Data, differing, differs_at, leaves, to_data, value_at
from reconciler.model.kinds import Function, Spec
from reconciler.model.kinds.function import REQUIREMENTS
from reconciler.model.kinds.spec import FieldPath
from reconciler.model.plan import Change
from reconciler.model.secrets import (
    MASK,
    mask_data,
    mask_text,
    with_masked_settings,
)
from reconciler.reporting.files import Code, Files
from reconciler.reporting.hidden import with_hidden_changes
from reconciler.reporting.risks import Risk, risk_beside, risk_in, risk_in_requirements

_FILE_FIELDS = ("files", "shared")
_NOT_FROM_GIT = "the database's copy is not from Git, and is not printed"
MOST_NEW_FILES = 500
_PAST_THE_LIMIT = Code(withheld=f"past the first {MOST_NEW_FILES} new files; --format json has it")


class Field(NamedTuple):
    path: FieldPath
    before: Any  # None where there is no value
    after: Any
    drifted: bool = False  # the live value is not the one last applied
    applied: Any = None  # the one last applied, if `drifted`
    changed_in_git: bool = True
    code: Code | None = None  # for a function's file
    hidden_change: bool = False  # whether something that is masked changes
    risk: Risk | None = None
    drops_null: bool = False  # whether it removes a key whose value was null

    @property
    def name(self) -> str:
        return ".".join(self.path)

    @property
    def is_file(self) -> bool:
        return len(self.path) == 2 and self.path[0] in _FILE_FIELDS


class FieldFinder:
    """`deployed` holds the digests of the files that functions have already.

    `live` holds the resources as they are before the plan.

    Unless it is to give `every_file`, it reads only the first files of the functions that are new.
    """

    def __init__(
        self,
        files: Files,
        deployed: Collection[str],
        live: Mapping[Address, Spec],
        *,
        public: bool,
        every_file: bool,
    ) -> None:
        self._files, self._deployed, self._public = files, deployed, public
        self._live, self._every_file = live, every_file
        self._new_files: set[tuple[FieldPath, str]] = set()  # those that are shown
        self._shared: dict[object, tuple[Field, ...]] = {}

    def fields(self, change: Change) -> tuple[Field, ...]:
        specs = change.before, change.after, change.applied
        if not any(isinstance(spec, Function) for spec in specs):
            return tuple(self._weighed(change))
        before, after, applied = (
            replace(spec, files={}, shared={}) if isinstance(spec, Function) else None
            for spec in specs
        )
        others = _values(change._replace(before=before, after=after, applied=applied))
        return (*others, *self._file_fields(change, "files"), *self._shared_fields(change))

    def _weighed(self, change: Change) -> Iterator[Field]:
        for field in _values(change):
            risk = self._live and risk_beside(self._live, change, field.path)
            yield field._replace(risk=risk) if risk else field

    def withholds_old_code(self, change: Change, path: FieldPath) -> bool:
        """Whether the report is public, and the database's copy of a file may not be from Git."""
        if not self._public or not isinstance(change.before, Function):
            return False
        if change.action == "adopt" or any(o.path in (path, ()) for o in change.overwrites):
            return True
        live, applied = (_digests(s, path[0]).get(path[1]) for s in (change.before, change.applied))
        return change.drifted and live != applied

    def _shared_fields(self, change: Change) -> tuple[Field, ...]:
        """These are the same for every function, unless something befell one of them."""
        specs = change.before, change.after
        if change.drifted or change.overwrites or _private(change):
            return tuple(self._file_fields(change, "shared"))
        key = change.action, *(tuple(_digests(spec, "shared").items()) for spec in specs)
        if key not in self._shared:
            self._shared[key] = tuple(self._file_fields(change, "shared"))
        return self._shared[key]

    def _file_fields(self, change: Change, key: str) -> Iterator[Field]:
        specs = change.before, change.after, change.applied
        before, after, applied = (_digests(spec, key) for spec in specs)
        ignored = {p for spec in specs if spec and key == "files" for p in spec.withheld_files()}
        for name in sorted(before | after | (applied if change.after is None else {})):
            old, new, last = before.get(name), after.get(name), applied.get(name)
            drifted = bool(change.applied and change.before) and last != old
            if old != new or (drifted and change.after is None):
                in_git = change.applied is None or last != new
                field = Field((key, name), old, new, drifted, last if drifted else None, in_git)
                yield _git_ignored(field) if name in ignored else self._with_code(change, field)

    def _with_code(self, change: Change, field: Field) -> Field:
        path, old, new = field.path, field.before, field.after
        is_deployed = change.before is None and new in self._deployed
        read = partial(self._files.code, path[1], private=_private(change))
        if old and self.withholds_old_code(change, path):
            code = read(None, new if field.changed_in_git else None)
            code = code._replace(withheld=code.withheld or _NOT_FROM_GIT)
            field = field._replace(before=MASK, applied=field.applied and MASK)
        elif field.drifted and change.after is None:  # the edit by hand that a deletion loses
            code = read(None if self._public else field.applied, old)
        elif field.drifted or (new and not (is_deployed and path[0] == "shared")):
            if change.before is None and not self._has_room_for(path, new):
                return field._replace(code=_PAST_THE_LIMIT)
            code = read(old or self._moved_entry(change, path), new)
        else:  # a file that leaves is only named: it may be a secret that is now git-ignored
            return field
        has_requirements = path == ("files", REQUIREMENTS) and new and not is_deployed
        risk = risk_in_requirements(code.before, code.after) if has_requirements else None
        return field._replace(code=code, hidden_change=code.hidden_change, risk=risk)

    def _has_room_for(self, path: FieldPath, digest: str) -> bool:
        """Requirements are always shown, because a new one is a risk."""
        if self._every_file or path == ("files", REQUIREMENTS):
            return True
        if len(self._new_files) < MOST_NEW_FILES:
            self._new_files.add((path, digest))
        return (path, digest) in self._new_files

    def _moved_entry(self, change: Change, path: FieldPath) -> str | None:
        """The digest of the old entry file, if this new file takes its place."""
        before, after = change.before, change.after
        if not (isinstance(before, Function) and isinstance(after, Function)):
            return None
        moved = path == ("files", after.entry_file) and before.entry_file not in after.files
        if moved and not self.withholds_old_code(change, ("files", before.entry_file)):
            return before.entry_digest
        return None


def _git_ignored(field: Field) -> Field:
    """Its digests are masked too, as they would let a guess at the file be confirmed."""
    old, new, last = (digest and MASK for digest in (field.before, field.after, field.applied))
    return field._replace(before=old, after=new, applied=last, code=Code(withheld="git-ignored"))


def _digests(spec: Spec | None, key: str) -> dict[str, str]:
    if not isinstance(spec, Function):
        return {}
    return spec.files if key == "files" else spec.shared


def _private(change: Change) -> list[str]:
    functions = (spec for spec in (change.before, change.after) if isinstance(spec, Function))
    return [function.files[path] for function in functions for path in function.private_files]


def _values(change: Change) -> Iterator[Field]:
    before, after = change.sides
    if before is None and (shown_after := _hidden(change.after, after)):
        for path, value in _set_values(shown_after):
            yield Field(_masked_path(path), None, mask_data(value))
        return
    applied = to_data(change.applied) if change.applied else None
    if before is not None and after is not None:
        paths = differing(before, after)
    else:
        paths = [path for path, _ in _set_values(before or {})]
        if before and applied:  # a row that was edited by hand, and is now being deleted
            paths = list(dict.fromkeys([*paths, *differing(applied, before)]))
    old = _hidden(change.before, before)
    new, last = _hidden(change.after, after), _hidden(change.applied, applied)
    for path in paths:
        was, now = value_at(before, path), value_at(after, path)
        shown = [mask_data(value_at(side, path)) if side else None for side in (old, new)]
        drifted = bool(applied and before) and differs_at(applied, before, path)
        marked, hidden_change = with_hidden_changes((was, now), (shown[0], shown[1]))
        yield Field(
            _masked_path(path),
            shown[0],
            marked,
            drifted,
            mask_data(value_at(last, path)) if drifted else None,
            applied is None or differs_at(applied, after, path),
            hidden_change=hidden_change,
            risk=risk_in(path, was, now) if before and after else None,
            drops_null=was is now is None and path[-1] in (value_at(before, path[:-1]) or ()),
        )


def _masked_path(path: FieldPath) -> FieldPath:
    """Below its first step, a path may be made of users' own keys."""
    return (path[0], *map(mask_text, path[1:])) if len(path) > 1 else path


def _hidden(spec: Spec | None, data: Data | None) -> Data | None:
    return with_masked_settings(spec, data) if spec and data else None


def _set_values(spec: Data) -> Iterator[tuple[FieldPath, Any]]:
    """The fields that a whole resource has set. Our own switches count only when they are on."""
    for path, value in leaves(spec):
        if value is False:
            if len(path) > 1 and path[0] != "routing":
                yield path, value
        elif value or value == 0:
            yield path, value
