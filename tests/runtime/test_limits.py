"""Nothing that a project or a client can do holds up the server, or a conversation."""

import asyncio
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
import uvicorn

from reconciler.model.address import Address
from reconciler.model.errors import WowbitsError
from reconciler.model.graph import MAX_DEPTH
from reconciler.model.kinds import Agent, Skill
from reconciler.model.release import Release
from reconciler.runtime.agents import host
from reconciler.runtime.agents.blueprint import Blueprint
from reconciler.runtime.agents.message import LONGEST_TEXT
from reconciler.runtime.serving import server as serving
from reconciler.runtime.serving.drawing import drawing_of
from reconciler.store.database import Database
from reconciler.store.location import locate
from tests.runtime.refunds import Ledger
from tests.runtime.remote import PATIENCE, call
from tests.runtime.servers import Client, deploy, service_of
from tests.support.documents import agent, skill, tool
from tests.support.relay import relay_to


def diamond(mode):
    """Thirty levels of two skills, each of which has both of the next level."""

    def level(n):
        return [f"left{n}", f"right{n}"] if n < 30 else []

    config = {"exec_mode": mode}
    skills = [skill(s, skills=level(n + 1), config=config) for n in range(30) for s in level(n)]
    return [*skills, agent("desk", skills=level(0), config=config)]


def test_a_diamond_of_skills_is_answered_and_drawn(shop, model, serve):
    deploy(shop, *diamond("llm"))
    model.script("", "Hello.")
    server = serve(shop, web=True)

    assert server.say("Hi") == "Hello."
    assert server.request("GET", "/dev/apps/desk/build_graph").text.count('"left29"') == 2


@pytest.mark.parametrize("mode", ["sequential", "parallel"])
def test_a_diamond_that_needs_too_many_model_calls_makes_none(shop, model, serve, mode):
    deploy(shop, *diamond(mode))
    assert "at most 500 model calls" in serve(shop).refusal()
    assert model.requests == []


def test_rows_nested_past_the_limit_are_refused():
    def chain(depth):
        specs = {Address("agent", "desk"): Agent(skills=("s1",))}
        for n in range(1, depth + 1):
            specs[Address("skill", f"s{n}")] = Skill(skills=(f"s{n + 1}",) if n < depth else ())
        return Blueprint.of(Release("", "", specs, {}, dict), "desk")

    assert drawing_of(chain(MAX_DEPTH)).name == "desk"
    for depth in (MAX_DEPTH + 1, 500):
        with pytest.raises(WowbitsError) as refusal:
            chain(depth)
        assert refusal.value.code == "too-deep"


def test_a_message_past_a_limit_is_refused_and_not_stored(shop, model, serve):
    deploy(shop, agent("desk", description="Helps."))
    server = serve(shop)

    async def endless():
        while True:
            yield b" " * 2**20

    long, huge = server.post("x" * (LONGEST_TEXT + 1)), server.post("x" * 21 * 2**20)
    of_unknown_size = server.request("POST", "/run", content=endless())

    assert [response.status_code for response in (long, huge, of_unknown_size)] == [413] * 3
    assert "1,000,000" in long.text and "20 MiB" in huge.text
    assert server.sessions().json() == []
    (app,) = server.request("GET", "/list-apps?detailed=true").json()["apps"]
    assert (app["name"], app["description"]) == ("desk", "Helps.")


def test_a_silent_database_fails_the_message_and_not_the_next(postgres_workspace, model, serve):
    deploy(postgres_workspace, agent("desk"))
    model.script("", "Hello.")
    with relay_to(postgres_workspace.url) as relay:
        server = serve(type(postgres_workspace)(postgres_workspace.root, relay.url), patience=1)
        relay.delay = 3
        assert server.post("One").status_code == 503
        relay.delay = 0
        assert server.say("Two") == "Hello."


def test_a_reply_that_outlasts_the_shutdown_ends_with_an_error(
    shop, model, serve, tmp_path, monkeypatch, caplog
):
    ledger = Ledger(shop, tmp_path)
    deploy(shop, tool("refund"), agent("desk", tools=["refund"]))
    model.script("", call("refund", order="7"), "Checking.")
    ledger.hold("7")
    monkeypatch.setattr(serving, "LAST_REPLY_SECONDS", 0.1)
    monkeypatch.setattr(host, "LAST_CALL_SECONDS", 0.1)
    responses, started, main_loop = [], [], uvicorn.Server.main_loop
    monkeypatch.setattr(uvicorn.Server, "main_loop", lambda s: started.append(s) or main_loop(s))

    def send_and_stop(url):
        with httpx.Client(base_url=url, timeout=PATIENCE) as http:
            with ThreadPoolExecutor() as pool:
                sent = pool.submit(Client(http.request, "desk", []).post, "Refund 7")
                ledger.wait_for("7")
                started[0].handle_exit(signal.SIGTERM, None)
            responses.append(sent.result())

    clients = []

    def announce(url):
        clients.append(threading.Thread(target=send_and_stop, args=[url]))
        clients[0].start()

    with Database(locate(shop.url, None)) as database:
        asyncio.run(serving.serve(service_of(database, ["desk"]), "127.0.0.1", 0, announce))
    clients[0].join()

    assert responses[0].status_code == 503 and "The server stopped" in responses[0].text
    assert [record for record in caplog.records if record.exc_info] == []
    serve(shop).say("Well?")
    assert "The server stopped while the tool" in model.requests[-1].results[0]["error"]
