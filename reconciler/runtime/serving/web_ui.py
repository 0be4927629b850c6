"""ADK's web UI, without its requests to Google's font servers."""

import re
from pathlib import Path

from fastapi import FastAPI, Request
from fastapi.responses import HTMLResponse
from google.adk import cli
from starlette.routing import Route

ASSETS = Path(cli.__file__).parent / "browser"

_REMOTE_FONTS = re.compile(r"<link[^>]*//fonts\.[^>]*>|@font-face\s*\{[^}]*//fonts\.[^}]*\}")
# The browser then also declines an image that a model's reply points it to.
_POLICY = "default-src 'self' 'unsafe-inline' 'unsafe-eval' data: blob:"


def keep_local(app: FastAPI) -> None:
    page = _REMOTE_FONTS.sub("", (ASSETS / "index.html").read_text("utf-8"))

    async def index(_request: Request) -> HTMLResponse:
        return HTMLResponse(page, headers={"Content-Security-Policy": _POLICY})

    app.router.routes[:0] = [Route(path, index) for path in ("/dev-ui/", "/dev-ui/index.html")]
