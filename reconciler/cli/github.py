"""The `github` commands, which are the steps of a GitHub Actions workflow."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from reconciler.cli import evals, options, output
from reconciler.evals.choices import DEFAULT_MAX_CALLS, Choices
from reconciler.model.errors import WowbitsError

if TYPE_CHECKING:
    from reconciler.github.job import Job
    from reconciler.reporting.evals import EvalReport

_Folder = Annotated[
    Path | None,
    Argument(metavar="[PATH]", help="The project's folder. Default: ./project, else this folder."),
]


def plan(
    path: _Folder = None,
    db: options.DbWithoutFallback = None,
    env: options.Env = None,
    against: Annotated[
        str,
        Option("--against", metavar="base", help="Compare with the base branch, not a database."),
    ] = "",
) -> None:
    """Keep the plan of a pull request as one comment on it.

    Example: wowbits github plan --env prod
    """
    from reconciler.github.plan import plan_pull_request

    with _job(path, db, env) as job:
        if against not in ("", "base"):
            raise WowbitsError("The only value that `against` takes is base.", code="usage")
        plan_pull_request(job, against_base=bool(against))


def apply(
    path: _Folder = None,
    db: options.DbWithoutFallback = None,
    env: options.Env = None,
    digest: Annotated[
        str,
        Option("--digest", metavar="DIGEST", help="Apply the plan with this digest, unreviewed."),
    ] = "",
    use_apm: options.UseApm = False,
    remove_apm: options.RemoveApm = False,
    allow_mass_delete: options.AllowMassDelete = False,
    lock_timeout: options.LockTimeout = 60,
) -> None:
    """Deploy the default branch, if merged pull requests showed all that it changes.

    Example: wowbits github apply --env prod
    """
    from reconciler.github.apply import Inputs, apply_merged

    with _job(path, db, env) as job:
        apm = options.apm_choice(use_apm, remove_apm)
        apply_merged(job, Inputs(_digest(digest), apm, allow_mass_delete, lock_timeout))


def drift(
    path: _Folder = None, db: options.DbWithoutFallback = None, env: options.Env = None
) -> None:
    """Keep one issue open for as long as the database differs from the default branch.

    Example: wowbits github drift --env prod
    """
    from reconciler.github.drift import watch_drift

    with _job(path, db, env) as job:
        watch_drift(job)


def evaluate(
    path: _Folder = None,
    env: options.EnvOfFiles = None,
    max_calls: evals.MaxCalls = DEFAULT_MAX_CALLS,
    recordings: evals.Recordings = None,
) -> None:
    """Run the eval cases that a pull request affects, and hand on the results. It needs no token.

    Example: wowbits github eval --max-calls 200
    """
    from reconciler.github.evals import evaluate_pull_request

    with _job(path, None, env) as job:

        def run_against(base: str) -> "EvalReport":
            choices = Choices(base, job.env, max_calls=max_calls, recordings=recordings)
            return evals.run_cases(job.scope().root, None, choices)

        report = evaluate_pull_request(job, run_against)
    evals.finish(report, evals.EvalFormat.text)


def eval_comment(
    path: Annotated[
        str, Argument(metavar="[PATH]", help="As given to `github eval`. It need not exist here.")
    ] = ".",
    env: options.EnvOfFiles = None,
    results: Annotated[
        str, Option("--results", metavar="TEXT", help="The output `results` of `github eval`.")
    ] = "",
) -> None:
    """Keep the results of `github eval` as one comment. It reads no file of the project.

    Example: wowbits github eval-comment --results "$RESULTS"
    """
    from reconciler.github.evals import comment_on_pull_request

    with _job(None, None, env) as job:
        comment_on_pull_request(job.runner, path, job.env, results)


@contextmanager
def _job(path: Path | None, db: str | None, env: str | None) -> Iterator["Job"]:
    from reconciler.cli.flow import show_plan
    from reconciler.github.job import Job
    from reconciler.github.runner import Runner
    from reconciler.loading.discovery import default_root

    runner = Runner(output.tell)
    runner.variable("GITHUB_REPOSITORY")  # outside a workflow, that is the first thing to say
    root = (path or default_root() or Path.cwd()).resolve()
    try:
        yield Job(runner, root, db, env or None, lambda database, p: show_plan(p, root, database))
    except WowbitsError as error:
        runner.annotate(error.diagnostics)
        raise


def _digest(text: str) -> str | None:
    digest = text.strip().strip("`").lower()
    if digest and not re.fullmatch(r"[0-9a-f]{64}", digest):
        raise WowbitsError("A digest is 64 hexadecimal digits. Copy the whole of it from the plan.")
    return digest or None
