"""Real MCP servers on all three transports."""

import json
import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import pytest

from reconciler.model.errors import WowbitsError
from tests.functions.support import is_running
from tests.runtime.refunds import wait_until
from tests.runtime.remote import attributes, call, say
from tests.runtime.servers import deploy, in_this_process
from tests.support.documents import SEQUENTIAL, agent, mcp, mcp_tool, skill
from tests.support.postgres import free_port

PROGRAM = str(Path(__file__).with_name("mcp_server.py"))
KEY = "stock-key-123"
STDIO = {"command": sys.executable, "args": [PROGRAM, "stdio"], "env": {"STOCK_KEY": "${env:KEY}"}}


@pytest.fixture(autouse=True)
def key(monkeypatch):
    monkeypatch.setenv("KEY", KEY)


@contextmanager
def stockroom(transport, port=0):
    """The keys of a `kind: mcp` for a server that runs until the block ends."""
    if transport == "stdio":
        yield {"url": None, "config": STDIO}
        return
    command = [sys.executable, PROGRAM, transport, str(port)]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        try:
            path = "sse" if transport == "sse" else "mcp"
            yield {
                "url": f"http://127.0.0.1:{int(process.stdout.readline())}/{path}",
                "config": {"transport_mode": transport, "headers": {"Authorization": "${env:KEY}"}},
            }
        finally:
            process.kill()


def deploy_with(shop, server, **options):
    documents = mcp("stock", **server), mcp_tool("shelves", "stock")
    deploy(shop, *documents, agent("desk", tools=["shelves"]), **options)


def asker(result):
    pid, credential = result["content"][0]["text"].split()
    return int(pid), credential


@pytest.mark.parametrize("transport", ["http", "sse", "stdio"])
def test_tools_are_offered_called_and_traced(shop, model, collector, transport):
    calls = call("count_stock", item="atlas") + call("count_stock", item="unicorn")
    model.script("", calls + call("who_asks"), "Five.", call("who_asks"), "The same.")
    with stockroom(transport) as settings:
        deploy_with(shop, settings, flags=["--use-apm"])
        with in_this_process(shop) as server:
            assert [server.say("Atlases?"), server.say("Again")] == ["Five.", "The same."]

    declared = model.requests[0].tools["count_stock"]
    assert declared["description"] == "How many of an item are on the shelf."
    assert declared["parameters"]["required"] == ["item"]
    counted, failed, first, second = model.requests[-1].results
    assert counted["structuredContent"] == {"result": 5}
    assert "No shelf holds that." in failed["error"] and KEY not in failed["error"]
    pid, credential = asker(first)
    assert (credential, asker(second)[0]) == (KEY, pid)
    assert not is_running(pid)
    spans = [attributes(s) for s in collector.spans if s.name == "execute_tool count_stock"]
    outcomes = {(span["wowbits.mcp.server"], span.get("error.type")) for span in spans}
    assert outcomes == {("stock", None), ("stock", "ToolError")}


@pytest.mark.parametrize("transport", ["http", "sse"])
def test_a_server_that_goes_down_is_an_error_until_it_is_back(shop, model, serve, transport):
    port = free_port()
    model.script("", call("count_stock", item="map"), "Three.")
    with stockroom(transport, port) as settings:
        deploy_with(shop, settings)
        server = serve(shop)

    assert "mcp.stock cannot be reached" in server.refusal()
    assert model.requests == []

    with stockroom(transport, port):
        server.say("Maps?")
    assert model.requests[-1].results[0]["structuredContent"] == {"result": 3}


@pytest.mark.parametrize("transport", ["http", "sse"])
def test_a_restart_between_two_messages_costs_none(shop, model, serve, transport):
    port = free_port()
    model.script("", "Here.")
    with stockroom(transport, port) as settings:
        deploy_with(shop, settings)
        server = serve(shop)

    with stockroom(transport, port), ThreadPoolExecutor() as pool:
        assert list(pool.map(lambda user: server.say("Hi", user=user), "abc")) == ["Here."] * 3
    assert all("count_stock" in request.tools for request in model.requests)


