"""The rounds of `sync`: when to try, when to wait longer, and what is worth saying."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from typing import NoReturn

from reconciler.deploy.apply import ApplyResult
from reconciler.deploy.refusals import MassDelete, OlderCommit, Suspended, UndoesRollback
from reconciler.model.errors import Diagnostic, WowbitsError
from reconciler.model.history import SyncResult
from reconciler.model.secrets.text import mask_text
from reconciler.model.wording import plural
from reconciler.sync.follower import Follower

_MOST_ROUNDS_SKIPPED = 7
_GRACE = timedelta(minutes=15)  # for a round that is slow, before `status` calls the loop overdue
_BY_HAND = "`sync` takes no such option: pass it to `wowbits apply`, in a checkout of the branch."


@dataclass
class _Backoff:
    """After successive failures it skips 0, 1, 3 and then 7 rounds."""

    failures: int = 0
    rounds_left: int = 0

    def skips_round(self) -> bool:
        self.rounds_left -= 1
        return self.rounds_left >= 0

    def failed(self) -> None:
        self.rounds_left = min(2 ** min(self.failures, 8) - 1, _MOST_ROUNDS_SKIPPED)
        self.failures += 1


class Loop:
    """`announce` is told of each commit that is deployed, and `complain` of each new failure."""

    def __init__(
        self,
        follower: Follower,
        interval: float | None,
        announce: Callable[[str, ApplyResult], None],
        complain: Callable[[str | None, Sequence[Diagnostic]], None],
    ) -> None:
        self._follower, self._interval = follower, interval
        self._announce, self._complain = announce, complain
        self._fetching, self._deploying = _Backoff(), _Backoff()
        self._last: SyncResult | None = None

    def run(self) -> NoReturn:
        while True:
            self.round()
            time.sleep(self._interval or 0)

    def round(self) -> bool:
        """Returns whether the database is known to match the branch."""
        if not self._fetching.skips_round():
            try:
                commit = self._follower.clone.fetch()
            except WowbitsError as error:
                self._fetching.failed()
                self._failed(None, error.diagnostics)
            else:
                self._fetching = _Backoff()
                self._try(commit)
        assert self._last
        now = datetime.now(UTC).replace(microsecond=0)
        due = None if self._interval is None else now + timedelta(seconds=self._interval) + _GRACE
        self._follower.record(replace(self._last, time=now, due=due))
        return self._last.matches

    def _try(self, commit: str) -> None:
        is_new = self._last is None or self._last.commit != commit
        if is_new:  # a fix never waits behind the commit that it mends
            self._deploying = _Backoff()
        if self._deploying.skips_round():
            return
        try:
            applied = self._follower.deploy(commit)
        except WowbitsError as error:
            if not isinstance(error, Suspended):  # a resume should count at the next round
                self._deploying.failed()
            self._failed(commit, _explained(error))
        except OSError as error:
            self._deploying.failed()
            self._failed(commit, [Diagnostic("file-system", str(error))])
        else:
            if is_new or applied.revision or not (self._last and self._last.matches):
                warnings = tuple(map(self._in_repository, applied.plan.warnings))
                self._announce(
                    commit, applied._replace(plan=replace(applied.plan, warnings=warnings))
                )
            self._deploying = _Backoff()
            self._last = self._result(commit, "synced", "The database matches the branch.")

    def _failed(self, commit: str | None, found: Sequence[Diagnostic]) -> None:
        found = [self._in_repository(diagnostic) for diagnostic in found]
        first, *others = [diagnostic for diagnostic in found if diagnostic.severity == "error"]
        place = f"{first.place}: " if first.place else ""
        more = f" There are {plural(len(others), 'more error')}." if others else ""
        last, now = self._last, self._result(commit, first.code, place + first.message + more)
        # What Git and PostgreSQL say of one outage varies from try to try.
        same_cause = last and (last.message == now.message or now.code in ("git", "database"))
        if not (last and same_cause and (last.commit, last.code) == (commit, now.code)):
            self._complain(commit, found)
        self._last = now

    def _in_repository(self, diagnostic: Diagnostic) -> Diagnostic:
        """With paths as they are in the repository, since nobody knows where the clone lies."""
        top, place = self._follower.clone.folder, diagnostic.place
        if place and place.file.is_relative_to(top):
            place = place._replace(file=place.file.relative_to(top))
        message = diagnostic.message.replace(f"{top}/", "").replace(str(top), "The repository")
        return replace(diagnostic, message=message, place=place)

    def _result(self, commit: str | None, code: str, message: str) -> SyncResult:
        source, subject = self._follower.source, self._follower.subject_of(commit)
        return SyncResult(
            source, datetime.now(UTC), None, commit, subject, code, mask_text(message)
        )


def _explained(error: WowbitsError) -> Sequence[Diagnostic]:
    if isinstance(error, MassDelete | OlderCommit | UndoesRollback):
        return [Diagnostic(error.code, f"{error} {_BY_HAND}")]
    return error.diagnostics
