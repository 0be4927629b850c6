"""The one planner. Every command that changes the database carries out what this returns."""

from collections.abc import Collection, Iterator, Mapping
from itertools import chain

from reconciler.model.address import Address
from reconciler.model.data import to_data
from reconciler.model.desired import Desired, MissingFiles
from reconciler.model.digests import canonical
from reconciler.model.errors import Diagnostic, raise_errors
from reconciler.model.kinds import Spec, Tool, files_of
from reconciler.model.plan import Change, Plan
from reconciler.model.release import ReadContents
from reconciler.model.state import State
from reconciler.planning import guards
from reconciler.planning.completion import complete
from reconciler.planning.diff import Diff
from reconciler.planning.impact import with_impact


def plan_changes(
    desired: Desired,
    state: State,
    missing: MissingFiles,
    read_contents: ReadContents | None = None,
    *,
    has_database: bool = True,
) -> Plan:
    """Raises `Invalid` if the files and the database do not fit together.

    `read_contents` fetches the code that the desired state lacks, to find what agents gain.
    """
    diff = Diff(complete(desired, state, missing, has_database=has_database))
    desired, changes = diff.desired, diff.changes()
    warnings = raise_errors(
        chain(
            desired.checkout.warnings,
            guards.project_problems(diff),
            diff.matching.problems(),
            guards.name_problems(diff),
            guards.missing_references(diff),
            guards.problems_with_other_rows(diff, changes),
            _lost_files(diff, missing),
        )
    )
    accepted = tuple(diff.accepted(changes))
    changes = _with_notes(diff, guards.block_deletes(diff, changes))

    def read_code(digests: Collection[str]) -> Mapping[str, bytes]:
        stored = read_contents({*digests} - desired.contents.keys()) if read_contents else {}
        return {**desired.contents, **stored}

    changes, gains = with_impact(diff, changes, read_code)
    return Plan(desired, state, tuple(changes), accepted, tuple(gains), warnings)


def _lost_files(diff: Diff, missing: MissingFiles) -> Iterator[Diagnostic]:
    """Deletions that come only from a file's no longer being read."""
    checkout = diff.desired.checkout
    for address in sorted(diff.deleted):
        record = diff.state.rows[address].record
        if not (record and (file := record.source)):
            continue
        if file in checkout.skipped:
            cause = "is skipped now: it has no `kind:` or `agents:`. Mend the file"
        elif file in missing.ignored:
            cause = f"is ignored now. Stop ignoring the file, list {address} under `forget`"
        else:
            continue
        yield Diagnostic(
            "source-not-read",
            f"{file} supplied {address} at the last apply, but {cause}, "
            "or delete the file to delete what it defined.",
            checkout.skipped.get(file),
        )


def _with_notes(diff: Diff, changes: list[Change]) -> list[Change]:
    deleted = {_likeness(c.address, c.before): c.address for c in changes if c.action == "delete"}

    def note(change: Change) -> str | None:
        files = [files_of([spec]) for spec in (change.before, change.after)]
        if files[0] != files[1] and (left := diff.desired.checkout.left_out.get(change.address)):
            return f"Not uploaded (git-ignored or zip): {', '.join(left)}"
        if change.action == "create" and deleted and not diff.desired.rollback:
            if twin := deleted.get(_likeness(change.address, change.after)):
                return (
                    f"Same as {twin}. To keep its id and history, add `renamed_from: {twin.name}`."
                )
        if change.previous and change.owned and change.address.kind != "project":
            if diff.state.rows[change.previous].owner is None:
                return "No project owns this row, so this plan also adopts it."
        return None

    return [change._replace(note=text) if (text := note(change)) else change for change in changes]


def _likeness(address: Address, spec: Spec | None) -> str:
    """A resource's content, without a description that only repeats its name."""
    default = Tool.default_description(address.name)
    fields = to_data(spec).items() if spec else ()
    content = {key: value for key, value in fields if value != default and key != "apm"}
    return canonical([address.kind, content])