def test_a_process_that_never_answers_is_named_and_ended(shop, serve, tmp_path):
    pids = tmp_path / "pids"
    mute = {"command": "sh", "args": ["-c", 'echo $$ >> "$0"; exec sleep 600', str(pids)]}
    deploy_with(shop, {"url": None, "config": mute | {"timeout": 0.3}})

    with pytest.raises(WowbitsError, match=r"mcp\.stock cannot be reached: it did not answer"):
        serve(shop)

    assert {is_running(int(pid)) for pid in pids.read_text().split()} == {False}


def test_a_server_that_dies_in_mid_turn_is_an_error_that_the_model_reads(shop, model, serve):
    def kill():
        os.kill(asker(model.requests[-1].results[0])[0], signal.SIGKILL)

    model.script("", call("who_asks"), say(kill) + call("who_asks"), "It has gone.")
    with stockroom("http") as settings:
        deploy_with(shop, settings)
        assert serve(shop).say("Who?") == "It has gone."
    error = model.requests[-1].results[1]["error"]
    assert error.startswith("mcp.stock: ") and "outcome is unknown" in error


def test_an_apply_replaces_a_stdio_server(shop, model, serve):
    model.script("", call("who_asks"), "One.", call("who_asks"), "Two.")
    deploy_with(shop, {"url": None, "config": STDIO})
    server = serve(shop)
    server.say("Who?")

    deploy_with(shop, {"url": None, "config": STDIO | {"env": {"STOCK_KEY": "another"}}})
    server.say("And now?")

    credentials = [asker(result)[1] for result in model.requests[-1].results]
    assert credentials == [KEY, "another"]


def test_a_server_with_a_url_and_an_empty_command_is_reached_over_http(shop, model, serve):
    model.script("", call("count_stock", item="map"), "Three.")
    with stockroom("http") as settings:
        deploy_with(shop, {"url": settings["url"], "config": {"command": ""}}, flags=["--strict"])
        serve(shop).say("Maps?")
    assert model.requests[-1].results[0]["structuredContent"] == {"result": 3}


@pytest.mark.parametrize(
    ("config", "cause"),
    [
        ({"transport_mode": "http"}, "mcp.stock cannot be reached"),
        ({"transport_mode": "sse"}, "mcp.stock cannot be reached"),
        ({"command": "no-such-program"}, "mcp.stock cannot be reached.*no-such-program"),
        ({"command": "false"}, "mcp.stock cannot be reached"),
        ({"headers": {"X-Key": "${env:UNSET_KEY}"}}, "mcp.stock needs the variable UNSET_KEY"),
        (STDIO | {"env": {"T": "${env:WOWBITS_API_TOKEN}"}}, "may not use WOWBITS_API_TOKEN"),
    ],
)
def test_a_server_that_cannot_be_used_stops_the_start(shop, serve, config, cause):
    url = f"http://127.0.0.1:{free_port()}/mcp?key=${{env:KEY}}"
    deploy_with(shop, {"url": url, "config": config})
    with pytest.raises(WowbitsError, match=cause) as raised:
        serve(shop)
    assert KEY not in str(raised.value)


def test_a_filter_hides_tools_and_a_timeout_leaves_the_outcome_open(shop, model, serve, tmp_path):
    counting = mcp_tool("counting", "stock", tool_filter=["count_stock", "count_stok"])
    noting = mcp_tool("noting", "stock", tool_filter=["note"], timeout=1)
    steps = skill("a", tools=["counting"]), skill("b", instructions="<b>", tools=["noting"])
    desk = agent("desk", skills=["a", "b"], config=SEQUENTIAL)
    deploy(shop, mcp("stock", url=None, config=STDIO), counting, noting, *steps, desk)
    notes = tmp_path / "notes"
    model.script("<b>", call("note", path=str(notes), seconds=60), "Perhaps.")
    model.script("", call("note", path=str(notes)), "I may not.")
    server = serve(shop)

    server.say("Take a note")

    _, hidden, _, slow = model.requests
    assert (list(hidden.tools), list(slow.tools)) == (["count_stock"], ["note"])
    assert "error" in hidden.results[0]
    assert "within 1 s. The outcome is unknown" in slow.results[0]["error"]
    assert notes.read_text() == "noted\n"
    (warning,) = server.warnings
    assert '"count_stok", which mcp.stock does not have' in warning


