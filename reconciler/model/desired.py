"""What the database should hold: the planner's input, whether from files or from history."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from reconciler.model.address import Address
from reconciler.model.errors import Origin, Place
from reconciler.model.specs import Spec
from reconciler.model.state import Deployment


@dataclass(frozen=True)
class Desired:
    project: str | None
    resources: Mapping[Address, Spec]
    whole: bool = True  # False for a partial run, which never deletes
    environment: str | None = None
    project_renamed_from: str | None = None
    renamed_from: Mapping[Address, str] = field(default_factory=dict)
    external: frozenset[Address] = frozenset()
    forget: frozenset[Address] = frozenset()
    contents: Mapping[str, bytes] = field(default_factory=dict)  # by digest
    sources: Mapping[Address, str] = field(default_factory=dict)  # the file that defines each
    origins: Mapping[Address, Origin] = field(default_factory=dict)

    # A rollback alone sets these.
    restores: int | None = None
    ids: Mapping[Address, str] = field(default_factory=dict)
    released: frozenset[Address] = frozenset()  # put back as they were found, and then let go

    def deployment(self, deployments: Mapping[str | None, Deployment]) -> Deployment | None:
        return find_deployment(deployments, self.project, self.project_renamed_from)

    def place(self, address: Address, *path: str | int) -> Place | None:
        origin = self.origins.get(address)
        return origin.at(*path) if origin else None


def find_deployment(
    deployments: Mapping[str | None, Deployment], project: str | None, renamed_from: str | None
) -> Deployment | None:
    """What the database remembers of a project, under its name or the one it is leaving."""
    return deployments.get(project) or (deployments.get(renamed_from) if renamed_from else None)
