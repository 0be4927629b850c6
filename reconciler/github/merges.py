"""Asking GitHub where commits came from, and what those pull requests showed."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from reconciler.github import labels
from reconciler.github.commits import MOST_CHECKED, Commit
from reconciler.github.marks import Mark
from reconciler.github.record import Record
from reconciler.github.repository import Pull, Repository

_MOST_UNTOUCHING = 30


class Merged(NamedTuple):
    pull: Pull
    record: Record | None = None  # None: it has no plan of this project and environment
    touches: bool = False  # whether it changed the project's files
    latest: bool = False  # whether it brought the commit that is being deployed
    was_told: bool = False  # whether an earlier apply has commented on it

    @property
    def final(self) -> Record | None:
        """The record, if the plan is of what was merged."""
        record, pull = self.record, self.pull
        return record if record and (record.head, record.base) == (pull.head, pull.base) else None

    @property
    def apm(self) -> bool | None:
        """A label counts if the plan showed it, and it was not taken off afterwards."""
        shown = self.record.apm if self.record else None
        return shown if shown is not None and labels.APM[shown] in self.pull.labels else None

    @property
    def allows_mass_delete(self) -> bool:
        """The label may be meant for another project, so the plan has to show deletions too."""
        return labels.MASS_DELETE in self.pull.labels and bool(self.final and self.final.deletions)


@dataclass(frozen=True)
class Merges:
    """What a run of commits brought to the branch, newest first."""

    pulls: Sequence[Merged]
    pushed: Sequence[str]  # commits that touch the project, and that no pull request brought
    unchecked: int  # older ones that were not asked about

    @property
    def apm(self) -> bool | None:
        return next((merged.apm for merged in self.pulls if merged.apm is not None), None)

    @property
    def allow_mass_delete(self) -> bool:
        return any(merged.allows_mass_delete for merged in self.pulls)

    @property
    def bases(self) -> set[str]:
        """The commits on which the changes to the project were planned."""
        return {merged.final.onto for merged in self.pulls if merged.final and merged.touches}

    def shown(self, database: str) -> list[Record]:
        return [m.final for m in self.pulls if m.final and m.final.database == database]


def find_merges(
    repository: Repository,
    commits: Sequence[Commit],
    head: str,
    outcome: Mark,
    environment: str | None,
) -> Merges:
    """`outcome` is the mark of this apply's comments. It deploys `head` in `environment`."""

    def merged(pull: Pull, *, latest: bool) -> Merged:
        marks = [post.mark for post in repository.comments(pull.number)]
        records = (mark.record for mark in marks if mark.record and mark.folder == outcome.folder)
        ours = [record for record in records if record.environment == environment]
        record = max(ours, key=lambda record: record.head == pull.head, default=None)
        return Merged(pull, record, latest=latest, was_told=outcome in marks)

    # A pull request that touches nothing may still carry a label, or have shown drift.
    wanted = [c for age, c in enumerate(commits) if c.touches or age < _MOST_UNTOUCHING]
    pulls: dict[int, Merged] = {}
    pushed = []
    for commit in wanted[:MOST_CHECKED]:
        found = repository.merged_pulls(commit.id, fresh=commit.id == head)
        for pull in found:
            known = pulls.get(pull.number) or merged(pull, latest=commit.id == head)
            pulls[pull.number] = known._replace(touches=known.touches or commit.touches)
        if commit.touches and not any(commit.is_just(pull.head) for pull in found):
            pushed.append(commit.id)
    return Merges(list(pulls.values()), pushed, len(wanted[MOST_CHECKED:]))
