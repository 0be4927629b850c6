"""A revision for the terminal, from the data of `reporting/revisions.py`."""

from textwrap import shorten

from reconciler.model.data import Data
from reconciler.model.wording import utc_time
from reconciler.render.lines import counts

COLUMNS = ("Revision", "Time", "Actor", "Commit", "Subject", "Changes")


def revision_cells(revision: Data) -> list[str]:
    """One cell for each of the `COLUMNS`."""
    commit, changes = revision["commit"], counts(revision["summary"], past=True)
    if revision["restores"] is not None:
        changes += f" (rollback to {revision['restores']})"
    elif not any(revision["summary"].values()):
        changes = "accepted edits by hand"
    return [
        str(revision["revision"]),
        utc_time(revision["time"]),
        revision["actor"],
        f"{commit[:10]}{' (edited)' * revision['dirty']}" if commit else "-",
        shorten(revision["subject"] or "-", 50, placeholder="..."),
        changes,
    ]