def test_an_optional_server_is_left_out_while_it_is_down(shop, model, serve):
    port = free_port()
    deploy_with(shop, {"url": f"http://127.0.0.1:{port}/mcp", "optional": True})
    model.script("", "Here.")
    server = serve(shop)

    server.say("Down")
    with stockroom("http", port):
        server.say("Up")
    server.say("Down again")

    assert ["count_stock" in request.tools for request in model.requests] == [False, True, False]
    assert ["It is optional" in warning for warning in server.warnings] == [True, True]


def test_no_message_waits_for_a_silent_optional_server(shop, model, serve, monkeypatch):
    monkeypatch.setattr("reconciler.runtime.agents.mcp.OPTIONAL_PATIENCE", 0.1)
    mute = {"command": "sh", "args": ["-c", "cat > /dev/null; true"], "timeout": 600}
    deploy_with(shop, {"url": None, "config": mute, "optional": True})
    model.script("", "Here.")
    server = serve(shop)
    monkeypatch.setattr("reconciler.runtime.agents.mcp.OPTIONAL_PATIENCE", 600)

    assert server.say("Hi") == "Here."
    assert "did not answer in time" in server.warnings[0]


def test_odd_schemas_and_results_suit_every_provider(shop, model, serve):
    providers = ["openai", "anthropic", "gemini"]
    steps = [
        skill(name, instructions=f"<{name}>", tools=["shelves"], config=model.config(name))
        for name in providers
    ]
    stock = mcp("stock", url=None, config=STDIO | {"env": {"SPARE_TOOLS": "1"}})
    desk = agent("desk", skills=providers, config=SEQUENTIAL)
    deploy(shop, stock, mcp_tool("shelves", "stock"), *steps, desk)
    calls = call("photograph", kind="png") + call("photograph", kind="tiff") + call("shrug")
    for name in providers:
        model.script(f"<{name}>", calls, "Seen.")

    serve(shop).say("Look")

    assert model.refused == []
    for name in providers:
        request = model.asked(f"<{name}>")[-1]
        assert list(request.tools["either"]["parameters"]["properties"]) == ["shelf", "isbn"]
        shown, left_out, silent = map(json.dumps, request.results)
        assert "image/png, 300000 bytes, attached" in shown and len(shown) < 500
        assert "image/tiff, 300000 bytes, left out" in left_out and len(left_out) < 500
        assert "shrug of mcp.stock reported an error" in silent
        assert 400_000 < len(json.dumps(request.body)) < 420_000  # one image, sent as media
    untyped = request.tools["loose"]["parameters"]["properties"]["value"]["anyOf"]
    assert {"string", "number", "array"} < {option["type"] for option in untyped}


def test_too_many_tools_stop_the_start(shop, serve):
    deploy_with(shop, {"url": None, "config": STDIO | {"env": {"SPARE_TOOLS": "128"}}})
    with pytest.raises(WowbitsError) as raised:
        serve(shop)
    assert raised.value.code == "too-many-tools"


ONE_AT_A_TIME = """
import json, os, sys, time

for line in sys.stdin:
    asked = json.loads(line)
    if asked["method"] == "initialize":
        result = asked["params"] | {"serverInfo": {"name": "slow", "version": "1"}}
    elif asked["method"] == "tools/list":
        result = {"tools": [{"name": "report", "inputSchema": {"type": "object"}}]}
    elif asked["method"] == "tools/call":
        open(sys.argv[1], "w").close()
        while os.path.exists(sys.argv[1]):
            time.sleep(0.02)
        result = {"content": [{"type": "text", "text": "Reported."}]}
    else:
        continue
    print(json.dumps({"jsonrpc": "2.0", "id": asked["id"], "result": result}), flush=True)
"""


def test_a_slow_call_holds_up_no_other_message(shop, model, serve, tmp_path):
    busy, program = tmp_path / "busy", tmp_path / "slow.py"
    program.write_text(ONE_AT_A_TIME)
    config = {"command": sys.executable, "args": [str(program), str(busy)], "timeout": 20}
    deploy_with(shop, {"url": None, "config": config})
    model.script("", call("report"), "Hello.", "Here it is.")
    server = serve(shop)

    with ThreadPoolExecutor() as pool:
        slow = pool.submit(server.say, "Report")
        wait_until(busy.exists)
        assert server.say("Hi", user="u2") == "Hello."
        busy.unlink()

    assert "report" in model.requests[1].tools
    assert slow.result() == "Here it is." and "Reported." in str(model.requests[-1].results)
