"""What the page is sent, and that other clients are sent what they always were."""

import json

import pytest

from reconciler.runtime.agents.approvals import REQUEST_NAME
from reconciler.runtime.serving.limits import LARGEST_REQUEST
from reconciler.runtime.serving.web_ui.api import PREFIX
from tests.runtime.remote import call, refuse
from tests.runtime.servers import deploy, in_this_process, text_of
from tests.support.documents import SEQUENTIAL, agent, skill, tool

SESSIONS = f"{PREFIX}/apps/desk/users/u1/sessions"


@pytest.fixture
def server(ws, model):
    deploy(
        ws,
        tool("refund", require_confirmation=True),
        skill("facts", instructions="<facts>", config={"output_key": "facts"}),
        skill("reply", instructions="<reply>", tools=["refund"]),
        agent("desk", skills=["facts", "reply"], config=SEQUENTIAL),
        functions=["refund"],
    )
    model.script("<facts>", "A fact.")
    with in_this_process(ws, web=True) as server:
        yield server


def shown(server, text):
    lines = server.post(text, path=f"{PREFIX}/run_sse").text.split("\n\n")
    return [json.loads(line.removeprefix("data: ")) for line in lines if line]


def test_only_the_page_gets_steps_set_apart(server, model):
    model.script("<reply>", "The answer.")

    live = [text_of(event) for event in shown(server, "Hi")]

    assert live == ["###### Step `facts`\n\nA fact.", "", "The answer."]
    again = server.request("GET", f"{SESSIONS}/s1").json()["events"]
    assert list(map(text_of, again)) == ["Hi", *live]
    stored = server.sessions("GET", "s1").json()["events"]
    assert list(map(text_of, stored)) == ["Hi", "A fact.", "", "The answer."]


def test_each_failure_is_one_event(server, model):
    model.script("<reply>", refuse(401, "Wrong key."))
    for message, reason in (("Hi", "Wrong key."), (" ", "The message is empty.")):
        (failure,) = [event for event in shown(server, message) if "errorMessage" in event]
        assert reason in failure["errorMessage"]

    for options, reason in (
        ({"content": b" " * (LARGEST_REQUEST + 1)}, "at most 20 MiB"),
        ({"json": {}, "headers": {"Origin": "http://elsewhere.test"}}, "origin"),
    ):
        refusal = server.request("POST", f"{PREFIX}/run_sse", **options).text
        assert reason in json.loads(refusal.removeprefix("data: "))["errorMessage"]
    assert server.request("POST", SESSIONS, content=b" " * (LARGEST_REQUEST + 1)).status_code == 413


def test_an_export_can_be_imported_and_continued_but_not_approved(server, model):
    model.script("<reply>", "The answer.", call("refund", query="A-1"), "Go on.")
    server.post("First", stateDelta={"user:plan": "old"})
    (request,) = server.post("Refund it").json()[-1]["content"]["parts"]
    export = server.request("GET", f"{SESSIONS}/s1").json()
    server.sessions("PATCH", "s1", json={"stateDelta": {"user:plan": "new"}})

    copy = server.request("POST", SESSIONS, json={key: export[key] for key in ("events", "state")})

    assert copy.json()["state"] == {"facts": "A fact.", "user:plan": "new"}
    said = [event["content"] for event in export["events"][:-1] if "content" in event]
    assert [event["content"] for event in copy.json()["events"]] == said
    yes = {"id": request["functionCall"]["id"], "name": REQUEST_NAME}
    approval = {"parts": [{"functionResponse": yes | {"response": {"confirmed": True}}}]}
    assert server.post("", session=copy.json()["id"], newMessage=approval).status_code == 409
    assert server.say("And now?", session=copy.json()["id"]) == "Go on."
    assert "The answer." in str(model.requests[-1].body) and model.refused == []


def test_the_list_has_the_names_of_conversations(server):
    named = {"__session_metadata__": {"displayName": "Lost parcel"}}
    server.request("POST", SESSIONS, json={"state": {"other": 1}})
    server.request("POST", SESSIONS, json={"state": named | {"other": 1}})

    assert [found["state"] for found in server.request("GET", SESSIONS).json()] == [{}, named]


def test_consent_to_usage_metrics_is_not_written(server, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    consent = {"json": {"telemetry": True}, "headers": {"X-ADK-Telemetry-Request": "true"}}
    for prefix in ("", PREFIX):
        assert server.request("POST", f"{prefix}/config/telemetry", **consent).status_code == 405
    assert not (tmp_path / ".adk").exists()
