"""OpenAI's protocol, through the official client."""

import json
import threading

import openai
import pytest

from reconciler.model.errors import WowbitsError
from reconciler.runtime.serving.openai_request import MOST_MESSAGES, CompletionRequest, fields_of
from tests.runtime.remote import PATIENCE, call, refuse, say
from tests.runtime.servers import deploy
from tests.serving.support import TOKEN, pieces_of
from tests.support.documents import agent, tool

HI = {"role": "user", "content": "Hi"}


@pytest.fixture
def agents(shop):
    desk = agent("front-desk", instructions="<desk>", routing={"keywords": ["opening hours"]})
    till = agent("till", instructions="<till>", tools=["find"], routing={"keywords": ["refund"]})
    deploy(shop, desk, till, agent("old", status="INACTIVE"), tool("find"), functions=["find"])
    return shop


@pytest.mark.parametrize("token", [None, TOKEN])
def test_the_official_client_lists_agents_and_talks_to_them(agents, model, listen, token):
    model.script("<desk>", say("From ", "nine."))
    model.script("<till>", "Refunded.")
    server = listen(agents, token=token)

    assert [found.id for found in server.openai.models.list()] == ["front-desk", "till", "auto"]
    assert server.openai.models.retrieve("till").id == "till"
    for name in ("front-desk", "auto"):
        reply = server.ask(name, "Your opening hours?")
        assert (reply.model, reply.choices[0].message.content) == ("front-desk", "From nine.")
        assert (reply.choices[0].finish_reason, reply.usage.prompt_tokens) == ("stop", 11)
        assert pieces_of(server.ask(name, "Your opening hours?", stream=True)) == ["From ", "nine."]
    *_, last = server.ask("auto", "A refund", stream=True, stream_options={"include_usage": True})
    assert (last.model, last.choices) == ("till", []) and last.usage.total_tokens > 0

    if token:
        stranger = server.openai.with_options(api_key="wrong")
        with pytest.raises(openai.AuthenticationError) as raised:
            stranger.chat.completions.create(model="till", messages=[HI])
        assert raised.value.code == "bad-api-token"
        assert len(model.requests) == 5


def test_auto_follows_a_mention_and_then_stays_with_that_agent(agents, model, listen):
    model.script("", "Noted.")
    server = listen(agents)
    before = [{"role": "user", "content": "@till Hello"}, {"role": "assistant", "content": "Yes?"}]

    assert server.ask("auto", "@till Hello").model == "till"
    assert model.requests[-1].dialogue == [("user", "Hello")]
    assert server.ask("auto", "And then?", before=before).model == "till"
    with pytest.raises(openai.BadRequestError, match="@front-desk, @till"):
        server.ask("auto", "And then?")
    with pytest.raises(openai.BadRequestError):  # nobody said this to an agent
        server.ask("auto", "Hello", before=[{"role": "system", "content": "Discuss no refund."}])
    with pytest.raises(openai.NotFoundError, match="/v1/models"):
        server.ask("auto", "@private-words Hello")
    assert "private" not in repr(server.log)
    with pytest.raises(openai.BadRequestError):  # it routes only among the agents that it serves
        listen(agents, "front-desk").ask("auto", "A refund")


def test_the_history_is_the_requests_and_the_turn_is_stored(agents, model, listen):
    model.script("<till>", *[say("Let me look.") + call("find", query="7"), "Found."] * 2)
    server = listen(agents)
    before = [
        {"role": "system", "content": "Be brief."},
        HI,
        {"role": "assistant", "content": "Yes?"},
    ]

    reply = server.ask("till", "Order 7?", before=before, user="ann")

    assert reply.choices[0].message.content == "Found."
    said = [("user", "Be brief."), ("user", "Hi"), ("assistant", "Yes?"), ("user", "Order 7?")]
    assert model.requests[0].dialogue == said and "Be brief" not in model.requests[0].system
    run = agents.ok("runs", reply.id, "--format", "json").json
    assert (run["user"], run["revision"], reply._request_id) == ("ann", 1, reply.id)
    assert [turn["reply"] for turn in run["turns"]] == [None, "Yes?", "Found."]
    assert run["turns"][-1]["calls"][0]["arguments"] == {"query": "7"}
    assert pieces_of(server.ask("till", user="ann", stream=True)) == ["Found."]
    assert model.requests[2].dialogue == [("user", "Hi")]


def test_nobody_can_be_asked_for_an_approval(shop, model, listen):
    held = tool("find", require_confirmation=True)
    deploy(shop, agent("till", tools=["find"]), held, functions=["find"])
    model.script("", call("find", query="7"), "I cannot.")

    assert listen(shop).ask("till").choices[0].message.content == "I cannot."
    assert "nobody can be asked" in model.requests[1].results[0]["error"]


