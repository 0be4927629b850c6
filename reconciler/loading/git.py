"""What Git says of a checkout: what it ignores, and how the files differ from the commit."""

import hashlib
import os
import subprocess
import unicodedata
from dataclasses import dataclass, field
from enum import Enum
from pathlib import Path

from reconciler.model.errors import WowbitsError

# Git sets these for a hook. They would point every call at the hook's repository.
_OF_A_HOOK = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR")
_NO_PROMPT = {"GIT_TERMINAL_PROMPT": "0"}
_LINK, _SUBMODULE = "120000", "160000"
_STATUS = (
    *("status", "--porcelain=v2", "-z", "--no-renames", "--untracked-files=all"),
    *("--ignored=matching", "--ignore-submodules=dirty"),
)


class Flaw(Enum):
    """Why a path does not hold what the repository does, though nobody can see an edit there."""

    NO_SUBMODULE = (
        "is a submodule that is not checked out. Run `git submodule update --init --recursive`, "
        "or list it in .wowbitsignore if the project does not need it"
    )
    OTHER_COMMIT = (
        "is a submodule at another commit than the repository records. Run "
        "`git submodule update --recursive`, or `git add` it to keep that commit"
    )
    SPARSE = (
        "is in the commit, but a sparse checkout or skip-worktree leaves it out. Check it out, "
        "with `git sparse-checkout add` or `git restore --ignore-skip-worktree-bits`"
    )
    HIDDEN_EDIT = (
        "has an edit that Git was told to overlook. Run `git update-index` on it with "
        "--no-skip-worktree, and again with --no-assume-unchanged"
    )
    LINK_AS_TEXT = (
        "is a link that Git checked out as a text file. Run `git config core.symlinks true`, "
        "delete the file, and `git restore` it"
    )
    CONFLICT = "has a merge conflict. Resolve it, and `git add` the file"


@dataclass
class _Answers:
    """All by absolute path."""

    blobs: dict[str, str] = field(default_factory=dict)  # the id of each tracked file
    changed: set[str] = field(default_factory=set)  # edited, added, deleted or untracked
    ignored: set[str] = field(default_factory=set)  # a folder stands for all that it holds
    nested: set[str] = field(default_factory=set)  # submodules and other repositories
    flaws: dict[str, Flaw] = field(default_factory=dict)


