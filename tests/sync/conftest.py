import pytest

from tests.sync.git_server import git_server
from tests.team.shop import define


@pytest.fixture
def server(tmp_path):
    with git_server(tmp_path) as server:
        yield server


@pytest.fixture
def repo(postgres_workspace, server):
    """A repository that the server offers, at `repo.sync`'s URL, and an empty database."""
    repo = postgres_workspace
    define(repo)
    repo.commit("Start")
    repo.remote = f"{server.url}/shop/.git"
    repo.sync = ("sync", repo.remote, "--once")
    return repo
