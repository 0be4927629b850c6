"""Traces, as an OTLP collector decodes them."""

import pytest
from opentelemetry.proto.trace.v1.trace_pb2 import Status

from reconciler.model.address import Address
from reconciler.model.errors import WowbitsError
from tests.runtime.remote import PATIENCE, attributes, call, refuse
from tests.runtime.servers import deploy, in_this_process
from tests.support.documents import agent, skill, tool
from tests.support.postgres import free_port

FIND = """
    import time

    def find(query: str):
        if "missing" in query:
            raise LookupError(query)
        time.sleep(0.01)
        return "private result"
"""


@pytest.fixture
def traced(shop, model):
    """`desk` has a skill with the tool `find`, which has APM on. Every message calls it once."""
    shop.write("functions/find.py", FIND)
    clerk = skill("clerk", instructions="<clerk> private prompt", tools=["find"])
    desk = agent("desk", instructions="<desk>", skills=["clerk"])
    deploy(shop, tool("find"), clerk, desk, flags=["--use-apm"])
    model.script("<desk>", *[call("clerk", request="private request"), "private reply"] * 3)
    model.script("<clerk>", *[call("find", query="private argument"), "private reply"] * 3)
    return shop


def talk(workspace):
    """One message. Closing the server sends what is queued."""
    with in_this_process(workspace) as server:
        server.say("private message")
    return server.warnings


def only(collector, name):
    (span,) = [span for span in collector.spans if span.name == name]
    return span


def test_a_trace_has_the_agent_its_model_calls_and_the_tool(traced, collector):
    assert talk(traced) == []

    root, find = only(collector, "invoke_agent desk"), only(collector, "execute_tool find")
    chats = [attributes(span) for span in collector.spans if span.name == "chat gpt-4.1"]
    callers = ["agent.desk", "skill.clerk", "skill.clerk", "agent.desk"]
    assert [chat["wowbits.caller"] for chat in chats] == callers
    assert (chats[0]["gen_ai.usage.input_tokens"], chats[0]["wowbits.revision"]) == (11, 1)
    ((run_id,),) = traced.sql("SELECT id FROM reconciler_runs")
    assert chats[0]["gen_ai.provider.name"] == "openai"
    assert attributes(find) == {
        "gen_ai.conversation.id": "s1",
        "wowbits.run.id": run_id,
        "gen_ai.tool.type": "function",
        "gen_ai.operation.name": "execute_tool",
        "gen_ai.tool.name": "find",
        "wowbits.function.digest": traced.state().specs[Address("function", "find")].digest,
        "wowbits.revision": 1,
    }
    assert root.start_time_unix_nano < find.start_time_unix_nano
    assert find.start_time_unix_nano + 10**7 <= find.end_time_unix_nano < root.end_time_unix_nano
    children = [span for span in collector.spans if span != root]
    assert {(s.trace_id, s.parent_span_id) for s in children} == {(root.trace_id, root.span_id)}
    assert attributes(collector.batches[0].resource)["service.name"] == "wowbits"
    assert not any(b"private" in body for _, _, body in collector.posts)


def test_failures_are_marked_by_their_kind_alone(traced, model, collector):
    model.script("<clerk>", call("find", query="missing private argument"), "Not there.")
    model.script("<desk>", call("clerk", request="go"), refuse(400, "private complaint"))
    with in_this_process(traced) as server:
        server.refusal()

    failed = [span for span in collector.spans if span.status.code == Status.STATUS_CODE_ERROR]
    assert {span.name: attributes(span)["error.type"] for span in failed} == {
        "invoke_agent desk": "BadRequestError",
        "chat gpt-4.1": "BadRequestError",
        "execute_tool find": "LookupError",
    }
    assert not any(b"private" in body for _, _, body in collector.posts)


def test_a_message_that_fails_before_any_tool_is_traced_if_a_tool_has_apm_on(
    traced, model, collector
):
    model.script("<desk>", refuse(401, "private complaint"))
    with in_this_process(traced) as server:
        server.refusal()
        assert server.post(" ").status_code == 400
        traced.apply("--remove-apm")
        server.refusal()

    roots = [attributes(span) for span in collector.spans if not span.parent_span_id]
    assert [root["error.type"] for root in roots] == ["AuthenticationError", "bad-request"]
    logged = traced.sql("SELECT id FROM reconciler_runs WHERE revision = 1")
    assert {(root["wowbits.run.id"],) for root in roots} == set(logged)


