"""What the database should hold: the planner's input, whether from files or from history."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from reconciler.model.address import Address
from reconciler.model.errors import Diagnostic, Origin, Place
from reconciler.model.specs import Spec
from reconciler.model.state import Deployment


@dataclass(frozen=True)
class Checkout:
    """What only the working tree can tell. A rollback and a saved plan do without it."""

    origins: Mapping[Address, Origin] = field(default_factory=dict)
    warnings: tuple[Diagnostic, ...] = ()
    skipped: Mapping[str, Place] = field(default_factory=dict)  # YAML files that are not ours
    left_out: Mapping[Address, tuple[str, ...]] = field(default_factory=dict)  # of functions
    broken: Mapping[Address, Diagnostic] = field(default_factory=dict)  # functions unused here
    if_missing: frozenset[Address] = frozenset()  # wanted only if the database lacks them
    undescribed: frozenset[Address] = frozenset()  # a file that is not read may describe these
    hides: Callable[[str], bool] = lambda _path: False  # whether a file is there, but ignored
    # Whether a function keeps its stored copy of a git-ignored file that this checkout lacks.
    keeps_file: Callable[[Address, str], bool] = lambda _address, _path: False
    checked: frozenset[str] = frozenset()  # digests of what passed validation


@dataclass(frozen=True)
class Desired:
    project: str | None
    resources: Mapping[Address, Spec]
    whole: bool = True  # False for a partial run, which never deletes
    environment: str | None = None
    apm: bool | None = None  # for every tool; None leaves each as it is
    project_renamed_from: str | None = None
    renamed_from: Mapping[Address, str] = field(default_factory=dict)
    external: frozenset[Address] = frozenset()
    forget: frozenset[Address] = frozenset()
    contents: Mapping[str, bytes] = field(default_factory=dict)  # by digest
    sources: Mapping[Address, str] = field(default_factory=dict)  # the file that defines each
    checkout: Checkout = field(default_factory=Checkout)

    # A rollback alone sets these.
    restores: int | None = None
    undoes: int | None = None  # the newest revision when the rollback was worked out
    undoes_commit: bool = False  # whether it takes back what the deployed commit brought
    ids: Mapping[Address, str] = field(default_factory=dict)
    released: frozenset[Address] = frozenset()  # put back as they were found, and then let go

    def deployment(self, deployments: Mapping[str | None, Deployment]) -> Deployment | None:
        return find_deployment(deployments, self.project, self.project_renamed_from)

    def place(self, address: Address, *path: str | int) -> Place | None:
        origin = self.checkout.origins.get(address)
        return origin.at(*path) if origin else None


def find_deployment(
    deployments: Mapping[str | None, Deployment], project: str | None, renamed_from: str | None
) -> Deployment | None:
    """What the database remembers of a project, under its name or the one it is leaving."""
    return deployments.get(project) or (deployments.get(renamed_from) if renamed_from else None)
