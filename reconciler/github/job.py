"""What the `github` commands share: the project in a checkout, its database, and its posts."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from reconciler.github.lines import Review, manual_digest
from reconciler.github.marks import Mark, Purpose
from reconciler.github.repository import BODY_BYTES
from reconciler.github.runner import Page, Runner
from reconciler.loading.discovery import Scope, find_scope
from reconciler.loading.git import repository_of
from reconciler.model.errors import WowbitsError
from reconciler.model.plan import Plan
from reconciler.render.markup import size
from reconciler.store.database import Database
from reconciler.store.location import VARIABLE, locate

_SPARE = 200  # bytes, for what is added to an issue when it is closed


@dataclass(frozen=True)
class Job:
    runner: Runner
    path: Path  # it need not exist: a pull request that removes the project is told so
    db: str | None
    env: str | None
    show: Callable[[Database | None, Plan], None]  # prints a plan to the log

    @property
    def top(self) -> Path:
        if top := repository_of(self.path):
            return top
        raise WowbitsError(f"{self.path} is in no Git repository. Run actions/checkout first.")

    @property
    def folder(self) -> str:
        """The project's place in the repository. Unlike its name, broken files cannot hide it."""
        return self.path.relative_to(self.top).as_posix()

    def scope(self) -> Scope:
        scope = find_scope(self.path)
        if not scope.whole:
            raise WowbitsError(f"{self.folder} is a file. Name the project's folder.")
        return scope

    def database(self) -> Database:
        if self.db is None and not os.environ.get(VARIABLE, "").strip():
            raise WowbitsError(
                f"No database is named: the action's `database`, which is {VARIABLE}, is empty. "
                "Set the secret that the workflow passes there. A plan can also do without one, "
                "with `against: base`."
            )
        # No `.env` is read: a pull request could add one, and choose what it is compared with.
        return Database(locate(self.db, None))

    def mark(self, purpose: Purpose, review: Review | None = None) -> Mark:
        return Mark(purpose, self.folder, self.env, review)

    def body(self, mark: Mark, page: Page) -> str:
        """A page as a comment or an issue."""
        line = mark.line()
        full_plan = f"The full plan is in [the run's summary]({self.runner.url}), or its artifact."
        return f"{line}\n{page(budget=BODY_BYTES - _SPARE - size(line), full_plan=full_plan)}"

    def announce(self, database: Database | None, plan: Plan) -> None:
        """Put a plan in the log, its warnings on their lines, and its figures in the outputs."""
        self.show(database, plan)
        self.runner.annotate(plan.warnings)
        self.runner.set_outputs(
            {"has-changes": bool(plan.changes), "digest": manual_digest(plan), **plan.summary}
        )
