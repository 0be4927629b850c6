"""How a message gets in, by either protocol. One that is refused is logged as a failed run."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass

from reconciler.model.errors import WowbitsError
from reconciler.runtime.agents.host import Host
from reconciler.runtime.serving.log import ServerLog
from reconciler.runtime.serving.metrics import Metrics
from reconciler.runtime.serving.served import ServedAgents
from reconciler.runtime.serving.sessions import SessionService


@dataclass(frozen=True)
class Intake:
    host: Host
    agents: ServedAgents
    sessions: SessionService
    log: ServerLog
    metrics: Metrics

    @asynccontextmanager
    async def admitting(self, name: str, user: str, conversation: str) -> AsyncIterator[None]:
        """Around what comes before `Host.send`, which logs the messages that get so far."""
        try:
            yield
        except WowbitsError as error:
            await self.refuse(name, user, conversation, error)
            raise

    async def refuse(self, name: str, user: str, conversation: str, error: WowbitsError) -> None:
        """While the agents cannot be read, the run is that of the agent as it was last read."""
        if found := self.agents.last_found(name):
            await self.host.refuse(found.release, found.agent.name, user, conversation, error)
        else:
            self.log.unplaced(name, error)
            self.metrics.count_unplaced(error.code)
