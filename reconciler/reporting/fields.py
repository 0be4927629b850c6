"""The fields that a change alters, with their secrets masked.

They are found by comparison and not by name, so none can be missed.
"""

from collections.abc import Collection, Iterator
from typing import Any, NamedTuple

from msgspec.structs import replace

from reconciler.model.data import Data, differing, differs_at, leaves, to_data, value_at
from reconciler.model.kinds import Function, Spec
from reconciler.model.kinds.function import REQUIREMENTS
from reconciler.model.kinds.spec import FieldPath
from reconciler.model.plan import Change
from reconciler.model.secrets import (
    MASK,
    mask_data,
    mask_text,
    secrets_differ,
    with_masked_settings,
)
from reconciler.reporting.files import Code, Files
from reconciler.reporting.risks import Risk, risk_in, risk_in_requirements

FILE_FIELDS = ("files", "shared")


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

    @property
    def name(self) -> str:
        return ".".join(self.path)

    @property
    def is_file(self) -> bool:
        return len(self.path) == 2 and self.path[0] in FILE_FIELDS


class FieldFinder:
    """`deployed` holds the digests of the files that functions have already."""

    def __init__(self, files: Files, deployed: Collection[str], *, public: bool) -> None:
        self._files, self._deployed, self._public = files, deployed, public
        self._shared: dict[object, tuple[Field, ...]] = {}

    def fields(self, change: Change) -> tuple[Field, ...]:
        specs = change.before, change.after, change.applied
        if not any(isinstance(spec, Function) for spec in specs):
            return tuple(_values(change))
        before, after, applied = (
            replace(spec, files={}, shared={}) if isinstance(spec, Function) else None
            for spec in specs
        )
        others = _values(change._replace(before=before, after=after, applied=applied))
        return (*others, *self._file_fields(change, "files"), *self._shared_fields(change))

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
            if old == new and not (drifted and change.after is None):
                continue
            path, in_git = (key, name), change.applied is None or last != new
            if name in ignored:  # a digest would let a guess at the file be confirmed
                code: Code | None = Code(withheld="git-ignored")
                old, new, last = (digest and MASK for digest in (old, new, last))
            elif old and self.withholds_old_code(change, path):
                code = self._code(change, path, None, new if in_git else None)
                reason = "the database's copy is not from Git, and is not printed"
                code, old = code._replace(withheld=code.withheld or reason), MASK
                last = last and MASK
            elif change.after is None:  # of a deleted function, only an edit by hand is shown
                code = self._code(change, path, self._unless_public(last), old) if drifted else None
            elif new and change.before is None and key == "shared" and new in self._deployed:
                code = None
            elif new or drifted:
                code = self._code(change, path, old or self._moved_entry(change, path), new)
            else:  # a file that leaves is only named: it may be a secret that is now git-ignored
                code = None
            risk = None
            if path == ("files", REQUIREMENTS) and code and after.get(name):
                is_known = change.before is None and new in self._deployed
                risk = None if is_known else risk_in_requirements(code.before, code.after)
            hidden = bool(code and code.hidden_change)
            yield Field(
                path, old, new, drifted, last if drifted else None, in_git, code, hidden, risk
            )

    def _code(self, change: Change, path: FieldPath, old: str | None, new: str | None) -> Code:
        return self._files.code(path[1], old, new, _private(change))

    def _unless_public(self, applied: str | None) -> str | None:
        """What was last applied may have come from a laptop."""
        return None if self._public else applied

    def _moved_entry(self, change: Change, path: FieldPath) -> str | None:
        """The digest of the old entry file, if this new file takes its place."""
        before, after = change.before, change.after
        if not (isinstance(before, Function) and isinstance(after, Function)):
            return None
        moved = path == ("files", after.entry_file) and before.entry_file not in after.files
        if moved and not self.withholds_old_code(change, ("files", before.entry_file)):
            return before.entry_digest
        return None


def _digests(spec: Spec | None, key: str) -> dict[str, str]:
    if not isinstance(spec, Function):
        return {}
    return spec.files if key == "files" else spec.shared


def _private(change: Change) -> list[str]:
    functions = (spec for spec in (change.before, change.after) if isinstance(spec, Function))
    return [function.files[path] for function in functions for path in function.private_files]


def _values(change: Change) -> Iterator[Field]:
    before, after = change.sides
    applied = to_data(change.applied) if change.applied else None
    if before is not None and after is not None:
        paths = differing(before, after)
    else:
        paths = list(_set_paths(before or after or {}))
        if before and applied:  # a row that was edited by hand, and is now being deleted
            paths = list(dict.fromkeys([*paths, *differing(applied, before)]))
    old = _hidden(change.before, before)
    new, last = _hidden(change.after, after), _hidden(change.applied, applied)
    for path in paths:
        was, now = value_at(before, path), value_at(after, path)
        shown = [mask_data(value_at(side, path)) if side else None for side in (old, new)]
        drifted = bool(applied and before) and differs_at(applied, before, path)
        both_masked = shown[0] != was and shown[1] != now
        yield Field(
            tuple(map(mask_text, path)),
            shown[0],
            shown[1],
            drifted,
            mask_data(value_at(last, path)) if drifted else None,
            applied is None or differs_at(applied, after, path),
            hidden_change=both_masked and (shown[0] == shown[1] or _texts_hide_more(was, now)),
            risk=risk_in(path, was, now) if before and after else None,
        )


def _hidden(spec: Spec | None, data: Data | None) -> Data | None:
    return with_masked_settings(spec, data) if spec and data else None


def _texts_hide_more(before: Any, after: Any) -> bool:
    return isinstance(before, str) and isinstance(after, str) and secrets_differ(before, after)


def _set_paths(spec: Data) -> Iterator[FieldPath]:
    """The fields that a whole resource has set. Our own switches count only when they are on."""
    for path, value in leaves(spec):
        if value is False:
            if len(path) > 1 and path[0] != "routing":
                yield path
        elif value or value == 0:
            yield path
