"""Who is applying, and what git says of the checkout."""

import getpass
import os
import shutil
import subprocess
from pathlib import Path

from reconciler.loading.tree import repository_of
from reconciler.model.errors import WowbitsError
from reconciler.model.history import Provenance

_MOST_ANCESTORS = 1000
_LONGEST_SUBJECT = 1000


def actor() -> str:
    try:
        return os.environ.get("GITHUB_ACTOR") or getpass.getuser()
    except (KeyError, OSError):  # a container may run under an id that has no name
        return "unknown"


def provenance_of(root: Path) -> Provenance:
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
        dirty=bool(git(root, "status", "--porcelain", "--untracked-files=no", "--", *_OURS).stdout),
        ancestors=frozenset(ancestors) - {commit},
        shallow=shallow == "true",
        time=time,
        subject=message.partition("\n")[0][:_LONGEST_SUBJECT],
        precedes=lambda other: _is_ancestor(root, commit, other, shallow=shallow == "true"),
    )


_OURS = (".", ":(exclude)data")  # some workspaces keep their SQLite file in git


def _is_ancestor(root: Path, commit: str, other: str, *, shallow: bool) -> bool | None:
    answer = git(root, "merge-base", "--is-ancestor", "--", commit, other).returncode
    return True if answer == 0 else False if answer == 1 and not shallow else None


def git(folder: Path, *arguments: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        ["git", "--no-optional-locks", *arguments],
        cwd=folder,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        check=False,
    )
