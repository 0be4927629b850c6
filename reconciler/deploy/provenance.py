"""Who is applying, and what git says of the checkout."""

import getpass
import os
import shutil
from pathlib import Path

from reconciler.loading.git import git, repository_of
from reconciler.model.desired import Desired
from reconciler.model.errors import WowbitsError
from reconciler.model.history import Provenance

_MOST_ANCESTORS = 1000
_LONGEST_SUBJECT = 1000


def actor() -> str:
    try:
        return os.environ.get("GITHUB_ACTOR") or getpass.getuser()
    except (KeyError, OSError):  # a container may run under an id that has no name
        return "unknown"


def provenance_of(root: Path, desired: Desired | None = None) -> Provenance:
    """Give what is being applied, since only its loader knows of untracked and outside files."""
    if repository_of(root) is None or shutil.which("git") is None:
        return Provenance(actor())
    head = git(root, "rev-parse", "--is-shallow-repository", "--verify", "--quiet", "HEAD")
    if head.returncode == 1:  # there is no commit yet
        return Provenance(actor())
    if head.returncode:
        cause = head.stderr.strip().partition("\n")[0]
        raise WowbitsError(f"git cannot tell which commit {root} is at: {cause}", code="git")
    shallow, commit = head.stdout.split()
    ancestors = git(root, "rev-list", f"--max-count={_MOST_ANCESTORS}", commit).stdout.split()
    # A shallow clone lists no ancestors, but the commit itself still names its parents.
    text, _, message = git(root, "cat-file", "commit", commit).stdout.partition("\n\n")
    header = text.split("\n")
    ancestors += [line.split()[1] for line in header if line.startswith("parent ")]
    (time,) = (int(line.split()[-2]) for line in header if line.startswith("committer "))
    return Provenance(
        actor=actor(),
        commit=commit,
        dirty=bool(desired and desired.checkout.dirty) or _has_edits(root),
        ancestors=frozenset(ancestors) - {commit},
        shallow=shallow == "true",
        time=time,
        subject=message.partition("\n")[0][:_LONGEST_SUBJECT],
        precedes=lambda other: _is_ancestor(root, commit, other, shallow=shallow == "true"),
    )


def _has_edits(root: Path) -> bool:
    ours = (".", ":(exclude)data")  # some workspaces keep their SQLite file in git
    return bool(git(root, "status", "--porcelain", "--untracked-files=no", "--", *ours).stdout)


def _is_ancestor(root: Path, commit: str, other: str, *, shallow: bool) -> bool | None:
    answer = git(root, "merge-base", "--is-ancestor", "--", commit, other).returncode
    return True if answer == 0 else False if answer == 1 and not shallow else None
