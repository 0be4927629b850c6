"""`github drift`: one issue, open for as long as the database differs from the default branch."""

from reconciler.deploy.plan import PlanOptions, load_desired, plan_in
from reconciler.deploy.provenance import provenance_of
from reconciler.deploy.refusals import why_older
from reconciler.github import pages
from reconciler.github.job import Job
from reconciler.model.errors import warning
from reconciler.model.secrets import mask_text
from reconciler.render.lines import visible


def watch_drift(job: Job) -> None:
    """A check that fails leaves the issue as it is: an unread database is not a clean one."""
    runner = job.runner
    with runner.repository() as repository:
        runner.require_default_branch(repository)
        with job.database() as database:
            desired = load_desired(database, job.scope(), PlanOptions(job.env))
            with database.snapshot() as transaction:
                plan = plan_in(transaction, desired, repository.on_branch)
                older = why_older(transaction, plan, provenance_of(job.top))
            if older and repository.place(runner.commit, repository.default_branch) != "tip":
                runner.log(f"{older} The next check will look at the newer one.")
                return
            job.announce(database, plan)
        runner.set_outputs({"has-drift": any(c.drifted or c.overwrites for c in plan.changes)})
        mark = job.mark("drift")
        if not plan.changes:
            runner.summarise(pages.no_drift(plan))
            repository.close_issue(mark, "**Resolved:** this drift is gone.")
            return
        page = pages.drift(plan)
        runner.summarise(page)
        runner.annotate(warning("drift", finding) for finding in pages.drift_findings(plan))
        names = filter(None, (plan.desired.project or job.folder, plan.desired.environment))
        title = visible(mask_text(f"Drift in {', '.join(names)}")).replace("@", "(at)")[:200]
        repository.keep_issue(mark, title, job.body(mark, page))
