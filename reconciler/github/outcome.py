"""Saying how an apply ended: in the log, the outputs, the summary and on the pull requests."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from reconciler.deploy.apply import ApplyResult
from reconciler.github import labels, pages
from reconciler.github.api import ApiError
from reconciler.github.job import Job
from reconciler.github.lines import manual_digest
from reconciler.github.merges import Merged
from reconciler.github.repository import Repository
from reconciler.github.runner import Page
from reconciler.model.errors import Diagnostic, Invalid, WowbitsError, warning
from reconciler.model.plan import Plan
from reconciler.model.secrets import mask_text
from reconciler.render.lines import counts

_MOST_REASONS = 9  # and the way out makes ten, which is as many annotations as GitHub keeps
_UNNAMED = (
    "Unnamed projects in one database share the record of which commits are deployed. If this is "
    "not the only one, give each a name in a `kind: project` document."
)


class Stopped(Invalid):
    """A plan that may not be applied, and why not."""

    def __init__(self, plan: Plan, reasons: Sequence[str]) -> None:
        if plan.desired.project is None:
            reasons = [*reasons, _UNNAMED]
        self.plan, self.reasons = plan, list(map(mask_text, reasons))
        consent = f" and {labels.MASS_DELETE}" if plan.is_mass_delete else ""
        way_out = f"run the workflow by hand with the digest {manual_digest(plan)}{consent}"
        way_out = "Mend what blocks it." if plan.blocked else f"If it is right, {way_out}."
        closing = f"The plan was not applied, and nothing was written. {way_out}"
        super().__init__(
            Diagnostic("not-reviewed", text) for text in (*reasons[:_MOST_REASONS], closing)
        )


@dataclass
class Outcome:
    job: Job
    repository: Repository
    commit: str
    merges: Sequence[Merged] | None = None  # merged since the last apply, once that is known

    def applied(self, applied: ApplyResult) -> None:
        runner, (plan, revision) = self.job.runner, applied
        runner.set_outputs({"applied": bool(plan.changes), "revision": revision or ""})
        runner.summarise(pages.applied(plan, revision))
        if plan.changes:
            runner.log(f"Applied revision {revision}: {counts(plan.summary, past=True)}.")
        if plan.turns_apm_on:
            self._warn(
                "APM is on. Tracing adds overhead to every call of these tools, so when you have "
                f"seen enough, turn it off with the label or the choice {labels.APM[False]}."
            )
        for merged in self.merges or ():
            if merged.apm is None and not merged.pull.labels.isdisjoint(labels.APM.values()):
                self._warn(f"The APM label of #{merged.pull.number} was not in its plan: ignored.")
        receipt = pages.receipt(plan, revision, self.commit, runner.url)
        self._tell(receipt, deployed=True, is_news=bool(plan.changes))

    def skipped(self, plan: Plan, reason: str) -> None:
        runner = self.job.runner
        runner.set_outputs({"applied": False})
        runner.summarise(pages.skipped(plan, reason))
        runner.log(f"{reason} Nothing was deployed.")

    def failed(self, error: WowbitsError) -> None:
        job, runner = self.job, self.job.runner
        if isinstance(error, Stopped):
            page = pages.stopped(error.plan, error.reasons, runner.url)
        else:
            page = pages.failure("Deploy failed", job.folder, job.env, error.diagnostics)
        runner.set_outputs({"applied": False})
        runner.summarise(page)
        if not isinstance(error, ApiError):
            self._tell(page, deployed=False, is_news=True)

    def _tell(self, page: Page, *, deployed: bool, is_news: bool) -> None:
        """Failing to tell of the outcome must not hide it, so that is only a warning."""
        mark = replace(self.job.mark("apply"), deployed=deployed)
        body = self.job.body(mark, page)
        try:
            for number in self._audience(is_news=is_news):
                self.repository.keep_comment(number, mark, body)
        except ApiError as error:
            self._warn(f"The outcome could not be put on the pull request. {error}")

    def _audience(self, *, is_news: bool) -> list[int]:
        """The pull requests that get a comment about this apply."""
        if self.merges is None:
            return [pull.number for pull in self.repository.merged_pulls(self.commit, fresh=True)]
        return [
            merged.pull.number
            for merged in self.merges
            if merged.was_told
            or any(review.keys for review in merged.reviews)
            or (merged.latest and is_news)
        ]

    def _warn(self, message: str) -> None:
        self.job.runner.annotate([warning("github", message)])
