"""Bringing a pull request's checkout up to date.

GitHub's trial merge may be of an old base: a re-run keeps it, and a new label does not renew it.
A plan of that would seem to undo whatever has been merged since.
"""

from pathlib import Path

from reconciler.deploy.refs import run_git
from reconciler.loading.git import git
from reconciler.model.errors import WowbitsError

_ALL_HISTORY = "--depth=2147483647"  # unlike --unshallow, this suits a complete clone too
# Git takes the token from the environment, so it is in no file and on no command line.
_HELPER = '!f() { echo username=x-access-token; echo "password=$GITHUB_TOKEN"; }; f'
_AUTHOR = ("-c", "user.name=wowbits", "-c", "user.email=wowbits@invalid")


def first_parent(top: Path) -> str:
    """Read from the commit itself, as a shallow checkout has no parents to look up."""
    return run_git(top, "cat-file", "commit", "HEAD").split("\n")[1].removeprefix("parent ")


def merge_afresh(top: Path, server: str, base: str, head: str) -> str:
    """Check out `head` merged onto the newest commit of the branch `base`, which is returned."""
    signed_in = ("-c", "credential.helper=", "-c", f"credential.{server}.helper={_HELPER}")
    run_git(
        top, *signed_in, "fetch", "--no-tags", _ALL_HISTORY, "origin", f"refs/heads/{base}", head
    )
    tip = run_git(top, "rev-parse", "FETCH_HEAD").strip()
    merge = git(top, "merge-tree", "--write-tree", tip, head)
    if merge.returncode:
        cause = merge.stderr.strip().partition("\n")[0] or "they conflict"
        message = f"The pull request cannot be merged into {base} ({cause}). Update its branch."
        raise WowbitsError(message, code="merge-conflict")
    parents = ("-p", tip, "-p", head)
    trial = run_git(top, *_AUTHOR, "commit-tree", merge.stdout.strip(), *parents, "-m", "Trial")
    # Passing through the base fetches its submodules and LFS files, for a plan against it.
    for commit in (tip, trial.strip()):
        run_git(top, *signed_in, "checkout", "--quiet", "--detach", commit)
        if (top / ".gitmodules").exists():
            run_git(top, *signed_in, "submodule", "update", "--recursive")
    return tip
