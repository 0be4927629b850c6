import pytest

from tests.team.shop import define


@pytest.fixture
def shop(workspace):
    """A small project at revision 1, on each database."""
    define(workspace)
    workspace.apply()
    return workspace
