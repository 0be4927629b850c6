"""What Git says of the branch that is being applied. What it cannot say is left out."""

from collections.abc import Collection, Iterable
from contextlib import suppress

from reconciler.deploy.against import desired_at_ref
from reconciler.deploy.refs import run_git
from reconciler.loading.discovery import Scope
from reconciler.model.desired import Desired
from reconciler.model.errors import WowbitsError
from reconciler.model.history import Provenance
from reconciler.model.kinds import Specs

_MOST_READ = 10  # commits whose files are read
_REMOTE = "refs/remotes/origin/"


class Branch:
    """A side branch has only its own commits, and not those that it shares with the default one."""

    def __init__(self, desired: Desired, provenance: Provenance) -> None:
        self._root = desired.checkout.root or provenance.root
        self._commit, self._environment = provenance.commit, desired.environment
        self.lineage = {provenance.commit, *provenance.ancestors}
        # The commits that the branch itself has been at, newest first.
        self.line: list[str | None] = [
            *self._commits("--first-parent", f"-{len(self.lineage)}", self._commit or "")
        ] or [provenance.commit, *provenance.ancestors]
        self._default_tips = self._tips() if provenance.origin == "command" else []
        self.is_tip = self._commit in self._default_tips  # of the default branch
        # If the default branch cannot be found, this may be a side branch without our knowing.
        is_followed = provenance.origin != "command" or provenance.on_default_branch
        self.is_known = is_followed or not self._commit or bool(self._default_tips)
        others = ("--not", *self._default_tips)
        if self._default_tips and (own := set(self._commits(self._commit or "", *others))):
            self.lineage &= own
            self.line = [commit for commit in self.line if commit in own]
        else:
            self._default_tips = []

    def files_since(self, applied: Collection[str | None]) -> list[Specs]:
        """The versions of the files between the last of these commits and the present one."""
        if not (last := next((commit for commit in self.line if commit in applied), None)):
            return []
        changing = self._commits("--first-parent", f"{last}..{self._commit}", path=".")
        return self._files(changing[1 : _MOST_READ + 1])  # the newest made them what they are now

    def default_files(self) -> list[Specs]:
        """Empty unless this is a side branch."""
        return self._files(self._default_tips)

    def _tips(self) -> list[str]:
        """Those of the default branch, here and at the remote."""
        head = self._git("for-each-ref", "--format=%(symref)", f"{_REMOTE}HEAD")
        names = [ref.removeprefix(_REMOTE) for ref in head] or ["main", "master"]
        refs = [prefix + name for name in names for prefix in ("refs/heads/", _REMOTE)]
        some = self._git("for-each-ref", "--count=2", "--format=%(refname)", "refs/heads", _REMOTE)
        if len(some) == 1 and not some[0].startswith(_REMOTE):
            refs = some  # the only branch of a repository with no remote
        return self._commits("--no-walk", "--ignore-missing", *refs)

    def _commits(self, *arguments: str, path: str | None = None) -> list[str]:
        return self._git("rev-list", *arguments, "--", *filter(None, [path]))

    def _git(self, *arguments: str) -> list[str]:
        if self._root and self._commit:
            with suppress(WowbitsError, OSError):  # a saved plan's checkout may be gone
                return run_git(self._root, *arguments).split()
        return []

    def _files(self, commits: Iterable[str]) -> list[Specs]:
        if self._root is None:
            return []
        found = []
        for commit in commits:
            with suppress(WowbitsError, OSError):
                found.append(desired_at_ref(Scope(self._root), commit, self._environment).resources)
        return [resources for resources in found if resources]
