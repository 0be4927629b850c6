"""The loop as a process: outages, patience, company and its end."""

import time
from contextlib import ExitStack, contextmanager
from pathlib import Path
from unittest import mock

from reconciler.store.database import Database
from reconciler.store.location import locate
from reconciler.sync.clone import Clone
from reconciler.sync.follower import Follower
from reconciler.sync.loop import Loop
from tests.support import postgres
from tests.support.workspace import codes
from tests.sync.git_server import PASSWORD
from tests.team.shop import define, revisions


def until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


@contextmanager
def following(repo, name):
    """A loop in a process of its own. Gives a function that reads what it has printed."""
    log, scratch = repo.root.parent / f"{name}.log", repo.root.parent / name
    scratch.mkdir()
    with log.open("w") as out:
        options = {"stdout": out, "stderr": out, "env": {"TMPDIR": str(scratch)}}
        process = repo.spawn("sync", repo.remote, "--interval", 0.1, **options)
    try:
        yield log.read_text
    finally:
        process.terminate()
        assert process.wait(60) == 0
    assert list(scratch.iterdir()) == []


def test_each_failure_is_reported_once_and_the_next_good_commit_goes_through(repo, server):
    name = repo.url.rpartition("/")[2]
    admin = postgres.changed(repo.url, database="postgres")

    def deploy(result):
        define(repo, result)
        commit = repo.commit()
        server.is_down = False
        postgres.administer(admin, f"ALTER DATABASE {name} ALLOW_CONNECTIONS true")
        until(lambda: f"Applied {commit[:10]}" in printed())

    def fails(code):
        until(lambda: code in codes(printed()))
        time.sleep(0.8)  # for several more tries

    with following(repo, "loop") as printed:
        deploy("first")
        server.is_down = True
        fails("git")
        deploy("after the remote")
        repo.write("agents.yaml", "kind: [\n")
        repo.commit()
        fails("bad-yaml")
        deploy("after the typo")
        postgres.administer(
            admin,
            f"ALTER DATABASE {name} ALLOW_CONNECTIONS false",
            f"SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = '{name}'",
        )
        fails("database")
        postgres.administer(admin, f"ALTER DATABASE {name} ALLOW_CONNECTIONS true")
        deploy("after the database")
    assert codes(printed()) == ["git", "bad-yaml", "database"]
    assert PASSWORD not in printed() + str(repo.dump())


def test_two_loops_apply_each_commit_once(repo):
    with ExitStack() as stack:
        logs = [stack.enter_context(following(repo, name)) for name in ("one", "two")]
        for result in range(3):
            define(repo, str(result))
            commit = repo.commit()[:10]
            until(lambda commit=commit: all(commit in printed() for printed in logs))
    made = [revision["commit"] for revision in revisions(repo)]
    assert (len(made), made[-1][:10]) == (len(set(made)), commit)
    assert repo.actions() == {}


def test_a_failing_commit_is_tried_less_and_less_often_and_read_once(repo, tmp_path):
    repo.write("agents.yaml", "kind: [\n")
    repo.commit()
    (tmp_path / "clone").mkdir()
    with Database(locate(repo.url, None)) as database:
        follower = Follower(
            Clone(repo.remote, None, tmp_path / "clone"), None, database, None, False, 1
        )
        loop, tried = Loop(follower, 1, mock.Mock(), mock.Mock()), []
        with mock.patch.object(follower, "deploy", wraps=follower.deploy) as deploy:
            for number in range(9):
                loop.round()
                tried += [number] * (deploy.call_count - len(tried))
                # Reading the file again would give another error, or none.
                Path(tmp_path, "clone/agents.yaml").unlink(missing_ok=True)
        assert tried == [0, 1, 3, 7]
        assert loop._last.code == "bad-yaml"
        define(repo, "mended")
        repo.commit()
        assert loop.round()


def test_a_wrong_password_is_not_printed(repo):
    printed = repo.fails("sync", repo.remote.replace(PASSWORD, "wrong%2Fguess"), "--once")
    assert (codes(printed), "guess" in printed) == (["git"], False)
