import threading
from collections.abc import AsyncIterator
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from reconciler.runtime.functions import FunctionRunner
from tests.functions.support import Deployed


@pytest.fixture
def anyio_backend() -> str:
    return "asyncio"


@pytest.fixture(autouse=True)
def shared_cache(tmp_path_factory, monkeypatch) -> None:
    """One cache of environments for the whole run, and none of the developer's Weni settings."""
    cache = tmp_path_factory.getbasetemp() / "function-cache"
    monkeypatch.setenv("WOWBITS_CACHE_DIR", str(cache))
    for name in ("FLOWS_BASE_URL", "RETAIL_BASE_URL", "WENI_AUTH_TOKEN", "API_KEY"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def deployed() -> Deployed:
    return Deployed()


@pytest.fixture
async def runner(deployed) -> AsyncIterator[FunctionRunner]:
    async with deployed.runner() as runner:
        yield runner


@pytest.fixture
def loopback():
    """A server that stands in for Weni's, a proxy or a collector, and keeps what it is sent."""
    received = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            received.append((self.path, self.headers["Authorization"], body))
            self.send_response(200)
            self.end_headers()
            self.wfile.write(b"{}")

        def do_CONNECT(self):
            received.append(self.path)
            self.send_error(403)

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield f"http://127.0.0.1:{server.server_port}", received
        server.shutdown()