class LocalRepository:
    """One folder of a repository. Git is asked once, in two or three calls, when first needed."""

    def __init__(self, top: str, folder: str) -> None:
        self.top, self._folder = top, folder
        self._is_recorded = True  # for a nested one, whether the outer commit names its commit
        self._ruled_by: tuple[LocalRepository, ...] = ()  # outer ones whose ignore rules apply too
        self._known: _Answers | None = None

    def nested_at(self, folder: str) -> "LocalRepository":
        """A submodule has its own ignore rules alone. A stray clone is under the outer ones too."""
        inner = LocalRepository(folder, folder)
        inner._is_recorded = self.is_committed(folder)
        is_submodule = _key(folder) in self.ask().blobs
        inner._ruled_by = self._ruled_by if is_submodule else (*self._ruled_by, self)
        return inner

    def ignores(self, path: str) -> bool:
        """Whether Git names this very path as ignored. It ignores no tracked file."""
        return _key(path) in self.ask().ignored

    def would_ignore(self, path: str) -> bool:
        """The same for a file that need not exist."""
        return git(self.top, "check-ignore", "--quiet", "--", path).returncode == 0

    def is_nested(self, folder: str) -> bool:
        return _key(folder) in self.ask().nested

    def is_committed(self, path: str) -> bool:
        """Whether the commit holds the file as it is now."""
        path, answers = _key(path), self.ask()
        return self._is_recorded and path in answers.blobs and path not in answers.changed

    def as_committed(self, path: str, content: bytes) -> bytes:
        """The content with the line endings of the commit, if Git changed them on checkout."""
        if b"\r\n" in content and _key(path) in self.ask().blobs and _key(path) not in self.changed:
            plain, blob = content.replace(b"\r\n", b"\n"), self.ask().blobs[_key(path)]
            hashing = "sha1" if len(blob) == 40 else "sha256"
            if hashlib.new(hashing, b"blob %d\0%s" % (len(plain), plain)).hexdigest() == blob:
                return plain
        return content

    @property
    def changed(self) -> set[str]:
        return self.ask().changed

    @property
    def flaws(self) -> dict[str, Flaw]:
        return self.ask().flaws

    @property
    def was_asked(self) -> bool:
        return self._known is not None

    def ask(self) -> _Answers:
        if self._known is None:
            answers = _Answers()
            self._read_index(answers)
            self._read_status(answers)
            for outer in self._ruled_by:
                answers.ignored.update(outer._ignored_among({*answers.blobs, *answers.changed}))
            self._known = answers
        return self._known

    def _read_index(self, answers: _Answers) -> None:
        overlooked = []
        for line in self._list("ls-files", "--stage", "-v", "-z"):
            facts, _, name = line.partition("\t")
            (tag, mode, blob, stage), path = facts.split(), self._path(name)
            answers.blobs[path] = blob
            if stage != "0":
                answers.flaws[path] = Flaw.CONFLICT
            elif tag != "H" and not os.path.lexists(path):
                answers.flaws[path] = Flaw.SPARSE
            elif mode == _SUBMODULE and os.path.exists(os.path.join(path, ".git")):
                answers.nested.add(path)
            elif mode == _SUBMODULE:
                answers.flaws[path] = Flaw.NO_SUBMODULE
            elif mode == _LINK and not os.path.islink(path) and os.path.isfile(path):
                answers.flaws[path] = Flaw.LINK_AS_TEXT
            elif tag != "H" and mode != _LINK and os.path.isfile(path) and "\n" not in path:
                overlooked.append(path)
        if overlooked:  # `git status` says nothing of these
            blobs = self._run("hash-object", "--stdin-paths", given="\n".join(overlooked)).split()
            for path, blob in zip(overlooked, blobs, strict=True):
                if blob != answers.blobs[path]:
                    answers.flaws[path] = Flaw.HIDDEN_EDIT

    def _read_status(self, answers: _Answers) -> None:
        for line in self._list(*_STATUS):
            if line[0] == "!":
                answers.ignored.add(self._path(line[2:]))
            elif line[0] == "?":
                answers.changed.add(path := self._path(line[2:]))
                if line.endswith("/"):
                    answers.nested.add(path)
            elif line[0] == "1":
                _, states, submodule, *_, name = line.split(" ", 8)
                answers.changed.add(path := self._path(name))
                if states[1] in "DT":  # the user deleted or replaced it, which is an edit
                    answers.flaws.pop(path, None)
                elif submodule.startswith("SC"):
                    answers.flaws[path] = Flaw.OTHER_COMMIT

    def _ignored_among(self, paths: set[str]) -> list[str]:
        asked = ("check-ignore", "--no-index", "--stdin", "-z")
        return self._run(*asked, given="\0".join(paths), fine=(0, 1)).split("\0")[:-1]

    def _path(self, name: str) -> str:
        return _key(os.path.join(self.top, name.removesuffix("/")))

    def _list(self, *arguments: str) -> list[str]:
        """What Git says of the folder, and of the `.wowbitsignore` files above it."""
        inside = Path(os.path.relpath(self._folder, self.top))
        paths = (inside, *(above / ".wowbitsignore" for above in inside.parents))
        return self._run("--literal-pathspecs", *arguments, "--", *map(str, paths)).split("\0")[:-1]

    def _run(self, *arguments: str, given: str = "", fine: tuple[int, ...] = (0,)) -> str:
        done = git(self.top, *arguments, given=given, errors="surrogateescape")
        if done.returncode not in fine:
            cause = " ".join(done.stderr.split())
            raise WowbitsError(f"git cannot read the checkout {self.top}: {cause}", code="git")
        return done.stdout


def repository_of(folder: Path) -> Path | None:
    return next((above for above in (folder, *folder.parents) if (above / ".git").exists()), None)


def git(
    folder: Path | str,
    *arguments: str,
    given: str = "",
    errors: str = "replace",
    timeout: float | None = None,
) -> subprocess.CompletedProcess[str]:
    """Run Git with no hook and no prompt. A question writes nothing to the repository."""
    return subprocess.run(
        ["git", "--no-optional-locks", "-c", f"core.hooksPath={os.devnull}", *arguments],
        cwd=folder,
        env={name: value for name, value in os.environ.items() if name not in _OF_A_HOOK}
        | _NO_PROMPT,
        input=given,
        capture_output=True,
        encoding="utf-8",
        errors=errors,
        timeout=timeout,
        check=False,
    )


def _key(path: str) -> str:
    """On macOS, Git and the file system may spell one accented name in two ways."""
    return path if path.isascii() else unicodedata.normalize("NFC", path)
