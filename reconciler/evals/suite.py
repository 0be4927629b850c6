"""The cases of a project, the two versions that they run on, and which of them have to run."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from reconciler.deploy.refs import checked_out
from reconciler.evals.adk_files import adk_cases
from reconciler.evals.affected import affected_agents
from reconciler.loading.discovery import Scope, enclosing_project, find_scope
from reconciler.loading.loader import load_project
from reconciler.loading.project import Project
from reconciler.loading.yaml_source import Parsed
from reconciler.model.desired import Desired
from reconciler.model.errors import Diagnostic, WowbitsError
from reconciler.model.evals import Case
from reconciler.model.kinds import Agent, of_type
from reconciler.model.wording import did_you_mean, first_few

FOLDER = "evals"  # where cases lie by habit


class Base(NamedTuple):
    """The project at the ref that the working tree is compared with."""

    commit: str
    desired: Desired
    cases: Mapping[str, Case]
    checked: Collection[str]  # digests of what needs no check again in the working tree


@dataclass(frozen=True)
class Suite:
    head: Desired
    cases: list[Case]  # those that were asked for
    warnings: tuple[Diagnostic, ...]
    against: str | None = None
    base: Base | None = None  # None if the ref has no valid project either
    affected: Collection[str] | None = None  # agents; None stands for all
    agents_without_cases: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()

    def has_changed(self, case: Case) -> bool:
        return case.name not in self._unchanged

    @cached_property
    def _unchanged(self) -> set[str]:
        before = self.base.cases if self.base else {}
        return {case.name for case in self.cases if before.get(case.name) == case}

    def must_run(self, case: Case) -> bool:
        return self.affected is None or case.agent in self.affected or self.has_changed(case)


def project_around(path: Path | None) -> tuple[Path, Path | None]:
    """The project's root, and the file or folder in it whose cases are meant, if PATH is one."""
    scope = find_scope(path)
    if path is None or (scope.whole and scope.root != path.resolve()):
        return scope.root, None
    path = path.resolve()
    root, project_file = enclosing_project(path if scope.whole else path.parent)
    if project_file is None:  # only the name of the cases' folder tells where the project is
        root = next((above.parent for above in (root, root.parent) if above.name == FOLDER), root)
    return root, path


def load_suite(
    root: Path,
    within: Path | None = None,
    *,
    against: str | None = None,
    environment: str | None = None,
    names: Collection[str] = (),
) -> Suite:
    parsed = Parsed()  # the two versions share most of their files
    base, notes = (None, ()) if against is None else _base(root, against, environment, parsed)
    project = load_project(Scope(root), base.checked if base else (), parsed=parsed)
    head = project.desired(environment)
    located, skipped = _cases_of(project, head)
    cases = [case for case, file in located if not within or file.is_relative_to(within)]
    known = [case.name for case in cases]
    for name in set(names).difference(known):
        message = f'There is no case "{name}".{did_you_mean(name, known)}'
        raise WowbitsError(message, code="unknown-case")
    cases = [case for case in cases if not names or case.name in names]
    warnings = (*head.checkout.warnings, *skipped)
    removed = base.cases.keys() - {case.name for case, _ in located} if base else set()
    if removed and not names:
        notes += (f"Removed cases: {first_few(sorted(removed), 50)}.",)
    if against is None or not (cases or removed):
        return Suite(head, cases, warnings)
    affected = affected_agents(base.desired if base else Desired(None, {}), head)
    answering = {a.name for a, agent in of_type(Agent, head.resources) if agent.takes_messages}
    uncovered = (affected & answering) - {case.agent for case, _ in located}
    return Suite(head, cases, warnings, against, base, affected, tuple(sorted(uncovered)), notes)


def _cases_of(
    project: Project, desired: Desired
) -> tuple[list[tuple[Case, Path]], list[Diagnostic]]:
    """Each case with its file, and a warning for each file that only looks like one of ADK's."""
    theirs, skipped = adk_cases(project.tree, desired.resources)
    return [*((case, spot.file.path) for case, spot in project.cases), *theirs], skipped


def _base(
    root: Path, ref: str, environment: str | None, parsed: Parsed
) -> tuple[Base | None, tuple[str, ...]]:
    """The project at a ref, or a note on why there is none to compare with.

    Checking code is most of the time that loading takes. What the change leaves alone is not its
    to answer for, so only the functions that differ from the ref's get checked.
    """
    with checked_out(root, ref) as at:
        if not at.root.is_dir():
            return None, (f"There is no project at {ref}, so nothing is compared.",)
        try:
            project = load_project(Scope(at.root), trusts_code=True, parsed=parsed)
            known = environment in project.header.environments
            desired = project.desired(environment if known else None)
            located, _ = _cases_of(project, desired)
        except WowbitsError as error:
            # Refusing would leave no way to test the change that mends it.
            cause = next(d.message for d in error.diagnostics if d.severity == "error")
            cause = cause.replace(f"{at.root}/", "").replace(str(at.root), ".")
            return None, (f"The project at {ref} cannot be read, so nothing is compared. {cause}",)
    cases = {case.name: case for case, _ in located}
    return Base(at.commit, desired, cases, project.checked.passed), ()
