"""The pull requests that were merged since the last apply, and what their plans showed."""

from collections.abc import Collection, Sequence
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from reconciler.deploy.refs import run_git
from reconciler.github import labels
from reconciler.github.lines import Review
from reconciler.github.marks import Mark
from reconciler.github.repository import Pull, Repository
from reconciler.model.history import Revision
from reconciler.model.state import Deployment

# At up to two requests each, of GitHub's 1,000 an hour. Only a first deploy looks back so far.
MOST_COMMITS = 100


class Merged(NamedTuple):
    pull: Pull
    reviews: Sequence[Review]  # of this project and environment
    latest: bool  # whether it brought the commit that is being deployed
    was_told: bool  # whether an earlier apply has commented on it

    @property
    def apm(self) -> bool | None:
        """A label counts if the plan showed it, and it was not taken off afterwards."""
        shown = (review.apm for review in self.reviews if review.apm is not None)
        return next((apm for apm in shown if labels.APM[apm] in self.pull.labels), None)


def commits_since(top: Path, deployed: Collection[str]) -> list[str]:
    """Newest first. A deployed commit that was never pushed rules nothing out."""
    span = ("--ignore-missing", "HEAD", *(f"^{commit}" for commit in deployed), "--")
    return run_git(top, "rev-list", "--first-parent", f"--max-count={MOST_COMMITS}", *span).split()


def dated(
    review: Review, top: Path, deployment: Deployment | None, revisions: Sequence[Revision]
) -> Review:
    """A plan against a commit counts as made just before the first apply of a later commit."""
    if review.base is None or deployment is None:
        return review
    span = ("--ignore-missing", "HEAD", f"^{review.base}", "--")
    later = set(run_git(top, "rev-list", *span).split())
    earlier = list(takewhile(lambda revision: revision.commit not in later, revisions))
    if earlier and earlier[0].number > 1 and all(r.origin == "command" for r in earlier):
        if later & {deployment.branch_commit, deployment.whole_commit}:
            earlier = []  # that first apply may be among those that `gc` has dropped
    return replace(review, revision=earlier[-1].number if earlier else 0)


def find_merges(
    repository: Repository, commits: Sequence[str], outcome: Mark, environment: str | None
) -> list[Merged]:
    """Newest first. `outcome` is the mark of this apply's comments."""
    found: dict[int, Merged] = {}
    for commit in commits:
        latest = commit == commits[0]
        for pull in repository.merged_pulls(commit, fresh=latest):
            if pull.number not in found:
                marks = [post.mark for post in repository.comments(pull.number)]
                reviews = (m.review for m in marks if m.review and m.folder == outcome.folder)
                # A plan that read no database cannot know which environment that remembers.
                ours = [review for review in reviews if review.environment in (environment, None)]
                found[pull.number] = Merged(pull, ours, latest, outcome in marks)
    return list(found.values())
