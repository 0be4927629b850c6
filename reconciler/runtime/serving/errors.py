"""Failures as HTTP responses."""

from starlette.responses import JSONResponse

from reconciler.runtime.agents.approvals import NotWaiting
from reconciler.runtime.agents.message import BadRequest, TooLarge
from reconciler.runtime.serving.served import NotServed

_STATUSES = ((TooLarge, 413), (BadRequest, 400), (NotWaiting, 409), (NotServed, 404))


def status_of(error: BaseException) -> int:
    return next((status for kind, status in _STATUSES if isinstance(error, kind)), 503)


def adk_response(error: Exception) -> JSONResponse:
    return JSONResponse({"detail": str(error)}, status_of(error))
