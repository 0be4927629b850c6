"""Two servers take messages during applies, a rollback and a restart of PostgreSQL.

`python -m tests.serving.two_servers 2000` runs it with real processes, and prints the counts.
"""

import os
import re
import sys
import tempfile
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple

import httpx

from tests.runtime.interruptions import Cluster
from tests.runtime.refunds import wait_until
from tests.runtime.remote import API_KEY, PATIENCE, ScriptedModel, call, say
from tests.runtime.servers import Client, deploy, text_of
from tests.support.documents import agent, code, skill, tool
from tests.support.postgres import running_server
from tests.support.workspace import Workspace

CLIENTS = 6


class Relaying(ScriptedModel):
    """The agent calls its skill and the skill its tool. Each answer adds its prompt's version."""

    def _next(self, request):
        self.requests.clear()
        node, version = re.search(r"<(desk|clerk) (v\d+)>", request.system).groups()
        if request.body["messages"][-1]["role"] != "tool":
            return call("clerk", request="go") if node == "desk" else call("find", query="q")
        return say(f"{version} {request.results[-1].get('result')}")


class Outcome(NamedTuple):
    user: str  # each message has a user of its own
    reply: str | None  # the versions of the agent, the skill and the function


def deploy_version(workspace, version):
    workspace.write("functions/find.py", code("find", version))
    clerk = skill("clerk", instructions=f"<clerk {version}>", tools=["find"])
    desk = agent("desk", instructions=f"<desk {version}>", skills=["clerk"])
    deploy(workspace, tool("find"), clerk, desk)


def send(http, number):
    """By each protocol in turn."""
    user = f"u{number}"
    if number % 4 < 2:
        response = Client(http.request, "desk", []).post("Hi", user=user)
        reply = response.is_success and text_of(response.json()[-1])
    else:
        body = {"model": "desk", "user": user, "messages": [{"role": "user", "content": "Hi"}]}
        response = http.post("/v1/chat/completions", json=body)
        reply = response.is_success and response.json()["choices"][0]["message"]["content"]
    assert response.status_code in (200, 503), response.text
    return Outcome(user, reply or None)


def story(workspace, start_server, messages, applies):
    """The counts. It needs a PostgreSQL of its own, and `Relaying` as the model."""
    versions, outcomes, cluster = {1: "v1"}, [], Cluster(workspace)
    deploy_version(workspace, "v1")

    def apply():
        number = len(versions) + 1
        deploy_version(workspace, versions.setdefault(number, f"v{number}"))

    def roll_back():
        workspace.ok("rollback", "1", "--auto-approve")
        versions[len(versions) + 1] = "v1"

    def restart():
        cluster.control("restart", "-m", "fast")

    steps = [*[apply] * (applies // 2), roll_back, restart, *[apply] * (applies - applies // 2)]
    share = messages // (len(steps) + 1)
    permits = threading.Semaphore(0)

    def take_part(number):
        assert permits.acquire(timeout=10 * PATIENCE)
        outcomes.append(send(servers[number % 2], number))

    with start_server(workspace) as one, start_server(workspace) as two:
        servers = one, two
        with ThreadPoolExecutor(CLIENTS) as pool:
            sent = [pool.submit(take_part, number) for number in range(messages)]
            try:
                permits.release(share)
                for done, step in enumerate(steps, 1):  # each begins while messages are under way
                    while len(outcomes) < done * share - CLIENTS and not _failed(sent):
                        threading.Event().wait(0.05)
                    permits.release(share // 2)
                    step()
                    permits.release(share - share // 2)
            finally:
                permits.release(messages)
        for future in sent:
            future.result()
        wait_until(lambda: all(server.get("/ready").is_success for server in servers))
    return _counts(workspace, outcomes, versions)


def _failed(futures):
    return any(future.done() and future.exception() for future in futures)


def _counts(workspace, outcomes, versions):
    runs = workspace.sql("SELECT user_id, revision, error FROM reconciler_runs")
    of_user = Counter(user for user, _, _ in runs)
    logged = {user: versions[revision] for user, revision, error in runs if error is None}
    replied = [outcome for outcome in outcomes if outcome.reply]
    return {
        "messages": len(outcomes),
        "replied": len(replied),
        "revisions deployed": len(versions),
        "revisions that replied": len({revision for _, revision, error in runs if error is None}),
        "runs": len(runs),
        "failed runs": dict(Counter(error for _, _, error in runs if error)),
        "replies that mix revisions": sum(len(set(o.reply.split())) != 1 for o in replied),
        "replies not of their run's revision": sum(
            o.reply.split() != [logged.get(o.user)] * 3 for o in replied
        ),
        "replies without exactly one run": sum(of_user[o.user] != 1 for o in replied),
        "failures without exactly one run": sum(
            of_user[o.user] != 1 for o in outcomes if not o.reply
        ),
    }


@contextmanager
def as_a_process(workspace):
    with workspace.spawn("serve", "--port", "0") as process:
        try:
            url = process.stderr.readline().split()[-1]
            threading.Thread(target=process.stderr.read, daemon=True).start()
            with httpx.Client(base_url=url, timeout=PATIENCE) as http:
                yield http
        finally:
            process.terminate()
            process.wait()


def main():
    os.environ.pop("WOWBITS_TEST_DB_URL", None)
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        model = stack.enter_context(Relaying())
        os.environ.update(OPENAI_BASE_URL=f"{model.url}/v1", OPENAI_API_KEY=API_KEY)
        os.environ["WOWBITS_CACHE_DIR"] = str(folder / "cache")
        workspace = Workspace(folder / "shop", stack.enter_context(running_server()))
        for name, value in story(workspace, as_a_process, int(sys.argv[1]), applies=10).items():
            print(f"{name}: {value}")


if __name__ == "__main__":
    main()
