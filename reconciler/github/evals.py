"""`github eval` and `github eval-comment`: two jobs, so that no token meets the project's code.

The first runs a pull request's code, which can make it say anything. The second has the token, and
takes what the first hands over only as a report whose texts go into code spans and blocks.
"""

import base64
import json
import zlib
from collections.abc import Callable
from pathlib import PurePosixPath

from msgspec.structs import replace

from reconciler.deploy.provenance import provenance_of
from reconciler.github.job import Job
from reconciler.github.marks import Mark
from reconciler.github.repository import BODY_BYTES
from reconciler.github.runner import SUMMARY_BYTES, Runner
from reconciler.github.trial_merge import first_parent
from reconciler.loading.git import git
from reconciler.model.errors import WowbitsError
from reconciler.render.evals import eval_markdown
from reconciler.render.markdown import title
from reconciler.render.markup import alert, blocks, size
from reconciler.reporting.evals import EvalReport, read_report, report_data

_LONGEST_RESULTS = 100_000  # they reach the second job in a variable, which Linux limits to 128 KiB
_LARGEST_REPORT = 16 * 2**20  # bytes of JSON


def evaluate_pull_request(job: Job, run_against: Callable[[str], EvalReport]) -> EvalReport:
    """Run the cases against the base, and leave the report in the summary and the outputs."""
    runner = job.runner
    _, head = runner.pull_request("eval")
    checkout = provenance_of(job.top)
    base = first_parent(job.top)
    if head not in checkout.ancestors or git(job.top, "cat-file", "-e", base).returncode:
        raise WowbitsError(
            "The checkout has to be the pull request merged into its base, with that base. "
            "Give actions/checkout no `ref`, and `fetch-depth: 0`.",
            code="wrong-checkout",
        )
    report = run_against(base)
    report = replace(report, against=runner.event("pull_request.base.ref"))
    runner.set_outputs({"results": _packed(report), "recorded": report.model_calls > 0})
    if report.cases or report.notes:
        heading = title("Evals", None, job.env)
        runner.add_summary(eval_markdown(report, title=heading, budget=SUMMARY_BYTES))
    return report


def comment_on_pull_request(runner: Runner, folder: str, env: str | None, results: str) -> None:
    """`results` is empty if the first job ended early. `folder` only tells projects apart."""
    number, head = runner.pull_request("eval-comment")
    if runner.is_fork:
        runner.log("The token of a fork's pull request cannot comment. See the run's summary.")
        return
    folder = PurePosixPath(folder).as_posix()
    mark = Mark("eval", folder, env)
    heading = title("Evals", None if folder == "." else folder, env)
    link = f"[the run]({runner.url})"

    def post(page: str, *, is_news: bool) -> None:
        with runner.repository() as repository:
            if reason := repository.pull(number).why_not_comment(head):
                runner.log(reason)
            else:
                repository.keep_comment(number, mark, f"{mark.line()}\n{page}", create=is_news)

    # An earlier comment must not stay up as if it still held.
    not_run = blocks(f"{heading}: not run", alert("WARNING", f"There are no results. See {link}."))
    try:
        report = _unpacked(results) if results else None
    except WowbitsError:
        post(not_run, is_news=True)
        raise
    if report is None:
        post(not_run, is_news=False)
        return
    budget, rest = BODY_BYTES - size(mark.line()) - 1, f"See the summary of {link}."
    has_run = report.summary.keys() - {"unaffected"}
    is_news = bool(has_run or report.agents_without_cases or report.notes)
    post(eval_markdown(report, title=heading, budget=budget, rest=rest), is_news=is_news)


def _packed(report: EvalReport) -> str:
    """While it is too long, the trials are left out of more cases, beginning with the best."""
    bare = [replace(case, base_trial=None, head_trial=None) for case in report.cases]
    kept = len(bare)
    while True:
        data = report_data(replace(report, cases=(*report.cases[:kept], *bare[kept:])))
        text = base64.b64encode(zlib.compress(json.dumps(data).encode())).decode()
        if len(text) <= _LONGEST_RESULTS:
            return text
        if not kept:
            raise WowbitsError("There are too many cases to hand over to the job that comments.")
        kept //= 2


def _unpacked(results: str) -> EvalReport:
    try:
        content = zlib.decompressobj().decompress(base64.b64decode(results), _LARGEST_REPORT)
    except (ValueError, zlib.error):
        content = b""  # which is no report
    return read_report(content)
