import gc
import os
from functools import cache

import pytest
import typer.main
from hypothesis import HealthCheck, Phase, settings

from tests.support import postgres

pytest.register_assert_rewrite("tests.support.workspace")
from tests.support.workspace import Workspace  # noqa: E402

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    phases=[Phase.explicit, Phase.generate],  # shrinking a story can take longer than the suite
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True, scope="session")
def _no_outside_settings():
    """Whatever runs the tests, be it GitHub Actions, must not steer the commands under test."""
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            steers = name.startswith(("GITHUB_", "WOWBITS_")) or name in ("NO_COLOR", "FORCE_COLOR")
            if steers and not name.startswith("WOWBITS_TEST_"):
                patch.delenv(name)
        yield


@pytest.fixture(autouse=True, scope="session")
def _less_overhead():
    """Build the command line's parser once, and spare the collector all that has been imported."""
    gc.freeze()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(typer.main, "get_command", cache(typer.main.get_command))
        yield
    gc.collect()  # while pytest still captures what LiteLLM's abandoned clients log


@pytest.fixture(scope="session")
def postgres_server():
    with postgres.running_server() as url:
        yield url


@pytest.fixture
def postgres_workspace(tmp_path, postgres_server):
    with postgres.scratch_database(postgres_server) as url:
        yield Workspace(tmp_path / "shop", url)


@pytest.fixture
def repository(postgres_workspace):
    """A Git repository and PostgreSQL, as a team has them."""
    postgres_workspace.commit()
    return postgres_workspace


@pytest.fixture
def sqlite_workspace(tmp_path):
    return Workspace(tmp_path / "shop", f"sqlite:///{tmp_path / 'wowbits.db'}")


@pytest.fixture(params=["sqlite", "postgres"])
def workspace(request):
    """An empty project folder and an empty database, once for each kind of database."""
    return request.getfixturevalue(f"{request.param}_workspace")


@pytest.fixture
def ws(sqlite_workspace):
    """For what is the same whatever the database."""
    return sqlite_workspace
