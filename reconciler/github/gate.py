"""The rule: an apply goes ahead only if merged pull requests showed every line of its plan.

Nothing here does I/O.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from reconciler.github import labels
from reconciler.github.lines import Review, ReviewLine
from reconciler.model.address import Address
from reconciler.model.kinds.spec import FieldPath
from reconciler.model.wording import first_few


class Approval(NamedTuple):
    """The plan of a pull request that was merged since the last apply, and its labels."""

    review: Review
    labels: Collection[str] = ()
    number: int = 0


@dataclass(frozen=True)
class Facts:
    lines: Sequence[ReviewLine]
    approvals: Sequence[Approval] = ()
    # The newest revision that wrote each field, as far back as the oldest of the reviews.
    written: Mapping[tuple[Address, FieldPath], int] = field(default_factory=dict)
    dropped: int = 0  # the newest revision that `gc` has dropped
    forks: Sequence[int] = ()  # the merged pull requests that came from a fork
    outdated: str | None = None  # why this run's commit is no longer one to deploy
    blocked: Sequence[str] = ()
    is_mass_delete: bool = False
    allow_mass_delete: bool = False  # as a manual run was told
    has_digest: bool | None = None  # whether a manual run has this plan's; None if it has none
    is_rerun: bool = False


class Decision(NamedTuple):
    action: Literal["apply", "skip", "stop"]
    reasons: Sequence[str] = ()


def decide(facts: Facts) -> Decision:
    if facts.outdated:
        return Decision("skip", [facts.outdated])
    reasons = [*facts.blocked, *_unapproved(facts)]
    # The label may be meant for another project, so its plan has to show deletions too.
    labelled = any(labels.MASS_DELETE in a.labels and a.review.deletes for a in facts.approvals)
    if facts.is_mass_delete and not (facts.allow_mass_delete or labelled):
        reasons.append(
            "The plan deletes most of the project, and no pull request that showed deletions "
            f"has the label {labels.MASS_DELETE}."
        )
    return Decision("stop", reasons) if reasons else Decision("apply")


def _unapproved(facts: Facts) -> Iterator[str]:
    if facts.has_digest is None:
        if unseen := _unseen(facts):
            for number in facts.forks:
                yield f"#{number} is from a fork, and a fork's plan does not count as a review."
            for number in (a.number for a in facts.approvals if a.review.revision < facts.dropped):
                yield f"The plan of #{number} does not count: `gc` has dropped revisions after it."
            yield from _why_unseen(unseen, facts)
    elif facts.lines and not facts.has_digest:
        yield "The plan is not the one whose digest this run has."
    elif facts.is_rerun and any(line.undoes_rollback for line in facts.lines):
        yield "A re-run does not undo a rollback. That takes a new run."


def _unseen(facts: Facts) -> Sequence[ReviewLine]:
    def may_approve(approval: Approval, line: ReviewLine) -> bool:
        written = 0 if line.action == "gain" else facts.written.get((line.address, line.field), 0)
        if approval.review.revision < max(written, facts.dropped):
            return False  # the review is spent: what it showed was, or may have been, overtaken
        return labels.UNDO_ROLLBACK in approval.labels or not line.undoes_rollback

    rest = facts.lines
    for approval in facts.approvals:
        listed, key_of = approval.review.listed, approval.review.key_of
        rest = [x for x in rest if not (key_of(x) in listed and may_approve(approval, x))]
    # A plan that was too long to list counts only as a whole.
    for approval in facts.approvals if rest else ():
        for lines in (facts.lines, rest):
            if approval.review.key_of_all(lines) == approval.review.keys:
                if all(may_approve(approval, line) for line in lines):
                    return []
    return rest


def _why_unseen(unseen: Sequence[ReviewLine], facts: Facts) -> Iterator[str]:
    edited: dict[Address, list[FieldPath]] = defaultdict(list)
    for address, path in facts.written:
        edited[address] += [path] if path else []
    fields = {field for _, field in facts.written} | {line.field for line in facts.lines}
    listings = [(approval, approval.review.listed) for approval in facts.approvals]
    for line in unseen:
        shown = [approval for approval, keys in listings if approval.review.key_of(line) in keys]
        reason = _reason(line, shown, facts.written.get((line.address, line.field)), fields)
        if line.action == "delete" and (paths := edited[line.address]) and not line.revisions:
            number = max(facts.written[line.address, path] for path in paths)
            names = first_few([f"`{'.'.join(path)}`" for path in paths], 3)
            reason += f" Its {names} changed after the review, last in revision {number}."
        yield reason


def _reason(
    line: ReviewLine, shown: Sequence[Approval], written: int | None, changed: Collection[FieldPath]
) -> str:
    if line.action == "gain":
        return f"{line.address} would gain {line.new}, which no merged pull request showed."
    what = f"this change to `{'.'.join(line.field)}`" if line.field else line.action
    if line.undoes_rollback:
        return (
            f"{line.address}: {what} brings back what a rollback took out, and no merged pull "
            f"request with the label {labels.UNDO_ROLLBACK} showed that."
        )
    if shown:
        since = f"Revision {written} has changed it since." if written else "Its plan is too old."
        return f"#{shown[0].number} showed this for {line.address}: {what}. {since}"
    reason = f"No merged pull request showed this for {line.address}: {what}."
    if line.by_hand:
        return f"{reason} {line.address} was changed by hand."
    if line.revisions:
        return (
            f"{reason} It overwrites revision {line.revisions[-1]}, which is not from the branch."
        )
    if line.action == "create" and line.address.kind == "function":
        _, new = line.new
        files = [(key, name) for key in ("files", "shared") for name in new.get(key) or ()]
        if names := [file[1] for file in files if file in changed]:
            return f"{reason} It includes {first_few(names, 3)}, which another change has edited."
    return reason
