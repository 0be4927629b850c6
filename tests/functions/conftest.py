import os
from collections.abc import AsyncIterator, Iterator

import pytest

from reconciler.runtime.functions import FunctionRunner
from tests.functions.support import Deployed


@pytest.fixture
def anyio_backend() -> str:
    return "asyncio"


@pytest.fixture(autouse=True)
def shared_cache(tmp_path_factory, monkeypatch) -> Iterator[None]:
    """One cache of environments for the whole run, and none of the developer's Weni settings."""
    cache = tmp_path_factory.getbasetemp() / "function-cache"
    monkeypatch.setenv("WOWBITS_CACHE_DIR", str(cache))
    for name in ("FLOWS_BASE_URL", "RETAIL_BASE_URL", "WENI_AUTH_TOKEN", "API_KEY"):
        monkeypatch.delenv(name, raising=False)
    before = dict(os.environ)
    yield
    os.environ.clear()  # the commands load `.env` files into it
    os.environ.update(before)


@pytest.fixture
def deployed() -> Deployed:
    return Deployed()


@pytest.fixture
async def runner(deployed) -> AsyncIterator[FunctionRunner]:
    async with deployed.runner() as runner:
        yield runner
