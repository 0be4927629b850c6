"""A project as it is at a Git ref. The user's checkout and repository are never written to."""

import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from reconciler.loading.git import git, repository_of
from reconciler.model.errors import WowbitsError
from reconciler.model.secrets import mask_urls


class AtRef(NamedTuple):
    commit: str
    root: Path  # of the project in a temporary checkout, where it may not exist


def run_git(folder: Path, *arguments: str, timeout: float | None = None) -> str:
    """What Git prints. Raises `WowbitsError` with Git's reason if it fails."""
    try:
        done = git(folder, *arguments, timeout=timeout)
    except subprocess.TimeoutExpired:
        raise WowbitsError(f"git did not finish in {timeout:g} s.", code="git") from None
    if done.returncode:
        raise WowbitsError(f"git failed: {mask_urls(' '.join(done.stderr.split()))}", code="git")
    return done.stdout


@contextmanager
def checked_out(root: Path, ref: str) -> Iterator[AtRef]:
    top = repository_of(root)
    if top is None:
        raise WowbitsError(f"{root} is in no Git repository, so it has no ref.", code="git")
    try:
        commit = run_git(top, "rev-parse", "--verify", "--end-of-options", f"{ref}^{{commit}}")
    except WowbitsError:
        message = f'The repository has no commit "{ref}". Check the name, or fetch it first.'
        raise WowbitsError(message, code="unknown-ref") from None
    with TemporaryDirectory(prefix="wowbits-") as scratch:
        copy = Path(scratch).resolve() / top.name
        _check_out(top, commit.strip(), copy)
        yield AtRef(commit.strip(), copy / root.relative_to(top))


def _check_out(source: Path, commit: str, copy: Path) -> None:
    """Make a repository that borrows the objects of the source, and so for each submodule."""
    asked = ("rev-parse", "--path-format=absolute", "--git-common-dir", "--show-object-format")
    stores, hashing = run_git(source, *asked).splitlines()
    copy.mkdir(parents=True, exist_ok=True)
    run_git(copy, "init", "--quiet", "--template=", f"--object-format={hashing}")
    (copy / ".git/objects/info/alternates").write_text(f"{stores}/objects\n")
    if Path(stores, "shallow").exists():
        (copy / ".git/shallow").write_bytes(Path(stores, "shallow").read_bytes())
    settings = ("-c", f"lfs.storage={stores}/lfs", "-c", "checkout.workers=0")  # one for each core
    run_git(copy, *settings, "checkout", "--quiet", "--detach", commit)
    for entry in run_git(copy, "ls-files", "--stage", "-z").split("\0"):
        facts, _, path = entry.partition("\t")
        # One that is not there stays empty, which the loader refuses if the project needs it.
        if facts.startswith("160000 ") and (source / path / ".git").exists():
            _check_out(source / path, facts.split()[1], copy / path)
