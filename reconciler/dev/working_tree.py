"""The agents as the files define them at this moment."""

import threading
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from uuid import uuid4

from reconciler.dev.stored_parts import check_complete, with_stored_parts, without_kept_variables
from reconciler.loading.discovery import Scope
from reconciler.loading.loader import load_project
from reconciler.model.address import Address
from reconciler.model.desired import Desired
from reconciler.model.errors import Diagnostic, Invalid, WowbitsError, warning
from reconciler.model.kinds import Agent
from reconciler.model.release import Release
from reconciler.render.text import diagnostic_text
from reconciler.store.database import Database
from reconciler.store.location import read_dotenv


class MistakeInFiles(Invalid):
    """Its text has each error with its place, for a client that is given only text."""

    code = "invalid-files"

    def __str__(self) -> str:
        lines = "".join(diagnostic_text(found, colour=False) for found in self.diagnostics)
        return f"The files have a mistake.\n{lines}".rstrip()


class WorkingTree:
    """An `AgentSource` that reads the files for every call. Methods block, and suit any thread.

    They raise `WowbitsError` for as long as the files have a mistake. Each warning goes to `report`
    once. Only if a `database` is given are external resources and `${keep}` values read from it.
    """

    def __init__(
        self,
        scope: Scope,
        environment: str | None,
        report: Callable[[Iterable[Diagnostic]], None],
        database: Database | None = None,
    ) -> None:
        self._scope = scope
        self._environment = environment
        self._report = report
        self._database = database
        self._dotenv = read_dotenv(scope.root)
        self._one_at_a_time = threading.Lock()
        self._known_valid: frozenset[str] = frozenset()
        self._warned: set[tuple[str, str]] = set()
        self._latest: Release | None = None
        self._ids: dict[Address, str] = {}  # also of what is gone, in case it comes back

    def named(self, name: str) -> Release:
        release = self.listing()
        release.get(Agent, name)
        check_complete(release, Address("agent", name))
        return release

    def with_id(self, agent_id: str) -> Release | None:
        release = self.listing()
        if (name := release.name_of(Agent, agent_id)) is None:
            return None
        check_complete(release, Address("agent", name))
        return release

    def listing(self) -> Release:
        """The same object for as long as the files mean the same."""
        with self._one_at_a_time:
            desired = self._load()
            self._known_valid = desired.checkout.checked
            self._warn_once([*desired.checkout.warnings, *self._dotenv_warnings()])
            if self._latest is None or self._latest.specs != desired.resources:
                self._latest = replace(Release.from_files(desired), ids=self._ids_of(desired))
            return self._latest

    def _load(self) -> Desired:
        try:
            desired = load_project(self._scope, self._known_valid).desired(self._environment)
            if self._database:
                return with_stored_parts(desired, self._database)
        except Invalid as invalid:
            raise MistakeInFiles(d for d in invalid.diagnostics if d.severity == "error") from None
        except OSError as error:  # an editor may be replacing the file just now
            raise WowbitsError(f"{error.filename}: {error.strerror}.", code="file-system") from None
        return without_kept_variables(desired)

    def _dotenv_warnings(self) -> Iterator[Diagnostic]:
        if read_dotenv(self._scope.root) != self._dotenv:
            yield warning("dotenv-changed", ".env is read only at the start. Restart to use it.")

    def _warn_once(self, warnings: Iterable[Diagnostic]) -> None:
        if new := [w for w in warnings if (w.code, w.message) not in self._warned]:
            self._warned.update((w.code, w.message) for w in new)
            self._report(new)

    def _ids_of(self, desired: Desired) -> Mapping[Address, str]:
        """An id lasts through a rename, so that conversations go on."""
        for new, old in _renames(self._latest.specs if self._latest else (), desired).items():
            self._ids[new] = self._ids.pop(old)
        return {a: self._ids.setdefault(a, str(uuid4())) for a in desired.resources}


def _renames(before: Iterable[Address], desired: Desired) -> dict[Address, Address]:
    """The old address for each new one: as `renamed_from` says, or the only one that has gone."""
    gone, added = set(before) - desired.resources.keys(), desired.resources.keys() - set(before)
    renames = {}
    for new in added:
        if (old := Address(new.kind, desired.renamed_from.get(new, ""))) in gone:
            renames[new] = old
    gone, added = gone - set(renames.values()), added - renames.keys()
    for kind in {address.kind for address in added}:
        match [a for a in added if a.kind == kind], [a for a in gone if a.kind == kind]:
            case [new], [old]:
                renames[new] = old
    return renames
