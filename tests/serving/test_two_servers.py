from contextlib import contextmanager

from tests.serving.support import on_a_port
from tests.serving.two_servers import Relaying, story
from tests.support.postgres import running_server
from tests.support.workspace import Workspace


@contextmanager
def in_this_process(workspace):
    with on_a_port(workspace) as server:
        yield server.http


def test_no_reply_mixes_revisions_and_each_has_one_run(tmp_path, monkeypatch):
    monkeypatch.delenv("WOWBITS_TEST_DB_URL", raising=False)  # the story restarts its server
    with running_server() as url, Relaying() as model:
        monkeypatch.setenv("OPENAI_BASE_URL", f"{model.url}/v1")
        counts = story(Workspace(tmp_path / "shop", url), in_this_process, messages=60, applies=2)

    assert counts["messages"] == 60 and counts["revisions that replied"] >= 2
    assert counts["replies that mix revisions"] == 0
    assert counts["replies not of their run's revision"] == 0
    assert counts["replies without exactly one run"] == 0
