"""`wowbits run agent`: who gets in, what it contacts, and how it refuses to start."""

import base64
import json
import os
import re
import socket
import subprocess
import sys

import pytest

from reconciler.runtime import agents
from tests.functions.support import is_running
from tests.runtime.remote import call
from tests.runtime.servers import as_a_process, deploy
from tests.support.documents import agent, skill, tool

TOKEN = "0123456789abcdef0123"
BEARER = {"Authorization": f"Bearer {TOKEN}"}

# Imported by Python as it starts. It notes each host and port, and lets only the expected through.
WATCH = """
    import os, sys

    def watch(event, arguments):
        if event == "socket.getaddrinfo":
            address = arguments[:2]
        elif event in ("socket.connect", "socket.sendto") and isinstance(arguments[1], tuple):
            address = arguments[1]
        else:
            return
        url = "http://%s:%s" % address[:2]
        with open(os.environ["CONTACTED"], "a") as log:
            print(url, file=log)
        if url not in os.environ["EXPECTED"].split():
            raise OSError(f"{url} is not expected")

    sys.addaudithook(watch)
"""
WHO = """
    import os
    def who(): return {"pid": os.getpid(), "token": os.getenv("WOWBITS_API_TOKEN")}
"""


@pytest.fixture
def desk(shop, model):
    deploy(shop, agent("desk"))
    model.script("", "Hello.")
    return shop


def test_a_real_server_takes_a_token_and_contacts_only_what_is_configured(
    shop, model, collector, monkeypatch, tmp_path
):
    """LiteLLM counts a stream's tokens itself, and for these models would fetch a tokenizer."""
    for name in agents._SWITCHES:  # this process has set them, and the server must do so itself
        monkeypatch.delenv(name)
    steps = [
        skill(f"step{number}", config={"model": name, "max_output_tokens": 100})
        for number, name in enumerate(["openai/llama-3-8b", "openai/command-r", "gpt-4.1"])
    ]
    last = skill("last", instructions="<last>", tools=["who"])
    names = [step["name"] for step in (*steps, last)]
    desk = agent("desk", skills=names, config={"exec_mode": "sequential"})
    shop.write("functions/who.py", WHO)
    shop.write(".env", f"WOWBITS_API_TOKEN={TOKEN}\n")
    deploy(shop, tool("who"), *steps, last, desk)
    model.script("<last>", call("who"), "Done.")
    model.script("", "Next.")
    watch = shop.beside("watch").write("sitecustomize.py", WATCH).parent
    watched = {
        "PYTHONPATH": os.pathsep.join(filter(None, [str(watch), os.getenv("PYTHONPATH")])),
        "CONTACTED": str(tmp_path / "contacted"),
        "EXPECTED": f"{model.url} {collector.url}",
    }

    with as_a_process(shop, "--host", "0.0.0.0", env=watched) as server:
        assert server.post("Hi").status_code == 401
        assert server.request("GET", "/dev-ui/", headers=BEARER).status_code == 200
        assert "Done." in server.post("Hi", path="/run_sse", streaming=True, headers=BEARER).text
        spans = server.request("GET", "/dev/apps/desk/debug/trace/session/s1", headers=BEARER).text
        assert "execute_tool who" in spans and "<last>" in spans  # for the web UI's panels

    assert set((tmp_path / "contacted").read_text().split()) == {model.url}
    assert collector.posts == []  # no tool has APM on, and ADK's own spans stay in the process
    (worker,) = model.requests[-1].results
    assert worker["token"] is None
    assert not is_running(worker["pid"])
    assert server.warnings == []


def test_every_path_but_health_needs_the_token(desk, model, serve):
    server = serve(desk, web=True, token=TOKEN)
    for path in ("/", "/dev-ui/", "/list-apps", "/openapi.json", "/apps/desk/users/u1/sessions"):
        assert server.request("GET", path).status_code == 401
    for wrong in ("Bearer", f"Bearer {TOKEN[:-1]}", TOKEN, "Basic !", b"Bearer \xe9"):
        assert server.post("Hi", headers={"Authorization": wrong}).status_code == 401
    assert model.requests == []

    password = {"Authorization": b"Basic " + base64.b64encode(f"anyone:{TOKEN}".encode())}
    assert server.request("GET", "/health").status_code == 200
    assert server.say("Hi", headers=BEARER | {"Host": "agents.example.com"}) == "Hello."
    assert server.say("Hi", headers=password) == "Hello."


