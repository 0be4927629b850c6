import pytest

from tests.github import shop
from tests.github.fake import FakeGitHub
from tests.github.hub import Hub
from tests.github.openapi import Description
from tests.github.programs import api_description


@pytest.fixture(scope="session")
def description():
    return Description(api_description())


@pytest.fixture(autouse=True)
def pauses(monkeypatch):
    """The seconds for which the command meant to wait, each time that it did."""
    asked = []
    monkeypatch.setattr("reconciler.github.api.sleep", asked.append)
    return asked


@pytest.fixture
def database():
    """Parametrize this to run a test on PostgreSQL."""
    return "sqlite"


@pytest.fixture
def new_hub(request, database, description):
    """A repository with no project yet, and an empty database."""
    repo = request.getfixturevalue(f"{database}_workspace")
    with FakeGitHub(description, repo.root).serving() as github:
        yield Hub(repo, github)
    assert github.faults == []


@pytest.fixture
def hub(new_hub):
    """The shop, deployed as revision 1."""
    new_hub.push(shop.start)
    new_hub.repo.apply()
    return new_hub
