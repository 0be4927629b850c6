"""Showing a plan, asking, applying and reporting: what every command that writes has in common."""

import sys
from dataclasses import dataclass, replace
from pathlib import Path

from reconciler.cli import output
from reconciler.cli.options import PlanFormat
from reconciler.deploy.apply import Applier, ApplyResult
from reconciler.deploy.plan import plan_in
from reconciler.deploy.refusals import Blocked, Consent, Refused, Stale, why_older
from reconciler.model.desired import Desired
from reconciler.model.errors import WowbitsError, raise_errors
from reconciler.model.history import Provenance
from reconciler.model.plan import Plan
from reconciler.planning.review import Reviewed, review
from reconciler.render import text
from reconciler.render.json_plan import plan_data, to_json
from reconciler.render.lines import counts
from reconciler.reporting.report import report_plan
from reconciler.store.database import LOCK_TIMEOUT, Database

APM_WARNING = (
    "APM is on. Tracing adds overhead to every call of these tools, so when you have seen "
    "enough, turn it off with --remove-apm."
)


def show_plan(
    plan: Plan,
    root: Path | None,
    database: Database | None,
    format: PlanFormat = PlanFormat.text,
    **more: object,
) -> None:
    """There is no database if the plan is against a Git ref. `more` is added to the JSON."""
    report = report_plan(plan, public=output.in_actions(), every_file=format is PlanFormat.json)
    output.report(report.warnings)
    if format is PlanFormat.json:
        output.write(to_json(plan_data(report) | more))
    elif format is PlanFormat.markdown:
        from reconciler.render.markdown import plan_markdown

        output.write(plan_markdown(report))
    else:
        facts = [
            *([("Folder", str(root))] if root else []),
            ("Project", text.project_name(report.project, report.environment)),
            ("Database", str(database)) if database else ("Against", plan.against or ""),
            *(("Skipped", f"{file} (not a definition)") for file in report.skipped),
        ]
        pieces = text.plan_text(report, colour=output.wants_colour(sys.stdout))
        output.write(text.heading(facts) + next(pieces))
        for piece in pieces:
            output.write(piece)


@dataclass(frozen=True)
class Flow:
    database: Database
    root: Path | None
    format: PlanFormat = PlanFormat.text

    def show(self, plan: Plan, **more: object) -> None:
        show_plan(plan, self.root, self.database, self.format, **more)

    def apply(
        self,
        wanted: Desired | Reviewed,
        provenance: Provenance,
        consent: Consent,
        *,
        ask: bool,
        lock_timeout: float = LOCK_TIMEOUT,
    ) -> ApplyResult:
        if ask and isinstance(wanted, Desired):
            wanted, consent = self._ask(wanted, provenance, consent)
        # The plan is printed once the lock is gone, so that a slow reader cannot hold it.
        try:
            with output.progress() as progress:
                applier = Applier(self.database, provenance, consent, lock_timeout, progress)
                applied = applier.apply(wanted)
        except Refused as refused:
            if not ask and not isinstance(refused, Stale):
                self.show(refused.plan)
            raise
        if not ask:
            self.show(applied.plan, revision=applied.revision)
        self._conclude(applied)
        return applied

    def _ask(
        self, desired: Desired, provenance: Provenance, consent: Consent
    ) -> tuple[Reviewed, Consent]:
        """Show the plan and get a yes to it, holding no lock or connection meanwhile."""
        with self.database.snapshot() as transaction:
            plan = plan_in(transaction, desired)
            older = why_older(transaction, plan, provenance)
        self.database.close()
        raise_errors(plan.warnings, strict=not consent.despite_warnings)
        self.show(plan)
        if plan.blocked:
            raise Blocked(plan)
        if plan.changes:
            if not sys.stdin.isatty():
                raise WowbitsError(
                    "There is no terminal to ask for approval. Pass --auto-approve, or apply a "
                    "saved plan. Nothing was changed.",
                    code="not-approved",
                )
            if older:
                output.warn(older, "older-commit")
            output.confirm("Apply these changes?")
        return review(plan), replace(
            consent, mass_delete=True, undo_rollback=True, older_commit=older is not None
        )

    def _conclude(self, applied: ApplyResult) -> None:
        plan, revision = applied
        say = output.write if self.format is PlanFormat.text else lambda t: output.tell(t.strip())
        if plan.changes:
            say(f"\nApplied revision {revision}: {counts(plan.summary, past=True)}.\n")
        elif revision:
            say(f"Revision {revision} records edits by hand that the files now agree with.\n")
        if plan.turns_apm_on or plan.keeps_apm_on:
            output.warn(APM_WARNING, "apm-on")
