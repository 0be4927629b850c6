"""All of the checks. One that fails does not keep the others from running."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from importlib.util import find_spec

from reconciler.deploy.plan import PlanOptions, deployment_of
from reconciler.doctor.variables import (
    Need,
    Variable,
    needs_of_code,
    needs_of_settings,
    variables_for,
)
from reconciler.loading.discovery import Scope
from reconciler.loading.loader import load_project
from reconciler.model.desired import Desired
from reconciler.model.errors import Diagnostic, WowbitsError, warning
from reconciler.model.state import Deployments
from reconciler.runtime.environment import load_dotenv
from reconciler.store import tables
from reconciler.store.database import Database
from reconciler.store.grants import RIGHTS, lacking_rights, may_migrate
from reconciler.store.location import locate
from reconciler.store.reader import read_state


@dataclass
class Checkup:
    database: str | None = None  # None if it cannot be used
    schema_version: str | None = None  # None before the first apply
    lacking: dict[str, list[str]] = field(default_factory=dict)  # the role's rights, by duty
    environment: str | None = None
    variables: list[Variable] = field(default_factory=list)
    problems: list[Diagnostic] = field(default_factory=list)

    @property
    def lacks_variables(self) -> bool:
        return any(variable.required and not variable.is_set for variable in self.variables)

    @property
    def is_healthy(self) -> bool:
        """Whether the files are valid, nothing required is unset, and the role can do something."""
        failed = any(problem.severity == "error" for problem in self.problems)
        return not (self.lacks_variables or failed or all(self.lacking.values()))

    @property
    def is_migrated(self) -> bool:
        return self.schema_version == tables.VERSIONS[-1]


def check(scope: Scope, db: str | None, environment: str | None) -> Checkup:
    checkup = Checkup()
    deployments: Deployments = {}
    try:
        deployments = _check_database(checkup, Database(locate(db, scope.root)))
    except WowbitsError as error:
        checkup.problems += error.diagnostics
    try:
        load_dotenv(scope.root)
        project = load_project(scope)
        desired = PlanOptions(environment).desired(project, deployment_of(project, deployments))
    except WowbitsError as error:
        checkup.problems += error.diagnostics
    else:
        checkup.environment = desired.environment
        checkup.variables = variables_for(_needs(desired, checkup.problems))
    return checkup


def _check_database(checkup: Checkup, database: Database) -> Deployments:
    with database, database.snapshot() as transaction:
        checkup.database, checkup.schema_version = str(database), transaction.version
        checkup.lacking = {duty: lacking_rights(transaction, duty) for duty in RIGHTS}
        if not (checkup.is_migrated or may_migrate(transaction)):
            checkup.lacking["apply"].insert(0, "the right to create and alter our tables")
        if all(checkup.lacking.values()):  # reading on would only fail for that reason
            return {}
        return read_state(transaction).deployments


def _needs(desired: Desired, problems: list[Diagnostic]) -> Iterator[Need]:
    yield from needs_of_settings(desired)
    yield from needs_of_code(desired, problems)
    if find_spec("litellm") and find_spec("uv"):
        from reconciler.doctor.runtime_needs import needs_of_credentials, needs_of_models

        yield from needs_of_models(desired)
        yield from needs_of_credentials(desired)
    else:
        message = (
            "Agents cannot run here without the [run] extra, so the models' keys and Weni's "
            "credentials are not listed."
        )
        problems.append(warning("missing-extra", message))
