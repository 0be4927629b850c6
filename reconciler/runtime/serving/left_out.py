"""The parts of ADK's server that do not fit an agent which has no ADK source folder.

Deploying, signing in and scoring would call Google Cloud. Evaluation sets and recorded tests would
be saved beside the agent's source files, and there are none. Live audio needs ADK's Gemini client.
FastAPI's pages of documentation load their scripts from other hosts. Consent to usage
metrics would be written to the home folder, where it would also count for ADK's own commands.
"""

from fastapi import FastAPI, Request
from fastapi.responses import JSONResponse
from starlette.routing import Route

_GONE = ("/agent-identity/", "/run_live", "/docs", "/redoc", "/config/telemetry")
_CHANGES = ["POST", "PUT", "PATCH", "DELETE"]


def leave_out(app: FastAPI) -> None:
    async def refuse(_request: Request) -> JSONResponse:
        return JSONResponse({"detail": "wowbits does not offer this part of ADK."}, 501)

    def stays(route: object) -> bool:
        path, methods = getattr(route, "path", ""), getattr(route, "methods", ())
        if path.startswith("/dev/"):
            return "GET" in methods and "/deploy/" not in path
        return not path.startswith(_GONE)

    app.router.routes[:] = filter(stays, app.router.routes)
    app.router.routes.append(Route("/dev/{rest:path}", refuse, methods=_CHANGES))
