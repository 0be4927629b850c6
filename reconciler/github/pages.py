"""What we say on GitHub, around the plans that `render.markdown` draws."""

from collections.abc import Iterable, Sequence
from functools import partial

from reconciler.github import labels
from reconciler.github.runner import Page
from reconciler.model.errors import Diagnostic
from reconciler.model.plan import Plan
from reconciler.model.wording import plural
from reconciler.render.lines import counts
from reconciler.render.markdown import gains_markdown, plan_markdown, title
from reconciler.render.markup import alert, blocks, code, fenced
from reconciler.render.text import diagnostic_text
from reconciler.reporting.report import report_plan

_REASON_BYTES = 8000


def proposal(plan: Plan, head: str, *, allow_mass_delete: bool) -> Page:
    notes = []
    if (apm := plan.desired.apm) is not None:
        effect = "on for every tool, which slows each call" if apm else "off for every tool"
        notes.append(f"The label `{labels.APM[apm]}` turns APM {effect}.")
    if plan.is_mass_delete:
        label = f"the label `{labels.MASS_DELETE}`"
        verdict = f"which {label} allows" if allow_mass_delete else f"so it needs {label}"
        share = f"{plan.summary['delete']:,} of the project's {plan.owned:,} resources"
        notes.append(f"**This deletes {share}, {verdict}.**")
    return _around(plan, f"{_title('Plan', plan)} at {head[:7]}", *notes)


def applied(plan: Plan, revision: int | None) -> Page:
    """The summary of an apply."""
    subject = f"Applied revision {revision}" if plan.changes else "Nothing to apply"
    return _around(plan, _title(subject, plan))


def receipt(plan: Plan, revision: int | None, commit: str, run: str, *, seen_whole: bool) -> Page:
    """What a pull request is told of an apply. It has the plan already, or a part of it."""
    source = f"from {commit[:7]} in [this run]({run})"
    if not plan.changes:
        return _fixed(_title("Nothing to apply", plan), f"The database matches the files {source}.")
    subject, text = f"Applied revision {revision}", counts(plan.summary, past=True)
    parts = [_title(subject, plan), f"**{text}**, {source}."]
    if not seen_whole:
        parts.append("Pull requests overlapped, so only the run's summary shows this very plan.")
    # Even under the reviewed digest: gains also depend on what other merges have deployed.
    return _fixed(*parts, *gains_markdown(plan.gains, _REASON_BYTES))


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
    drifted = plural(sum(change.drifted for change in plan.changes), "resource")
    return _around(
        plan,
        _title("Drift", plan),
        f"**{drifted} changed by hand.** To keep a change, put it in the files with a pull "
        "request. This issue closes itself when no drift is left.",
        _way_out(plan),
        "#### The plan that undoes it",
    )


def no_drift(plan: Plan) -> Page:
    return _fixed(_title("No drift", plan))


def validated(project: str | None, env: str | None, resources: int, why: str) -> Page:
    return _fixed(
        title("Valid files", project, env),
        f"{plural(resources, 'resource')} checked. **There is no plan:** {why} has no secrets, "
        "so it cannot read the database. Once it is merged, the apply stops and shows the plan.",
    )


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
        fenced([plan.digest], "text", _REASON_BYTES),
    )


def _title(subject: str, plan: Plan) -> str:
    return title(subject, plan.desired.project, plan.desired.environment)


def _around(plan: Plan, *opening: str) -> Page:
    return partial(plan_markdown, report_plan(plan), opening=blocks(*opening))


def _fixed(*parts: str) -> Page:
    return lambda *, budget, full_plan: blocks(*parts) + "\n"
