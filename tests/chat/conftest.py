import pytest

from tests.chat.team import TEAM
from tests.runtime import conftest as runtime
from tests.runtime.servers import deploy

model = runtime.model


@pytest.fixture
def team(sqlite_workspace, model):
    """Three agents, each of which answers with its name."""
    deploy(sqlite_workspace, *TEAM)
    for member in TEAM:
        model.script(member["instructions"], f"This is {member['name']}.")
    return sqlite_workspace