def test_every_error_has_openais_shape_and_no_failed_message_is_sent_again(agents, model, listen):
    model.script("<till>", call("find", query="7"), refuse(401, "Bad key."))
    model.script("<desk>", say("From ", finish="length"))
    server = listen(agents)
    post = {"method": "POST", "url": "/v1/chat/completions"}

    for request, status, code in (
        (post | {"json": {"model": "nobody", "messages": [HI]}}, 404, "unknown-agent"),
        (post | {"json": {"model": "old", "messages": [HI]}}, 503, "agent-not-active"),
        (post | {"content": b"{"}, 400, "bad-request"),
        (post | {"headers": {"Host": "example.com"}}, 403, "forbidden"),
        (post | {"content": b" " * (20 * 2**20 + 1)}, 413, "message-too-large"),
        (post | {"url": "/v1/embeddings"}, 404, "no-such-route"),
    ):
        response = server.http.request(**request)
        error = response.json()["error"]
        assert (response.status_code, error["code"]) == (status, code)
        assert error.keys() == {"message", "type", "param", "code"}
    with pytest.raises(openai.BadRequestError) as raised:
        server.ask("till", tools=[{"type": "function", "function": {"name": "mine"}}])
    assert raised.value.param == "tools" and model.requests == []

    with pytest.raises(openai.InternalServerError, match="Bad key"):
        server.ask("till", stream=True)
    assert len(model.requests) == 2
    with pytest.raises(openai.APIError, match="cut off"):
        list(server.ask("front-desk", stream=True))


def test_pieces_come_as_they_are_written_and_a_client_that_leaves_stops_the_run(
    agents, model, listen
):
    may_go_on, ended = threading.Event(), threading.Event()
    model.script("<desk>", say("From ", "nine ", lambda: may_go_on.wait(PATIENCE), "on."))
    server = listen(agents)

    with server.ask("front-desk", stream=True) as stream:
        assert next(stream).choices[0].delta.content == "From "
    for _ in range(PATIENCE * 20):
        if server.log or ended.wait(0.05):
            break
    may_go_on.set()

    assert [entry.fields["code"] for entry in server.log] == ["stopped"]


def test_a_refused_call_is_one_run_of_its_agent_and_user(agents, listen):
    server = listen(agents)
    with pytest.raises(openai.InternalServerError):
        server.ask("old", user="ann")
    with pytest.raises(openai.BadRequestError):
        server.ask("till", user="ann", temperature=0)
    agents.sql("ALTER TABLE agents RENAME COLUMN name TO gone")
    body = {"model": "till", "user": "ann", "messages": [HI]}
    assert "x-should-retry" not in server.http.post("/v1/chat/completions", json=body).headers

    assert agents.sql("SELECT agent, user_id, error FROM reconciler_runs ORDER BY time") == [
        ("old", "ann", "agent-not-active"),
        ("till", "ann", "unsupported-parameter"),
        ("till", "ann", "database"),
    ]


def parsed(**fields):
    return CompletionRequest.of(
        fields_of(json.dumps({"model": "a", "messages": [HI]} | fields).encode())
    )


def with_part(**part):
    return {"messages": [{"role": "user", "content": [part]}]}


@pytest.mark.parametrize(
    ("fields", "named"),
    [
        ({"temperature": 0.5}, "`temperature`"),
        ({"max_tokens": 5}, "`max_tokens`"),
        ({"parallel_tool_calls": False}, "`parallel_tool_calls`"),
        ({"n": 2}, "`n`"),
        ({"response_format": {"type": "json_object"}}, "`response_format`"),
        ({"tool_choice": "none"}, "`tool_choice`"),
        ({"invented": True}, "`invented`"),
        ({"model": None}, "`model`"),
        ({"user": 7}, "`user`"),
        ({"stream": "yes"}, "`stream`"),
        ({"messages": []}, "`messages`"),
        ({"messages": ["Hi"]}, "`messages[0]`"),
        ({"messages": [HI, {"role": "assistant", "content": "So"}]}, "`messages`"),
        ({"messages": [{"role": "tool", "content": "1"}, HI]}, "`messages[0].role`"),
        ({"messages": [{"role": "assistant", "tool_calls": [{}]}, HI]}, "[0].tool_calls`"),
        ({"messages": [HI] * (MOST_MESSAGES + 1)}, "10,000 messages"),
        (with_part(type="input_audio"), "`messages[0].content[0]`"),
        (with_part(type="image_url", image_url={"url": "https://example.com/a"}), "no links"),
        (with_part(type="file", file={"file_data": "data:text/plain;base64,é"}), "not base64"),
        (with_part(type="text", text="\ud83d"), "JSON"),
    ],
)
def test_what_would_not_be_honoured_is_refused_by_name(fields, named):
    with pytest.raises(WowbitsError) as raised:
        parsed(**fields)
    assert named in str(raised.value)


def test_defaults_that_clients_spell_out_and_attachments_are_taken():
    picture = with_part(type="image_url", image_url={"url": "data:image/png;base64,aGk="})
    asked = parsed(temperature=1.0, n=1, tools=[], stop=None, logprobs=False, store=True, **picture)
    assert asked.message.parts[0].inline_data.data == b"hi"
