import pytest

from tests.runtime.conftest import model, serve  # noqa: F401


@pytest.fixture(autouse=True)
def answer_with(model, monkeypatch):  # noqa: F811
    """Trials run at once, so the model answers by a rule and not in a scripted order."""
    return lambda rule: monkeypatch.setattr(model, "_next", rule)


@pytest.fixture
def evaluate(ws, tmp_path):
    """Runs `wowbits eval` with recordings of this test's own, and gives its cases by name."""

    def run(*arguments, exits=0):
        result = ws.run("eval", "--format=json", f"--recordings={tmp_path}/recorded", *arguments)
        assert result.code == exits, result.out + result.err
        return {case["name"]: case for case in result.json["cases"]}

    return run
