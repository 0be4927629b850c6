"""Whether the database holds for one project what Git says, and if not, why."""

from dataclasses import dataclass
from datetime import datetime

from reconciler.model.address import Address
from reconciler.model.history import Revision, SyncResult
from reconciler.model.state import Deployment


@dataclass(frozen=True)
class ProjectStatus:
    deployment: Deployment
    revision: Revision | None  # the newest
    last_sync: SyncResult | None
    drift: tuple[Address, ...]  # rows that were edited or deleted by hand
    held: tuple[int, ...]  # the rollbacks since which the files have not been applied
    outside: tuple[int, ...]  # revisions that a person applied since the branch was last deployed
    time: datetime  # at which this was read

    @property
    def is_sync_overdue(self) -> bool:
        """Whether a loop has stopped reporting, so that Git may have moved on unseen."""
        return bool(self.last_sync and self.last_sync.due and self.last_sync.due < self.time)

    @property
    def needs_attention(self) -> bool:
        failed = self.last_sync is not None and not self.last_sync.matches
        differs = self.drift or self.held or self.outside
        return bool(failed or differs or self.deployment.suspension or self.is_sync_overdue)
