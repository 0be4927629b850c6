"""`github drift`: one issue, open for as long as the database holds edits by hand."""

from reconciler.deploy.plan import Request, load_desired, make_plan
from reconciler.github import pages
from reconciler.github.job import Job
from reconciler.model.errors import warning
from reconciler.model.wording import plural
from reconciler.render.lines import visible


def watch_drift(job: Job) -> None:
    """A check that fails leaves the issue as it is: an unread database is not a clean one."""
    runner = job.runner
    with runner.repository() as repository:
        runner.require_default_branch(repository)
        with job.database() as database:
            plan = make_plan(database, load_desired(database, job.scope(), Request(job.env)))
            job.announce(database, plan)
        drifted = sum(change.drifted for change in plan.changes)
        runner.set_outputs({"has-drift": bool(drifted)})
        mark = job.mark("drift")
        if not drifted:
            runner.summarise(pages.no_drift(plan))
            repository.close_issue(mark, "**Resolved:** this drift is gone.")
            return
        page = pages.drift(plan)
        runner.summarise(page)
        runner.annotate([warning("drift", f"{plural(drifted, 'resource')} changed by hand.")])
        names = filter(None, (plan.desired.project or job.folder, plan.desired.environment))
        title = visible(f"Drift in {', '.join(names)}").replace("@", "(at)")[:200]
        repository.keep_issue(mark, title, job.body(mark, page))
