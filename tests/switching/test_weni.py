"""Weni projects as people really keep them."""

import io
import sys
import zipfile
from random import Random

import pytest

from tests.showing.keys import made_up_key
from tests.support.documents import agent, project
from tests.support.weni import LONG_ENOUGH, TOOL_CLASS, weni_tool, write
from tests.support.workspace import fields_of


def test_a_definition_becomes_an_agent_with_tools_of_its_own(workspace):
    parameter = {"description": "Its code.", "type": "string", "contact_field": True}
    constant = {"label": "Unit", "type": "text", "max_length": 5, "required": True, "default": "kg"}
    write(
        workspace,
        tool=weni_tool(parameters=[{"parcel_code": parameter}]),
        instructions=[LONG_ENOUGH, LONG_ENOUGH.upper()],
        guardrails=[LONG_ENOUGH],
        credentials={"api_key": {"label": "Key", "placeholder": "k"}},
        constants={"UNIT": constant},
        components=[{"type": "quick_replies", "instructions": "Offer choices."}],
    )
    workspace.apply()
    specs = workspace.specs()
    assert specs.keys() == {"agent.courier", "tool.courier.track", "function.courier.track"}
    courier = specs["agent.courier"]
    assert courier["instructions"] == f"{LONG_ENOUGH}\n{LONG_ENOUGH.upper()}"
    assert (courier["guardrails"], courier["tools"]) == ([LONG_ENOUGH], ["courier.track"])
    assert courier["weni"].keys() == {"name", "credentials", "constants", "components"}
    assert specs["tool.courier.track"]["weni"]["parameters"] == {"parcel_code": parameter}
    assert workspace.actions() == {}


def test_both_formats_share_a_project(ws):
    write(ws)
    ws.define(project(), agent("desk", tools=["courier.track"]))
    assert ws.apply()["summary"]["create"] == 4


def test_paths_are_relative_to_the_file_from_any_folder(ws, tmp_path):
    write(ws, folder="teams/delivery")
    file = ws.root / "teams/delivery/agent_definition.yaml"
    ws.ok("project", "push", file, cwd=tmp_path)
    for cwd in (ws.root, file.parent, tmp_path):
        assert "No changes" in ws.ok("plan", file, cwd=cwd).out
    assert ws.actions(".") == {}


def test_a_path_may_be_relative_to_the_current_folder(ws):
    write(ws, folder="sub", tool=weni_tool("sub/tools/track"))
    assert len(ws.actions("sub/agent_definition.yaml")) == 3


def test_no_dotenv_or_zip_reaches_the_database(workspace):
    write(workspace)
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as opened:
        opened.writestr(".env", "TOKEN=hunter2")
    for name in (".env", ".env.local", ".globals", "nested/.env"):
        workspace.write(f"tools/track/{name}", "TOKEN=hunter2")
    for name in ("track.zip", "OLD_KEY.ZIP"):
        workspace.write(f"tools/track/{name}", archive.getvalue())
    shown = workspace.ok("project", "push", "agent_definition.yaml").out
    assert "Not uploaded (git-ignored or zip): OLD_KEY.ZIP, track.zip" in shown
    assert list(workspace.specs()["function.courier.track"]["files"]) == ["main.py"]
    assert "hunter2" not in repr(workspace.dump())


def test_a_token_in_new_code_is_not_printed(ws):
    write(ws, result=(key := made_up_key(Random(1))))
    shown = ws.ok("plan").out
    assert key not in shown
    assert "(sensitive)" in shown


def test_a_git_ignored_credentials_file_is_named_and_can_be_brought_back(ws):
    write(ws)
    ws.write(".gitignore", "credentials.json\n")
    ws.write("tools/track/credentials.json", '{"key": "hunter2"}')
    assert "credentials.json" in ws.ok("apply", "--auto-approve").out.partition("Not uploaded")[2]
    ws.write(".wowbitsignore", "!credentials.json\n")
    assert "hunter2" not in ws.ok("apply", "--auto-approve").out
    assert "credentials.json" in ws.specs()["function.courier.track"]["files"]


def test_data_files_are_stored_byte_for_byte(ws):
    write(ws)
    files = {"route map.png": b"\x89PNG\r\n\x1a\n\0", "preços.json": b"\xef\xbb\xbf[1]\r\n"}
    for name, content in files.items():
        ws.write(f"tools/track/{name}", content)
    ws.apply()
    assert {*files.values()} < {c for (c,) in ws.sql("SELECT content FROM reconciler_contents")}


def test_the_key_names_a_tool_whatever_its_name_folder_and_module(ws):
    source = {"path": "code/Other Name", "entrypoint": "parcels.Track"}
    write(ws, tool=weni_tool(name="Situação da Encomenda", source=source))
    ws.write("code/Other Name/parcels.py", TOOL_CLASS.format(result="ok"))
    plan = ws.plan()
    assert fields_of(plan, "tool.courier.track")["weni.name"] == (None, "Situação da Encomenda")
    assert fields_of(plan, "function.courier.track")["entrypoint"] == (None, "parcels.py:Track")


