"""What an apply leaves behind: enough to show it again and to undo it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Literal, NamedTuple

from reconciler.model.address import Address
from reconciler.model.kinds import Spec
from reconciler.model.kinds.spec import FieldPath
from reconciler.model.plan import Change

# What made a revision: a person's command, or one of the two that follow the default branch.
Origin = Literal["command", "github", "sync"]


@dataclass(frozen=True)
class Provenance:
    """Who applies, and from which commit."""

    actor: str
    commit: str | None = None
    dirty: bool = False  # whether tracked files of the project differ from the commit
    ancestors: frozenset[str] = frozenset()  # the nearest ones, as far as the checkout knows them
    shallow: bool = False
    time: int | None = None  # of the commit, in seconds since 1970
    subject: str | None = None  # the first line of the commit's message
    origin: Origin = "command"
    # Whether it is another commit's ancestor, or None if the checkout cannot tell.
    precedes: Callable[[str], bool | None] = lambda _other: None
    root: Path | None = None  # of the project, for a saved plan, which has no checkout of its own
    on_default_branch: bool = False  # whether a saved plan was made at the tip of that branch


class Prior(NamedTuple):
    """What undoing a change restores: the last applied state, or an adopted row as found."""

    name: str
    spec: Spec
    owned: bool
    external_ids: Mapping[Address, str]  # of the rows that it uses and that are not the project's


class RevisionEntry(NamedTuple):
    change: Change
    prior: Prior | None  # None: the resource did not exist


@dataclass(frozen=True)
class SyncResult:
    """How the last round of a `sync` ended."""

    source: str  # the repository, branch and folder, without any password
    time: datetime  # UTC
    due: datetime | None  # by when a loop that is alive will have reported again
    commit: str | None  # None if the branch could not be fetched
    subject: str | None
    code: str  # "synced" if the database then matched, and otherwise a diagnostic's code
    message: str

    @property
    def matches(self) -> bool:
        return self.code == "synced"


class HeldValue(NamedTuple):
    """Where in history to find a value that a rollback took out."""

    row_id: str
    path: FieldPath  # empty for the row's existence and name
    author: int  # the revision that wrote it


@dataclass(frozen=True)
class Revision:
    number: int
    time: datetime  # UTC
    actor: str
    commit: str | None
    dirty: bool
    whole: bool
    restores: int | None  # set on a rollback
    digest: str
    summary: Mapping[str, int]
    origin: Origin
    subject: str | None
    older: bool  # whether it went back from the deployed commit to an earlier one
    held: frozenset[HeldValue] | None = None  # what a rollback holds though files were applied
    # The commits whose files an apply found or made equal to this revision. None: there is no Git.
    matched: tuple[str | None, ...] = ()

    @property
    def deploys_files(self) -> bool:
        """Whether it made the whole project match its files, unlike a partial run or a rollback."""
        return self.whole and self.restores is None
