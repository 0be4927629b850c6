from contextlib import ExitStack

import pytest

from tests.runtime.conftest import model, serve, shop  # noqa: F401
from tests.serving.support import on_a_port


@pytest.fixture
def listen():
    """Starts servers on real ports, which last until the end of the test."""
    with ExitStack() as servers:
        yield lambda *where, **how: servers.enter_context(on_a_port(*where, **how))
