"""A project's status as data that may be shown."""

from reconciler.model.data import Data
from reconciler.model.secrets.text import mask_text
from reconciler.model.status import ProjectStatus


def status_report(status: ProjectStatus) -> Data:
    deployment, revision, sync = status.deployment, status.revision, status.last_sync
    pause = deployment.suspension
    return {
        "project": deployment.name,
        "environment": deployment.environment,
        "ok": not status.needs_attention,
        "revision": deployment.revision,
        "time": revision and revision.time.isoformat(timespec="seconds"),
        "commit": revision and revision.commit,
        "dirty": bool(revision and revision.dirty),
        "subject": revision and _masked(revision.subject),
        "branch_commit": deployment.branch_commit,
        "last_sync": sync
        and {
            "source": sync.source,
            "time": sync.time.isoformat(),
            "commit": sync.commit,
            "subject": _masked(sync.subject),
            "result": sync.code,
            "message": sync.message,
            "overdue": status.is_sync_overdue,
        },
        "drift": list(map(str, status.drift)),
        "outside_applies": list(status.outside),
        "held_rollbacks": list(status.held),
        "suspension": pause
        and {"reason": _masked(pause.reason), "actor": pause.actor, "time": pause.time.isoformat()},
    }


def _masked(text: str | None) -> str | None:
    return text and mask_text(text)
