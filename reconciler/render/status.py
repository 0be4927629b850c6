"""A project's status for the terminal."""

from collections.abc import Iterator

from reconciler.model.data import Data
from reconciler.model.wording import first_few, utc_time
from reconciler.render.text import heading, project_name


def status_text(report: Data) -> str:
    return heading(_facts(report))


def _facts(report: Data) -> Iterator[tuple[str, str]]:
    yield "Project", project_name(report["project"], report["environment"])
    yield "Status", _verdict(report)
    live = f"revision {report['revision']}"
    if report["time"]:
        live += f" of {utc_time(report['time'])}"
    if report["commit"]:
        live += f", from {_commit(report)}{' with uncommitted edits' * report['dirty']}"
    yield "Live", live
    if sync := report["last_sync"]:
        tip = f", at {_commit(sync)}" if sync["commit"] else ""
        yield "Source", sync["source"]
        yield "Sync", f"{utc_time(sync['time'])}{tip}. {sync['message']}"
        if sync["overdue"]:
            yield "Overdue", "The loop has not reported since, so Git may have moved on."
    if pause := report["suspension"]:
        yield (
            "Paused",
            f"suspended by {pause['actor']} on {utc_time(pause['time'])}: {pause['reason']}",
        )
    if report["drift"]:
        yield "Drift", f"edited by hand: {first_few(report['drift'])}"
    for number in report["outside_applies"]:
        yield "Outside", f"revision {number} was applied by a person, after the branch was deployed"
    for number in report["held_rollbacks"]:
        yield "Held", f"the rollback in revision {number}, until Git no longer has what it took out"


def _verdict(report: Data) -> str:
    if not report["ok"]:
        return "needs attention"
    if commit := report["branch_commit"]:
        return f"matches the branch as of {commit[:10]}"
    return "as last applied; no sync or workflow follows a branch"


def _commit(holder: Data) -> str:
    subject = f' "{holder["subject"]}"' if holder["subject"] else ""
    return f"{holder['commit'][:10]}{subject}"
