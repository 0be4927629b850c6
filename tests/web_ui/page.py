"""ADK's web UI in a headless Chromium that can reach nothing but one loopback server."""

import shutil
from contextlib import contextmanager

from playwright.sync_api import expect, sync_playwright

from tests.runtime.remote import PATIENCE
from tests.support.postgres import unavailable

_OFFLINE = [
    "--disable-gpu",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]


@contextmanager
def browser_at(url):
    """A page that has opened the server at `url`. It is a failure if it asks any other."""
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if not program:
        unavailable("Chromium is not installed")
    elsewhere = []

    def refuse(route):
        elsewhere.append(route.request.url)
        route.abort()

    expect.set_options(timeout=PATIENCE * 1000)
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=program, args=_OFFLINE) as browser,
    ):
        page = browser.new_page(viewport={"width": 1300, "height": 1000})
        page.set_default_timeout(PATIENCE * 1000)
        page.route(lambda asked: not asked.startswith(f"{url}/"), refuse)
        page.goto(url)
        yield page
    assert elsewhere == []


def send(page, text):
    box = page.locator("textarea.chat-input-box")
    box.fill(text)
    box.press("Enter")
