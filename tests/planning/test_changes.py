import pytest

from reconciler.model.graph import MAX_DEPTH
from tests.support.documents import (
    SEQUENTIAL,
    agent,
    code,
    connector,
    mcp,
    mcp_tool,
    project,
    skill,
    tool,
)
from tests.support.workspace import change_of, fields_of


def test_the_json_plan_has_its_documented_shape(workspace):
    desk = agent("helpdesk", skills=["orders"])
    workspace.define(project("support"), skill("orders"), desk)
    workspace.apply()
    workspace.define(project("support"), skill("orders", config={"temperature": 0.3}), desk)
    plan = workspace.plan()
    assert plan | {"digest": len(plan["digest"])} == plan | {
        "format_version": 1,
        "project": "support",
        "digest": 64,
        "summary": {"create": 0, "update": 1, "delete": 0, "adopt": 0, "rename": 0, "forget": 0},
        "changes": [
            {
                "address": "skill.orders",
                "action": "update",
                "drifted": False,
                "affects": ["agent.helpdesk"],
                "fields": [{"path": "config.temperature", "before": 0.2, "after": 0.3}],
            }
        ],
        "uploads": {"files": 0, "bytes": 0},
    }


def test_absent_null_and_empty_are_alike_on_both_sides(workspace):
    empty = {"tools": [], "skills": None, "description": "", "config": {"safety_settings": []}}
    workspace.define(project(), agent("a", **empty), mcp("m", config={"headers": {}}))
    workspace.apply()
    assert workspace.actions() == {}
    workspace.define(project(), agent("a"), mcp("m"))
    workspace.sql("UPDATE agents SET description = NULL, safety_settings = 'null', status = NULL")
    assert workspace.actions() == {}


def test_order_counts_in_a_sequence_and_nowhere_else(workspace):
    def define(names, **config):
        steps = [skill(name) for name in "abc"]
        workspace.define(project(), *steps, agent("top", skills=list(names), config=config))

    define("cab")
    workspace.apply()
    define("bca")
    assert workspace.actions() == {}
    define("bcab", **SEQUENTIAL)
    workspace.apply()
    assert workspace.sql(
        "SELECT name, sequence_num FROM sequential_agent_exec_order "
        "JOIN skills ON skills.id = skill_id ORDER BY 2"
    ) == [("b", 1), ("c", 2), ("a", 3), ("b", 4)]
    define("abc", **SEQUENTIAL)
    assert fields_of(workspace.plan(), "agent.top") == {"skills": (list("bcab"), list("abc"))}
    define("abc")
    workspace.apply()
    assert workspace.sql("SELECT * FROM sequential_agent_exec_order") == []


def test_apply_does_what_the_plan_said(workspace):
    workspace.define(project(), tool("f"), functions=["f"])
    workspace.apply()
    workspace.write("functions/f.py", code("f", "new"))
    plan = workspace.plan()
    assert workspace.apply() == plan | {"revision": 2}
    assert workspace.sql("SELECT code FROM python_functions") == [(code("f", "new"),)]


def test_one_is_not_true(workspace):
    workspace.define(agent("a", config={"model_config": {"flag": [1]}}))
    workspace.apply()
    workspace.define(agent("a", config={"model_config": {"flag": [True]}}))
    assert list(fields_of(workspace.apply(), "agent.a")) == ["config.model_config.flag"]


def test_the_digest_follows_the_changes_and_nothing_else(sqlite_workspace, postgres_workspace):
    one, other = sqlite_workspace, postgres_workspace.beside("other")
    one.define(project(), agent("a"), skill("s"))
    other.define(skill("s"), project(), file="b.yaml")
    other.define(agent("a", description=None), file="deep/a.yaml")
    assert one.plan()["digest"] == other.plan()["digest"]
    other.define(agent("a", description="Changed."), file="deep/a.yaml")
    assert one.plan()["digest"] != other.plan()["digest"]


