"""What we say on GitHub, around the plans that `render.markdown` draws."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial

from reconciler.github import labels
from reconciler.github.lines import manual_digest
from reconciler.github.repository import Pull
from reconciler.github.runner import Page
from reconciler.model.errors import Diagnostic
from reconciler.model.plan import Plan
from reconciler.model.wording import plural
from reconciler.render.lines import counts
from reconciler.render.markdown import plan_markdown, title
from reconciler.render.markup import alert, blocks, code, fenced
from reconciler.render.text import diagnostic_text
from reconciler.reporting.report import report_plan

_REASON_BYTES = 8000


def proposal(plan: Plan, pull: Pull) -> Page:
    notes = []
    if (apm := plan.desired.apm) is not None:
        effect = "on for every tool, which slows each call" if apm else "off for every tool"
        notes.append(f"The label `{labels.APM[apm]}` turns APM {effect}.")
    if plan.is_mass_delete:
        share = f"{plan.summary['delete']:,} of the project's {plan.owned_count:,} resources"
        notes.append(_with_label(f"This deletes {share}", labels.MASS_DELETE, pull))
    if plan.undone_rollbacks:
        notes.append(_with_label("This undoes a rollback", labels.UNDO_ROLLBACK, pull))
    if pull.is_fork:
        notes.append(
            "**This plan does not count as a review, because it is from a fork. Merging will not "
            "deploy it.** The apply will stop, show the plan again, and give the digest with "
            "which a maintainer runs it by hand."
        )
    return _around(plan, f"{_title('Plan', plan)} at {pull.head[:7]}", *notes)


def _with_label(deed: str, label: str, pull: Pull) -> str:
    if label in pull.labels:
        return f"**{deed}, which the label `{label}` allows.**"
    return f"**{deed}, so it needs the label `{label}`.**"


def applied(plan: Plan, revision: int | None) -> Page:
    """The summary of an apply."""
    subject = f"Applied revision {revision}" if plan.changes else "Nothing to apply"
    return _around(plan, _title(subject, plan))


def receipt(plan: Plan, revision: int | None, commit: str, run: str) -> Page:
    """What a pull request is told of an apply. It has the plan already, or a part of it."""
    source = f"from {commit[:7]} in [this run]({run})"
    if not plan.changes:
        return _fixed(_title("Nothing to apply", plan), f"The database matches the files {source}.")
    subject, text = f"Applied revision {revision}", counts(plan.summary, past=True)
    return _fixed(_title(subject, plan), f"**{text}**, {source}.")


def stopped(plan: Plan, reasons: Sequence[str], run: str) -> Page:
    return _around(
        plan,
        _title("Not applied", plan),
        f"[The deploy]({run}) stopped, and nothing was written.",
        fenced(reasons, "text", _REASON_BYTES),
        _way_out(plan),
        "#### The plan as it is now",
    )


def skipped(plan: Plan, reason: str) -> Page:
    return _fixed(_title("Nothing deployed", plan), reason)


def drift(plan: Plan) -> Page:
    """The whole plan and not the drift alone, because its digest approves the whole."""
    return _around(
        plan,
        _title("Drift", plan),
        *(f"**{finding}**" for finding in drift_findings(plan)),
        "To keep what the database has, put it in the files with a pull request. This issue "
        "closes itself when the database matches the default branch.",
        _way_out(plan),
        "#### The plan that makes them match",
    )


def drift_findings(plan: Plan) -> Iterator[str]:
    changes = plan.changes
    causes = {
        "changed by hand": [c for c in changes if c.drifted],
        "applied from outside the default branch": [c for c in changes if c.overwrites_applies],
        "rolled back": [c for c in changes if any(o.by_rollback for o in c.overwrites)],
        "not deployed: the branch is ahead of the database": [
            c for c in changes if not (c.drifted or c.overwrites)
        ],
    }
    return (f"{plural(len(found), 'resource')} {why}." for why, found in causes.items() if found)


def no_drift(plan: Plan) -> Page:
    return _fixed(_title("No drift", plan))


def failure(subject: str, folder: str, env: str | None, found: Iterable[Diagnostic]) -> Page:
    ordered = sorted(found, key=lambda d: (d.severity, d.place is None, d.place or ()))
    errors = plural(sum(d.severity == "error" for d in ordered), "error")
    lines = [diagnostic_text(d, colour=False).rstrip() for d in ordered]
    where = "" if folder == "." else f" in {code(folder)}"
    opening = blocks(title(subject, None, env), alert("CAUTION", f"**{errors}**{where}"))
    return lambda *, budget, full_plan: blocks(opening, fenced(lines, "text", budget - 3000)) + "\n"


def _way_out(plan: Plan) -> str:
    if plan.blocked:
        return "The plan is blocked, so first mend that with a pull request."
    consent = f" and `{labels.MASS_DELETE}`" if plan.is_mass_delete else ""
    return blocks(
        f"If the plan below is right, run the apply workflow by hand with this `digest`{consent}:",
        fenced([manual_digest(plan)], "text", _REASON_BYTES),
    )


def _title(subject: str, plan: Plan) -> str:
    return title(subject, plan.desired.project, plan.desired.environment)


def _around(plan: Plan, *opening: str) -> Page:
    report = report_plan(plan, public=True, every_file=True)  # only a page's budget may cut it
    report = replace(report, digest=partial(manual_digest, plan))
    return partial(plan_markdown, report, opening=blocks(*opening))


def _fixed(*parts: str) -> Page:
    return lambda *, budget, full_plan: blocks(*parts) + "\n"