@pytest.mark.parametrize("token", [None, TOKEN])
def test_another_sites_page_cannot_use_the_server(desk, serve, token):
    server = serve(desk, token=token)
    assert server.post("Hi", headers=BEARER | {"Origin": "http://example.com"}).status_code == 403
    if not token:
        assert server.post("Hi", headers={"Host": "example.com"}).status_code == 403


def test_the_web_ui_is_served_with_nothing_from_other_hosts(shop, serve):
    deploy(shop, skill("shelves"), agent("desk", skills=["shelves"]))
    server = serve(shop, web=True)

    page = server.request("GET", "/", follow_redirects=True)

    assert "<app-root" in page.text
    assert re.findall(r"""(?:src=|href=|url\()["']?(https?://[^"')]+)""", page.text) == []
    assert page.headers["Content-Security-Policy"].startswith("default-src 'self'")
    assert "shelves" in server.request("GET", "/dev/apps/desk/build_graph").text
    assert server.request("GET", "/apps/desk/app-info").json()["rootAgentName"] == "desk"


def test_the_parts_of_adk_that_need_google_or_source_files_are_left_out(desk, serve):
    server = serve(desk, web=True)
    paths = server.request("GET", "/openapi.json").json()["paths"]
    assert [path for path in paths if re.search("deploy|identity|run_eval|tests/run", path)] == []
    assert server.request("POST", "/dev/apps/desk/eval_sets/first").status_code == 501
    assert [server.request("GET", page).status_code for page in ("/docs", "/redoc")] == [404, 404]


def test_a_message_is_text_and_files(desk, model, serve):
    server = serve(desk)
    for parts, cause in (
        ([], "The message is empty."),
        ([{"text": " "}], "The message is empty."),
        ([{"text": "Hi"}, {"functionResponse": {"name": "find"}}], "Tools run on the server."),
    ):
        response = server.post("", newMessage={"parts": parts})
        assert response.status_code == 400 and cause in response.json()["detail"]

    halved = {"appName": "desk", "userId": "u1", "sessionId": "s1"}
    halved["newMessage"] = {"parts": [{"text": "\ud83d"}]}
    as_json = {"content": json.dumps(halved), "headers": {"Content-Type": "application/json"}}
    assert server.request("POST", "/run", **as_json).status_code == 400

    picture = {"inlineData": {"mimeType": "image/png", "data": "aGk="}}
    server.say("", newMessage={"parts": [{"text": "Look"}, picture]})

    (request,) = model.requests
    assert request.body["messages"][-1]["content"] == [
        {"type": "image_url", "image_url": {"url": "data:image/png;base64,aGk="}},
        {"type": "text", "text": "Look"},
    ]


def test_each_reason_not_to_start_is_named(desk, monkeypatch):
    def refusal(name, *arguments):
        return desk.fails("run", "agent", name, "--port", "0", *arguments)

    assert 'No agent "dsk" is deployed. Did you mean "desk"?' in refusal("dsk")
    assert "[no-api-token]" in refusal("desk", "--host", "0.0.0.0")
    assert "[no-api-token]" in refusal("desk", "--host", "")
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "Address already in use" in refusal("desk", "--port", taken.getsockname()[1])
    monkeypatch.setenv("WOWBITS_API_TOKEN", "short")
    assert "[short-api-token]" in refusal("desk")


def test_no_database_is_created_for_an_agent_that_is_not_there(shop):
    assert "[not-deployed]" in shop.fails("run", "agent", "desk", "--port", "0")
    assert shop.dump() == {}


@pytest.mark.parametrize("command", [["run", "agent", "desk"], ["chat"]])
def test_without_the_extra_each_command_says_how_to_install_it(command, tmp_path):
    missing = "sys.modules.update(dict.fromkeys(['google', 'litellm', 'textual', 'uv']))"
    program = f"import sys; {missing}; from reconciler.cli.main import main; main()"
    done = subprocess.run(
        [sys.executable, "-c", program, *command], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.returncode == 1
    assert "pip install 'wowbits-reconciler[run]'" in done.stderr
    assert os.listdir(tmp_path) == []
