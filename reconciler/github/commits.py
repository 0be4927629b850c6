"""The commits that reached the branch since the last apply, and which of them touch the project."""

import os
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from reconciler.deploy.provenance import git
from reconciler.loading.project import Project
from reconciler.model.errors import WowbitsError

# At up to two requests each, of GitHub's 1,000 an hour. Only a first deploy looks back so far.
MOST_CHECKED = 100

_LINK = "120000"  # git's mode for a symbolic link
_RULES = (".gitignore", ".wowbitsignore", ".gitattributes")
_RAW = ("--no-renames", "--raw", "-z", "--no-show-signature", "--ignore-submodules=none")


class Commit(NamedTuple):
    id: str
    merged: tuple[str, ...]  # its parents after the first
    touches: bool
    amended: bool = False  # whether it is a merge whose author also edited the project

    def is_just(self, head: str) -> bool:
        """Whether it adds nothing to the pull request that ends at `head`.

        GitHub also credits a pull request with a merge that somebody made elsewhere and pushed.
        """
        return self.merged in ((), (head,)) and not self.amended


def commits_since(project: Project, deployed: Collection[str]) -> list[Commit]:
    """Newest first. A merge stands for all that it brought in.

    A deployed commit may be one that was never pushed, and then it rules nothing out.
    """
    footprint = _Footprint(project)
    span = ("--ignore-missing", "HEAD", *(f"^{commit}" for commit in deployed))
    commits = list(_log(footprint, "--diff-merges=first-parent", *span))
    merges = [c.id for c in commits if c.touches and len(c.merged) == 1][:MOST_CHECKED]
    redone = _log(footprint, "--diff-merges=remerge", "--no-walk", *merges) if merges else ()
    amended = {commit.id for commit in redone if commit.touches}
    return [commit._replace(amended=commit.id in amended) for commit in commits]


def first_parent(top: Path) -> str:
    """Read from the commit itself, as a shallow checkout has no parents to look up."""
    header = _git(top, "cat-file", "commit", "HEAD").split("\n")
    return header[1].removeprefix("parent ")


def _log(footprint: "_Footprint", *arguments: str) -> Iterator[Commit]:
    options = ("--first-parent", "--root", "--format=%H %P", *_RAW)
    fields = iter(_git(footprint.top, "log", *options, *arguments, "--").split("\0"))
    commit = None
    for field in filter(None, map(str.strip, fields)):
        if commit and field.startswith(":"):
            path, modes = footprint.top / next(fields), field[1:].split()[:2]
            # A link anywhere may be a step on the way to one of the project's files.
            if not commit.touches and (_LINK in modes or footprint.holds(path)):
                commit = commit._replace(touches=True)
            continue
        if commit:
            yield commit
        id_, *parents = field.split()
        commit = Commit(id_, tuple(parents[1:]), touches=False)
    if commit:
        yield commit


class _Footprint:
    """Every path that can bear on a plan. In doubt, a path does."""

    def __init__(self, project: Project) -> None:
        self.root, self.top = project.root, project.tree.top
        folders = (function.folder for function in project.function_folders.values())
        self.code = {self.root / "functions", *folders}
        self.code.update(self._link_targets())

    def holds(self, path: Path) -> bool:
        if not self.code.isdisjoint((path, *path.parents)):
            return True
        if self.root in path.parents:
            return path.suffix != ".md" and self.top / ".github" not in path.parents
        # Ignore rules reach down from above, and a submodule changes as a single path.
        above = path.parent if path.name in _RULES else path
        return _any_within((self.root, *self.code), above)

    def _link_targets(self) -> Iterator[Path]:
        entries = _git(self.top, "ls-files", "--stage", "-z").split("\0")
        links = {self.top / e.partition("\t")[2] for e in entries if e.startswith(_LINK)}
        reached = {self.root, *self.code}
        while followed := {link for link in links if not reached.isdisjoint(link.parents)}:
            links -= followed
            targets = {Path(os.path.realpath(link)) for link in followed}
            reached |= targets
            yield from targets


def _any_within(paths: Iterable[Path], folder: Path) -> bool:
    prefix = os.path.join(folder, "")
    return any(f"{path}{os.sep}".startswith(prefix) for path in paths)


def _git(folder: Path, *arguments: str) -> str:
    done = git(folder, *arguments)
    if done.returncode:
        cause = done.stderr.strip().partition("\n")[0]
        raise WowbitsError(f"git cannot read the history of {folder}: {cause}")
    return done.stdout