def test_two_agents_keep_their_own_tools_of_one_key(ws):
    write(ws, "north", "north", result="north")
    write(ws, "south", "south", result="south")
    ws.write("north/tools/track/requirements.txt", "six==1.16.0\n")
    ws.apply(".")
    north, south = (ws.specs()[f"function.{key}.track"]["files"] for key in ("north", "south"))
    assert (list(north), list(south)) == (["main.py", "requirements.txt"], ["main.py"])
    assert north["main.py"] != south["main.py"]


def test_one_agent_with_different_code_in_two_folders_is_an_error(ws):
    write(ws, folder="north", result="north")
    write(ws, folder="south", result="south")
    error = ws.fails("validate", ".")
    assert "function.courier.track is also defined at north/agent_definition.yaml" in error


def test_braces_accents_and_crlf_are_kept_as_text(ws):
    prompt = "Responda com {nome} e {{código}}, sempre em português do Brasil."
    write(ws, instructions=[prompt])
    clean = ws.plan()
    for file in (ws.root / "agent_definition.yaml", ws.root / "tools/track/main.py"):
        file.write_bytes(file.read_bytes().replace(b"\n", b"\r\n"))
    assert ws.apply()["digest"] == clean["digest"]
    assert ws.specs()["agent.courier"]["instructions"] == prompt


@pytest.mark.parametrize("tests", ["", "cases: []\n", "tests: [broken", "agents: {}\n"])
def test_yaml_in_a_tool_s_folder_is_its_data(ws, tests):
    write(ws)
    ws.write("tools/track/test_definition.yaml", tests)
    assert ws.ok("validate", "--strict").out == "Valid: 3 resources.\n"


@pytest.mark.parametrize("keys", [{"description": "x" * 644}, {"name": "x" * 41}])
def test_weni_s_later_limits_on_tools_are_warnings(ws, keys):
    write(ws, tool=weni_tool(**keys))
    assert "It works here, but not on Weni" in ws.ok("validate").err


def contact_field(name):
    parameter = {"description": "D", "type": "string", "contact_field": True}
    return {"tool": weni_tool(parameters=[{name: parameter}])}


@pytest.mark.parametrize(
    ("keys", "error"),
    [
        ({"name": "x" * 56}, "at most 55 characters"),
        ({"instructions": ["x" * 39]}, "at least 40 characters"),
        ({"guardrails": ["x" * 39]}, "at least 40 characters"),
        ({"skills": [{"track": weni_tool()}]}, "tools"),
        ({"credentials": [{"api_key": {"label": "K", "placeholder": "k"}}]}, "must be a mapping"),
        ({"tool": weni_tool("tools/absent")}, 'no folder "tools/absent"'),
        (contact_field("language"), "Weni reserves"),
        (contact_field("ParcelCode"), "lower-case"),
    ],
)
def test_what_weni_rejects_is_an_error_with_its_line(ws, keys, error):
    write(ws, **keys)
    (line,) = ws.fails("project", "push", "agent_definition.yaml").splitlines()
    assert line.startswith("agent_definition.yaml:")
    assert error in line.partition("error:")[2]
    assert ws.dump() == {}


@pytest.mark.parametrize(
    ("source", "error"),
    [
        ("", 'does not define its entry point "Track"'),
        (TOOL_CLASS.replace("execute", "run"), "with no execute method"),
        (TOOL_CLASS.replace("def ", "async def "), "has an async Track.execute"),
        ("def Track(): pass", 'has no class "Track"'),
        ("f'{x!}'", "does not parse as Python 3."),
    ],
)
def test_an_entry_class_that_cannot_run_is_rejected(ws, source, error):
    write(ws)
    ws.write("tools/track/main.py", source.replace("{result!r}", "1"))
    assert error in ws.fails("plan")


def test_push_shows_the_plan_applies_it_and_sets_apm(workspace):
    write(workspace)
    result = workspace.ok("project", "push", "agent_definition.yaml", "--use-apm")
    assert "+ tool.courier.track (create)" in result.out
    assert "--remove-apm" in result.err
    assert workspace.specs()["tool.courier.track"]["apm"]
    workspace.ok("project", "push", "agent_definition.yaml", "--remove-apm", "--force-update")
    assert not workspace.specs()["tool.courier.track"]["apm"]
    both = ("--use-apm", "--remove-apm")
    assert "together" in workspace.fails("project", "push", "agent_definition.yaml", *both)


def test_push_detaches_a_tool_that_left_the_file_and_deletes_nothing(ws):
    ws.define(project(), file="project.yaml")
    write(ws, tools=[{"track": weni_tool()}, {"again": weni_tool()}])
    ws.ok("project", "push", "agent_definition.yaml")
    write(ws)
    ws.ok("project", "push", "agent_definition.yaml")
    assert ws.specs()["agent.courier"]["tools"] == ["courier.track"]
    assert ws.actions() == {"function.courier.again": "delete", "tool.courier.again": "delete"}


def test_syntax_is_judged_by_the_python_that_would_run_it(ws):
    write(ws)
    ws.write("tools/track/main.py", TOOL_CLASS.replace("{result!r}", 'f"{context["key"]}"'))
    result = ws.run("validate")
    assert result.code == (sys.version_info < (3, 12))
    assert not result.code or "does not parse as Python 3.11" in result.err
