"""`/ready`: whether a message could be answered now. It calls no model and starts no process."""

import asyncio

from starlette.requests import Request
from starlette.responses import JSONResponse

from reconciler.model.errors import WowbitsError
from reconciler.runtime.serving.access import is_admitted
from reconciler.runtime.serving.intake import Intake
from reconciler.store.conversations import ConversationStore


class Readiness:
    def __init__(self, intake: Intake, store: ConversationStore, token: str | None) -> None:
        self._intake, self._store, self._token = intake, store, token
        self._checking: asyncio.Task[WowbitsError | None] | None = None
        self._last_sound: str | None = None

    async def page(self, request: Request) -> JSONResponse:
        """Anyone gets the cause's code. Its text names hosts and agents, so it needs the token."""
        if not self._checking or self._checking.done():  # probes that overlap share one check
            self._checking = asyncio.create_task(self._obstacle())
        if not (error := await asyncio.shield(self._checking)):
            return JSONResponse({"status": "ready"})
        admitted = self._token is None or is_admitted(request.scope, self._token)
        detail = str(error) if admitted else "Send the token to read more of the cause."
        return JSONResponse({"status": "not ready", "code": error.code, "detail": detail}, 503)

    async def _obstacle(self) -> WowbitsError | None:
        try:
            await asyncio.to_thread(self._store.check_writable)
            names = (await self._intake.agents.listing()).active
        except WowbitsError as error:
            return error
        first = None
        for name in sorted(names, key=lambda name: name != self._last_sound):
            try:
                self._intake.host.check((await self._intake.agents.find(name)).blueprint)
            except WowbitsError as error:
                first = first or error
            else:
                self._last_sound = name
                return None  # one broken agent does not take the server away from the others
        return first or WowbitsError("None of the server's agents is active.", code="no-agents")