def test_toggling_needs_no_restart(traced, collector):
    with in_this_process(traced) as server:
        server.say("On")
        traced.apply("--remove-apm")
        server.say("Off")
        traced.apply("--use-apm")
        server.say("On again")

    roots = [attributes(span) for span in collector.spans if not span.parent_span_id]
    assert [root["wowbits.revision"] for root in roots] == [1, 3]


def test_a_tool_with_apm_off_exports_nothing(shop, model, collector):
    deploy(shop, tool("loud"), functions=["loud", "quiet"], flags=["--use-apm"])
    deploy(shop, tool("loud"), tool("quiet"), agent("desk", tools=["loud", "quiet"]))
    loud, quiet = call("loud", query="q"), call("quiet", query="q")

    model.script("", quiet, "Done.")
    talk(shop)
    assert collector.posts == []

    model.script("", loud + quiet, "Done.")
    talk(shop)
    assert [s.name for s in collector.spans if "tool" in s.name] == ["execute_tool loud"]


@pytest.mark.parametrize(
    ("variables", "path", "authorization"),
    [
        (
            {"ELASTIC_APM_SERVER_URL": "{}/", "ELASTIC_APM_SECRET_TOKEN": "t0ken"},
            "/v1/traces",
            "Bearer t0ken",
        ),
        (
            {"ELASTIC_APM_SERVER_URL": "{}", "ELASTIC_APM_API_KEY": "a2V5=="},
            "/v1/traces",
            "ApiKey a2V5==",
        ),
        (
            {
                "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT": "{}/spans",
                "OTEL_EXPORTER_OTLP_HEADERS": "Authorization=Basic%20abc",
                "ELASTIC_APM_SECRET_TOKEN": "meant for another server",
            },
            "/spans",
            "Basic abc",
        ),
    ],
)
def test_variables_name_the_collector(
    traced, collector, monkeypatch, variables, path, authorization
):
    monkeypatch.delenv("OTEL_EXPORTER_OTLP_ENDPOINT")
    monkeypatch.setenv("OTEL_SERVICE_NAME" if path == "/spans" else "ELASTIC_APM_SERVICE_NAME", "a")
    for name, value in variables.items():
        monkeypatch.setenv(name, value.format(collector.url))

    talk(traced)

    assert {(at, headers["authorization"]) for at, headers, _ in collector.posts} == {
        (path, authorization)
    }
    assert attributes(collector.batches[0].resource)["service.name"] == "a"
    assert attributes(only(collector, "execute_tool find"))["wowbits.revision"] == 1


def test_messages_are_answered_while_the_collector_hangs(traced, collector, monkeypatch):
    monkeypatch.setenv("OTEL_BSP_SCHEDULE_DELAY", "1")
    monkeypatch.setenv("OTEL_EXPORTER_OTLP_TIMEOUT", str(PATIENCE))
    collector.answering.clear()
    with in_this_process(traced) as server:
        server.say("One")
        assert collector.contacted.wait(PATIENCE)
        assert server.say("Two") == "private reply"
        assert len(collector.posts) == 1  # the first export has still not returned
        collector.answering.set()
    assert sum(span.name == "execute_tool find" for span in collector.spans) == 2


def test_a_collector_that_is_down_costs_one_warning(traced, monkeypatch):
    monkeypatch.setenv("OTEL_EXPORTER_OTLP_ENDPOINT", f"http://127.0.0.1:{free_port()}")
    monkeypatch.setenv("OTEL_EXPORTER_OTLP_TIMEOUT", "0.2")
    (warning,) = talk(traced)
    assert "did not take some traces" in warning


def test_apm_without_a_collector_says_so(traced):
    (warning,) = talk(traced)
    assert "no collector is named" in warning


def test_grpc_is_refused_rather_than_sent_as_http(traced, collector, monkeypatch):
    monkeypatch.setenv("OTEL_EXPORTER_OTLP_PROTOCOL", "grpc")
    with pytest.raises(WowbitsError, match="traces are sent as http/protobuf"):
        talk(traced)
