"""`wowbits call` and `wowbits trigger`, from an apply to the printed result."""

import io
import json
import signal
import subprocess
import sys

import pytest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from tests.functions.projects import write_active_agent, write_weni_tool
from tests.functions.support import is_running
from tests.support.documents import mcp, mcp_tool, project, tool

GREET = """
    import os

    def greet(name: str):
        print("chatter")
        return {"text": f"{os.environ['GREETING']}, {name}", "variables": list(os.environ)}
"""
ORDER = {"state": "shipped", "day": "2026-03-01", "phone": "5550100"}


def test_call_runs_the_deployed_copy_with_the_roots_variables(workspace):
    workspace.define(project(), tool("greet"))
    file = workspace.write("functions/greet.py", GREET)
    workspace.write(".env", f"GREETING=Olá\nDATABASE_URL={workspace.url}\n")
    workspace.apply()
    file.write_text("def greet(): return 'not deployed'")

    with workspace.spawn("call", "greet", "--args", '{"name": "[b]Zoë"}') as process:
        out, err = process.communicate()
    assert (process.returncode, err) == (0, "chatter\n")
    result = json.loads(out)
    assert result["text"] == "Olá, [b]Zoë"
    assert not {"DATABASE_URL", "WOWBITS_DB_CONNECTION_STRING"} & {*result["variables"]}


def test_call_runs_code_that_was_edited_in_the_database(workspace):
    workspace.define(project(), tool("find"), functions=["find"])
    workspace.apply()
    workspace.sql("UPDATE python_functions SET code = :code", code="def find(): return [1]")
    assert workspace.ok("call", "tool.find").json == [1]


def test_call_names_each_mistake(sqlite_workspace):
    workspace = sqlite_workspace
    assert "[not-deployed]" in workspace.fails("call", "greet")
    workspace.define(project(), tool("greet"), mcp("graph"), mcp_tool("query", "graph"))
    workspace.write("functions/greet.py", GREET)
    workspace.apply()
    for arguments, cause in (
        (["gret"], 'Did you mean "greet"?'),
        (["query"], "[not-a-function]"),
        (["greet", "--args", "{name: 1}"], "--args is not valid JSON"),
        (["greet", "--args", '{"name": NaN}'], "NaN is not a JSON number"),
        (["greet", "--args", "[]"], "--args must be a JSON object"),
        (["greet"], "'name' is a required property"),
        (["greet", "--args", '{"name": ""}'], "raised KeyError: 'GREETING' (greet.py, line 6)"),
    ):
        result = workspace.run("call", *arguments)
        assert (result.code, result.out) == (1, "")
        assert cause in result.err


def test_call_suggests_the_weni_tool_that_has_the_key(sqlite_workspace):
    write_weni_tool(sqlite_workspace, "1")
    sqlite_workspace.apply("shop")
    assert 'Did you mean "shop.quote"?' in sqlite_workspace.fails("call", "quote")


def test_an_interrupted_call_leaves_no_worker(sqlite_workspace):
    workspace = sqlite_workspace
    workspace.define(project(), tool("wait"))
    source = "import os, time\ndef wait():\n    print(os.getpid())\n    time.sleep(600)\n"
    workspace.write("functions/wait.py", source)
    workspace.apply()
    with workspace.spawn(
        "call", "wait", preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    ) as process:
        worker = int(process.stderr.readline())
        process.send_signal(signal.SIGINT)
        assert "Traceback" not in process.communicate()[1]
    assert process.returncode != 0
    assert not is_running(worker)


def test_call_traces_only_with_apm_on(sqlite_workspace, loopback, monkeypatch):
    workspace, (address, received) = sqlite_workspace, loopback
    monkeypatch.setenv("OTEL_EXPORTER_OTLP_ENDPOINT", address)
    workspace.define(project(), tool("find"), functions=["find"])
    workspace.apply()
    workspace.ok("call", "find", "--args", '{"query": "private words"}')
    assert received == []

    workspace.apply("--use-apm")
    workspace.ok("call", "find", "--args", '{"query": "private words"}')
    ((_, _, body),) = received
    (span,) = ExportTraceServiceRequest.FromString(body).resource_spans[0].scope_spans[0].spans
    attributes = {attribute.key: attribute.value for attribute in span.attributes}
    assert (span.name, attributes["wowbits.revision"].int_value) == ("execute_tool find", 2)
    assert len(attributes["wowbits.function.digest"].string_value) == 64
    assert b"private words" not in body


def test_call_runs_a_weni_tool_with_its_agents_settings(sqlite_workspace):
    workspace = sqlite_workspace
    write_weni_tool(workspace, "{**context.parameters, **context.credentials, **context.constants}")
    workspace.apply(".")
    call = ("call", "shop.quote", "--args", '{"item": "tea"}')
    workspace.write("agents.yaml", "kind: project\nname: shop\n")  # makes this folder the root
    assert '"api_key". Set SHOP_API_KEY' in workspace.fails(*call)
    workspace.write(".env", "SHOP_API_KEY=k1\n")
    assert workspace.ok(*call).json == {"item": "tea", "api_key": "k1", "UNIT": "kg"}
    assert "[agent-has-no-rules]" in workspace.fails(
        "trigger", "shop", "--payload", "-", stdin=io.StringIO("{}")
    )


def test_trigger_picks_the_first_rule_that_matches(workspace):
    write_active_agent(workspace)
    workspace.write(".env", "UPDATES_API_KEY=k2\n")
    workspace.write("order.json", json.dumps(ORDER))
    workspace.apply()
    result = workspace.ok(
        "trigger", "updates", "--payload", "order.json", "--params", '{"store": 9}'
    )
    assert result.json == {
        "status": 0,
        "rule": "sent",
        "template": "order_sent",
        "template_variables": {"1": 2026, "2": "k2", "3": 9},
        "contact_urn": "tel:5550100",
        "error": None,
    }


def test_trigger_tells_no_match_from_failure(sqlite_workspace):
    workspace = sqlite_workspace
    write_active_agent(workspace)
    workspace.write(".env", "API_KEY=k2\n")
    workspace.apply()

    def trigger(payload):
        stdin = io.StringIO(json.dumps(payload))
        result = workspace.run("trigger", "updates", "--payload", "-", stdin=stdin)
        return result.code, result.json["status"], result.json["rule"]

    assert trigger(ORDER | {"state": "lost"}) == (0, 1, None)
    assert trigger({}) == (1, 2, None)
    assert trigger({"day": "2026-03-01", "phone": "1"}) == (1, 4, "sent")
    assert "gone.json: No such file" in workspace.fails(
        "trigger", "updates", "--payload", "gone.json"
    )
    workspace.write("bad.json", b"\xff{")
    assert "[bad-json]" in workspace.fails("trigger", "updates", "--payload", "bad.json")

    write_active_agent(workspace, status="MAINTENANCE")
    workspace.apply()
    workspace.write("order.json", "{}")
    assert "[agent-not-active]" in workspace.fails("trigger", "updates", "--payload", "order.json")


@pytest.mark.parametrize("command", [["call", "x"], ["test"], ["trigger", "x", "--payload", "-"]])
def test_without_the_extra_each_command_says_how_to_install_it(command, tmp_path):
    program = "import sys; sys.modules['uv'] = None; from reconciler.cli.main import main; main()"
    done = subprocess.run(
        [sys.executable, "-c", program, *command], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.returncode == 1
    assert "pip install 'wowbits-reconciler[run]'" in done.stderr
