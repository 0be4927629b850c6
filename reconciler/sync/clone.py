"""A private clone of one branch, fetched with the user's own Git settings and credentials."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import unquote

from reconciler.deploy.refs import run_git
from reconciler.model.errors import WowbitsError
from reconciler.model.secrets.names import MASK

_TIMEOUT = 600.0  # seconds for one Git command
_TIP = "refs/remotes/origin/tip"
_LOGIN = re.compile(r"(?<=://)(?P<login>.*)@")
# Git would otherwise leave a process behind to tidy up, and wait for ever on a stalled server.
_SETTINGS = ("gc.autoDetach=false", "http.lowSpeedLimit=1", "http.lowSpeedTime=60")


@dataclass
class Clone:
    url: str = field(repr=False)
    branch: str | None  # None for the remote's default branch
    folder: Path
    _checked_out: str | None = None

    def __post_init__(self) -> None:
        if Path(self.url).exists():
            self.url = str(Path(self.url).resolve())
        if self.branch is not None:
            self._git("check-ref-format", f"refs/heads/{self.branch}", why="--branch is not a name")
        self._git("init", "--quiet", "--template=")
        self._git("remote", "add", "--", "origin", self.url)

    def __str__(self) -> str:
        address = _LOGIN.sub("", self.url).partition("?")[0]
        return f"{address}, branch {self.branch}" if self.branch else address

    def fetch(self) -> str:
        """The commit at the tip of the branch."""
        ref = f"refs/heads/{self.branch}" if self.branch else "HEAD"
        arguments = ("--quiet", "--no-tags", "--no-recurse-submodules", "origin", f"+{ref}:{_TIP}")
        self._git("fetch", *arguments, why=f"Cannot fetch {self}")
        return self._git("rev-parse", _TIP).strip()

    def check_out(self, commit: str) -> None:
        """Leave exactly the commit's files, with its submodules and LFS files."""
        if commit == self._checked_out:
            return
        self._checked_out, why = None, f"Cannot check out {commit[:10]}"
        self._git("checkout", "--quiet", "--force", "--detach", commit, why=why)
        if (self.folder / ".gitmodules").exists():
            self._git("submodule", "--quiet", "sync", "--recursive", why=why)
            update = ("update", "--init", "--recursive", "--force", "--checkout")
            self._git("submodule", "--quiet", *update, why=why)
            self._git("submodule", "--quiet", "foreach", "--recursive", "git clean -ffdxq", why=why)
        self._git("clean", "-ffdxq", why=why)
        self._checked_out = commit

    def contains(self, commit: str) -> bool:
        """Whether a commit is in the history of what is checked out."""
        try:
            self._git("merge-base", "--is-ancestor", "--end-of-options", commit, "HEAD")
        except WowbitsError:
            return False
        return True

    def _git(self, *arguments: str, why: str = "Cannot use the clone") -> str:
        settings = [word for setting in _SETTINGS for word in ("-c", setting)]
        try:
            return run_git(self.folder, *settings, *arguments, timeout=_TIMEOUT)
        except WowbitsError as error:
            raise WowbitsError(self._without_login(f"{why}: {error}"), code="git") from None

    def _without_login(self, text: str) -> str:
        """A token may stand in the place of the password, or of the user's name."""
        if found := _LOGIN.search(self.url):
            name, _, password = found["login"].partition(":")
            secret = password or (name if self.url.startswith("http") else "")
            for spelling in filter(None, (secret, unquote(secret))):
                text = text.replace(spelling, MASK)
        return text