def test_a_project_deletes_only_its_own_rows_and_shows_each_adoption(workspace):
    loose, other = workspace.beside("loose"), workspace.beside("other")
    loose.define(agent("found"), agent("nobodys"))
    loose.apply()
    other.define(project("other"), agent("theirs"))
    other.apply()
    ids = workspace.ids()
    workspace.define(project(), agent("found", description="Ours now."), agent("new"))
    plan = workspace.apply()
    assert change_of(plan, "agent.found")["action"] == "adopt"
    assert fields_of(plan, "agent.found") == {"description": ("", "Ours now.")}
    assert workspace.ids().items() >= ids.items()
    workspace.apply("--destroy")
    assert set(workspace.specs()) == {"agent.nobodys", "agent.theirs"}


@pytest.mark.parametrize("header", [[project()], []])
def test_another_project_s_row_is_an_error_that_names_it(workspace, header):
    other = workspace.beside("other")
    other.define(project("billing"), agent("desk"))
    other.apply()
    workspace.define(*header, agent("desk"))
    assert 'agent.desk belongs to the project "billing"' in workspace.fails("plan")


def test_an_unnamed_project_only_creates_and_updates(workspace):
    workspace.define(agent("a"), agent("b"))
    workspace.apply()
    workspace.define(agent("a", description="New."))
    assert workspace.actions() == {"agent.a": "update"}
    assert workspace.refusals("plan", "--destroy") == ["nothing-owned"]


def test_attachments_are_made_to_match_even_where_nothing_is_deleted(workspace):
    parts = [tool("f"), skill("child")]
    linked = {"tools": ["f"], "skills": ["child"]}
    workspace.define(*parts, skill("s", **linked), agent("a", **linked), functions=["f"])
    workspace.apply()
    workspace.define(*parts, skill("s"), agent("a"))
    workspace.apply()
    for table in ("agent_skills", "skill_skills", "skill_tools", "reconciler_agent_tools"):
        assert workspace.sql(f"SELECT * FROM {table}") == []


def test_a_delete_is_blocked_by_what_stays_and_the_plan_is_shown_whole(workspace):
    workspace.define(project(), skill("shared"), agent("a"))
    workspace.apply()
    other = workspace.beside("other")
    other.define(project("other", external=["skill.shared"]), agent("b", skills=["shared"]))
    other.apply()
    before = workspace.dump()
    workspace.define(project(), agent("a"), agent("new"))
    for command in (["plan"], ["apply", "--auto-approve"]):
        status, out, err = workspace.run(*command)
        assert (status, "+ agent.new (create)" in out) == (1, True)
        assert "! Blocked. It is still used by agent.b." in out
        assert "The plan is blocked at skill.shared" in err
    assert workspace.dump() == before


def test_references_outside_the_files_are_checked_against_the_database(workspace):
    workspace.define(project(external=["skill.gone"]), mcp_tool("t", "graph"))
    workspace.ok("validate")
    errors = workspace.fails("plan")
    assert 'tool.t uses the mcp "graph", which is neither in these files nor' in errors
    assert "agents.yaml:4:5: error: skill.gone is `external`, but the database" in errors


def test_a_server_that_a_tool_still_uses_is_not_deleted(workspace):
    workspace.define(project(), mcp("graph"), mcp_tool("t", "graph"))
    workspace.apply()
    workspace.define(project(), mcp_tool("t", "graph"))
    assert "It is still used by tool.t" in workspace.run("plan").out


def test_a_cycle_through_another_project_is_found(workspace):
    other = workspace.beside("other")
    workspace.define(project(), skill("a"))
    workspace.apply()
    other.define(project("other", external=["skill.a"]), skill("b", skills=["a"]))
    other.apply()
    workspace.define(project(external=["skill.b"]), skill("a", skills=["b"]))
    assert "would form a cycle: a -> b -> a" in workspace.fails("plan")


@pytest.mark.parametrize(
    ("owned", "kept", "guarded"),
    [(1, 0, True), (11, 5, True), (12, 6, False), (6, 1, False), (11, 11, False)],
)
def test_the_mass_delete_guard_counts_deletions_only(workspace, owned, kept, guarded):
    workspace.define(project(), *(agent(f"a{n}") for n in range(owned)))
    workspace.apply()
    workspace.define(project(), *(agent(f"a{n}", description="Changed.") for n in range(kept)))
    if guarded:
        assert workspace.refusals("apply", "--auto-approve") == ["mass-delete"]
        assert len(workspace.specs()) == owned
    workspace.apply(*["--allow-mass-delete"] * guarded)
    assert len(workspace.specs()) == kept


