"""What the database should hold: the planner's input, whether from files or from history."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from reconciler.model.address import Address
from reconciler.model.errors import Diagnostic, Locator, Place
from reconciler.model.kinds import Specs
from reconciler.model.state import Deployment, Deployments


@dataclass(frozen=True)
class Checkout:
    """What only the working tree can tell. A rollback and a saved plan do without it."""

    root: Path | None = None
    locators: Mapping[Address, Locator] = field(default_factory=dict)
    warnings: tuple[Diagnostic, ...] = ()
    skipped: Mapping[str, Place] = field(default_factory=dict)  # YAML files that are not ours
    folders: Mapping[Address, str] = field(default_factory=dict)  # where each function lies
    left_out: Mapping[Address, tuple[str, ...]] = field(default_factory=dict)  # files of functions
    # Functions that cannot run. That is only a warning while nothing in the files uses them.
    broken: Mapping[Address, Diagnostic] = field(default_factory=dict)
    checked: frozenset[str] = frozenset()  # digests of what passed validation
    dirty: bool = False  # whether what was read differs from the commit that is checked out

    # A partial run does not read every file, so it leaves some things as the database has them.
    if_missing: frozenset[Address] = frozenset()  # wanted only if the database lacks them
    undescribed: frozenset[Address] = frozenset()  # another file may give their `description`
    keeps_protect: frozenset[Address] = frozenset()  # another file may give their `protect`


@dataclass(frozen=True)
class MissingFiles:
    """Why files that the last apply read were not read this time, where they were not deleted."""

    ignored: frozenset[str] = frozenset()  # definition files that are there, but now ignored
    # Git-ignored files of functions, which this checkout lacks and whose stored copies stay.
    kept: frozenset[tuple[Address, str]] = frozenset()


@dataclass(frozen=True)
class Rollback:
    """How a return to an earlier revision differs from applying files."""

    restores: int  # the revision that it returns to
    newest: int  # the project's newest revision when the rollback was worked out
    ids: Mapping[Address, str]  # the id that each row had then
    released: frozenset[Address]  # rows adopted since, which get their old fields and no owner


@dataclass(frozen=True)
class Desired:
    project: str | None
    resources: Specs
    whole: bool = True  # False for a partial run, which never deletes
    # False for a file that a whole run would not read: what it adds gets no owner, as that run
    # would delete it.
    adopts: bool = True
    environment: str | None = None
    apm: bool | None = None  # for every tool; None leaves each as it is
    project_renamed_from: str | None = None
    renamed_from: Mapping[Address, str] = field(default_factory=dict)
    external: frozenset[Address] = frozenset()
    forget: frozenset[Address] = frozenset()
    contents: Mapping[str, bytes] = field(default_factory=dict)  # by digest
    sources: Mapping[Address, str] = field(default_factory=dict)  # the file that defines each
    checkout: Checkout = field(default_factory=Checkout)
    rollback: Rollback | None = None

    def deployment(self, deployments: Deployments) -> Deployment | None:
        return find_deployment(deployments, self.project, self.project_renamed_from)

    def place(self, address: Address, *path: str | int) -> Place | None:
        locator = self.checkout.locators.get(address)
        return locator.at(*path) if locator else None


def find_deployment(
    deployments: Deployments, project: str | None, renamed_from: str | None
) -> Deployment | None:
    """What the database remembers of a project, under its name or the one it is leaving."""
    return deployments.get(project) or (deployments.get(renamed_from) if renamed_from else None)
