import os
from contextlib import ExitStack

import pytest

pytest.register_assert_rewrite("tests.runtime.servers")
from tests.runtime.remote import API_KEY, Collector, ScriptedModel  # noqa: E402
from tests.runtime.servers import in_this_process  # noqa: E402


@pytest.fixture(autouse=True)
def model(tmp_path_factory, monkeypatch):
    """The only model within reach, whatever keys and collectors the developer has set."""
    for name in list(os.environ):
        if name.startswith(("OTEL_", "ELASTIC_", "OPENAI_", "ANTHROPIC_", "GEMINI_")):
            monkeypatch.delenv(name)
    monkeypatch.setenv("WOWBITS_CACHE_DIR", str(tmp_path_factory.getbasetemp() / "function-cache"))
    with ScriptedModel() as model:
        monkeypatch.setenv("OPENAI_BASE_URL", f"{model.url}/v1")
        monkeypatch.setenv("OPENAI_API_KEY", API_KEY)
        yield model


@pytest.fixture
def collector(monkeypatch):
    with Collector() as collector:
        monkeypatch.setenv("OTEL_EXPORTER_OTLP_ENDPOINT", collector.url)
        yield collector
        collector.answering.set()


@pytest.fixture
def shop(sqlite_workspace):
    """For the tests in which the kind of database plays no part."""
    return sqlite_workspace


@pytest.fixture
def serve():
    """Starts servers, which last until the end of the test."""
    with ExitStack() as servers:
        yield lambda *where, **how: servers.enter_context(in_this_process(*where, **how))