def test_apm_is_state_that_only_the_flags_set(workspace):
    def apm():
        return {a: spec["apm"] for a, spec in workspace.specs().items() if "apm" in spec}

    workspace.define(project(), tool("a"), functions="ab")
    workspace.apply()
    assert fields_of(workspace.plan("--use-apm"), "tool.a") == {"apm": (False, True)}
    warning = workspace.ok("apply", "--auto-approve", "--use-apm").err
    assert "overhead" in warning
    assert "--remove-apm" in warning
    workspace.define(project(), tool("a", description="Edited."), tool("b"))
    assert workspace.ok("apply", "--auto-approve").err == ""
    assert apm() == {"tool.a": True, "tool.b": False}
    assert workspace.actions("--remove-apm") == {"tool.a": "update"}
    assert workspace.refusals("plan", "--use-apm", "--remove-apm") == ["usage"]


def test_exit_statuses(sqlite_workspace):
    ws = sqlite_workspace
    ws.define(agent("a"))
    assert ws.run("plan", "--detailed-exitcode").code == 2
    assert ws.refusals("plan", "--detailed-exit") == ["usage"]
    assert ws.refusals("apply") == ["not-approved"]
    assert ws.dump() == {}
    ws.apply()
    assert ws.run("plan", "--detailed-exitcode").code == 0


def test_a_whole_number_may_be_written_with_an_exponent(workspace):
    workspace.write("agents.yaml", "kind: agent\nname: a\nconfig: {max_output_tokens: 8e3}\n")
    workspace.apply()
    assert workspace.sql("SELECT max_output_tokens FROM agents") == [(8000,)]
    assert workspace.actions() == {}


def test_strict_refuses_a_warning_of_the_planner_in_plan_and_apply_alike(ws):
    other = ws.beside("other")
    other.define(project("other"), agent("theirs", routing={"default": True}))
    other.apply()
    ws.define(project(), agent("ours", routing={"default": True}))
    before = ws.dump()
    for command in (["plan"], ["apply"], ["apply", "--auto-approve"]):
        assert ws.refusals(*command, "--strict") == ["routing-conflict"]
    assert ws.dump() == before
    assert [warning["code"] for warning in ws.apply()["warnings"]] == ["routing-conflict"]


def test_skills_of_two_projects_may_not_add_up_to_too_many_levels(ws):
    def chain(prefix, last):
        names = [f"{prefix}{n}" for n in range(MAX_DEPTH // 2)]
        below = [*([name] for name in names[1:]), last]
        return [skill(name, skills=skills) for name, skills in zip(names, below, strict=True)]

    other = ws.beside("other")
    other.define(project("other"), *chain("low", []))
    other.apply()
    ours = [project(external=["skill.low0"]), *chain("high", ["low0"])]
    ws.define(*ours, agent("desk", skills=["high0"]))
    ws.ok("plan")
    ws.define(*ours, skill("more", skills=["high0"]), agent("desk", skills=["more"]))
    assert ws.refusals("plan") == ["over-limit"]


def test_a_function_gains_only_the_secrets_that_its_code_asks_for(ws):
    def gains(body, **function):
        ws.write("functions/pay.py", f"import os\ndef pay():\n    {body}\n")
        ws.define(
            project(),
            connector("bank", key="${env:THE_BANK}", other_key="${env:UNUSED}"),
            {"kind": "function", "name": "pay", **function},
            tool("pay"),
            agent("desk", tools=["pay"]),
        )
        return [secret for gain in ws.apply()["gains"] for secret in gain["secrets"]]

    assert gains("pass") == []
    assert gains("os.environ['PAY_KEY']") == ["PAY_KEY"]
    assert gains("os.environ['PAY_KEY'], os.environ['BANK_KEY']") == ["${env:THE_BANK}", "BANK_KEY"]
    assert gains("import stripe", env=["AWS_*"]) == ["AWS_*", "STRIPE_*"]
    assert ws.ok("rollback", "--auto-approve", "--format", "json").json["gains"][0]["secrets"] == [
        "${env:THE_BANK}",
        "BANK_KEY",
        "PAY_KEY",
    ]
