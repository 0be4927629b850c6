"""ADK's page, without its requests to Google for fonts and analytics."""

import re
from pathlib import Path

from fastapi import FastAPI, Request
from fastapi.responses import HTMLResponse, JSONResponse
from google.adk import cli
from starlette.routing import Route

from reconciler.runtime.serving.web_ui.api import PREFIX, PageApi

ASSETS = Path(cli.__file__).parent / "browser"

_REMOTE_FONTS = re.compile(r"<link[^>]*//fonts\.[^>]*>|@font-face\s*\{[^}]*//fonts\.[^}]*\}")
# The browser then also declines an image that a model's reply points it to.
_POLICY = "default-src 'self' 'unsafe-inline' 'unsafe-eval' data: blob:"


def keep_local(app: FastAPI) -> None:
    page = _REMOTE_FONTS.sub("", (ASSETS / "index.html").read_text("utf-8"))
    stand_ins = Path(__file__).with_suffix(".html").read_text("utf-8")
    page = page.replace("</head>", f"{stand_ins}</head>", 1)

    async def index(_request: Request) -> HTMLResponse:
        return HTMLResponse(page, headers={"Content-Security-Policy": _POLICY})

    async def settings(_request: Request) -> JSONResponse:
        return JSONResponse({"backendUrl": PREFIX, "telemetry": False})

    app.router.routes[:0] = [
        Route("/dev-ui/", index),
        Route("/dev-ui/index.html", index),
        Route("/dev-ui/assets/config/runtime-config.json", settings),
        Route("/config/telemetry", settings),
    ]
    app.add_middleware(PageApi)
