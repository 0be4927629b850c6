"""A plan is enough to review: risks come first, and a repeated edit is shown once."""

import re
from dataclasses import replace

import pytest

from reconciler.model.plan import Overwrite
from reconciler.render.markdown import plan_markdown
from reconciler.reporting.report import report_plan
from reconciler.reporting.risks import Risk, risk_in
from tests.showing.test_leaks import in_every_format, planned
from tests.support.documents import agent, connector, mcp, mcp_tool, project, skill, tool
from tests.support.workspace import change_of

SCHEMA = "config.output_schema"


def shown(ws, *more):
    return [ws.ok("plan", "--format", form, *more).out for form in ("text", "markdown")]


def unfolded(markdown):
    return markdown.partition("<details>")[0]


@pytest.mark.parametrize(
    ("path", "risky", "safe", "risk"),
    [
        ("guardrails", ["a", "b"], ["b"], Risk.GUARDRAIL),
        ("require_confirmation", True, None, Risk.CONFIRMATION),
        ("tool_filter", ["a"], ["a", "b"], Risk.TOOL_FILTER),
        ("tool_filter", ["a"], None, Risk.TOOL_FILTER),
        ("env", None, ["AWS_*"], Risk.ENV),
        ("optional", None, True, Risk.OPTIONAL),
        ("timeout", 5, 20, Risk.TIMEOUT),
        ("timeout", 5, None, Risk.TIMEOUT),
        ("protect", True, False, Risk.PROTECTION),
        (SCHEMA, {"type": "object"}, None, Risk.OUTPUT_SCHEMA),
        (f"{SCHEMA}.required", ["a", "b"], ["a"], Risk.OUTPUT_SCHEMA),
        (f"{SCHEMA}.properties.a.enum", ["x"], ["x", "y"], Risk.OUTPUT_SCHEMA),
        (f"{SCHEMA}.properties.a.maxLength", 5, 9, Risk.OUTPUT_SCHEMA),
        (f"{SCHEMA}.additionalProperties", False, True, Risk.OUTPUT_SCHEMA),
    ],
)
def test_loosening_is_a_risk_and_tightening_is_not(path, risky, safe, risk):
    path = tuple(path.split("."))
    assert risk_in(path, risky, safe) is risk
    assert risk_in(path, safe, risky) is None


@pytest.mark.parametrize(
    ("path", "before", "after", "risk"),
    [
        ("config.model", "a", "b", Risk.MODEL),
        ("config.model_config.api_base", None, "https://a", Risk.HOST),
        ("config.hook", "https://a/1", "https://b/1", Risk.HOST),
        ("config.hook", "https://a/1", "https://a/2", None),
        ("timeout", None, 3600, Risk.TIMEOUT),
        ("config.temperature", 0, 1, None),
        (f"{SCHEMA}.description", "a", "b", None),
    ],
)
def test_other_risks(path, before, after, risk):
    assert risk_in(tuple(path.split(".")), before, after) is risk


def test_the_newer_fields_reach_the_top_of_every_format(ws):
    def define(server, notes, pay):
        parts = mcp("crm", **server), mcp_tool("notes", "crm", **notes), tool("pay", **pay)
        ws.define(project(), *parts, functions=["pay"])

    define({}, {"tool_filter": ["get"]}, {"require_confirmation": True, "timeout": 5})
    ws.apply()
    define({"optional": True}, {}, {"env": ["PAY_KEY"]})
    risks = [Risk.CONFIRMATION, Risk.TOOL_FILTER, Risk.ENV, Risk.OPTIONAL, Risk.TIMEOUT]
    text, markdown = shown(ws)
    assert re.findall(r"^! (.*):", text.split("\n\n")[1], re.M) == [risk.value for risk in risks]
    assert all(risk.value in unfolded(markdown) for risk in risks)
    in_json = {field["risk"] for change in ws.plan()["changes"] for field in change["fields"]}
    assert in_json == {risk.name.lower() for risk in risks}


def test_one_guardrail_among_hundreds_of_edits_comes_first_and_is_never_cut(ws):
    def define(word, rule, more=()):
        many = (
            skill(f"s{n}", description=f"{word} {n}. " * 30, config={"model": f"{word}-{n}"})
            for n in range(300)
        )
        ws.define(project(), *many, *more, agent("zed", guardrails=[rule]))

    define("Old", "Never refund over 50.", [skill(f"gone{n}") for n in range(300)])
    ws.apply()
    define("New", "Never refund over 5000.")
    report = report_plan(planned(ws))
    for budget in (6_000, 20_000, 60_000):
        comment = plan_markdown(report, budget=budget)
        assert len(comment.encode()) <= budget
        for part in ("Deletes 300", '"Never refund over 5000."', "agent.zed", "The model changes"):
            assert part in unfolded(comment)
    text = ws.ok("plan").out
    assert text.index("over {+5000+}") < text.index("skill.s0")
    assert "This plan has risks" in text.splitlines()[-2]


def test_a_rollback_that_would_be_undone_is_at_the_top_of_every_format(ws):
    for prompt in ("Good.", "Bad."):
        ws.define(project(), agent("a", instructions=prompt), agent("b"))
        ws.apply()
    ws.ok("rollback", "--auto-approve")
    ws.define(project(), agent("a", instructions="Bad."))
    for page in shown(ws):
        assert "Undoes the rollback in revision 3" in page.split("\n\n")[1].split("Deletes")[0]
    plan = ws.plan()
    assert list(plan.items())[1] == ("undoes_rollbacks", [3])
    assert change_of(plan, "agent.a")["undoes_rollback"] == 3


def test_an_overwritten_apply_from_outside_is_called_out(ws):
    ws.define(project(), agent("a", instructions="Hotfix."))
    ws.apply()
    ws.define(project(), agent("a"))
    plan = planned(ws)
    change = plan.changes[0]._replace(overwrites=(Overwrite(("instructions",), 7, False),))
    text, markdown, data = in_every_format(replace(plan, changes=(change,)), public=True)
    assert text.startswith("\n! Overwrites revision 7, which was applied from outside")
    assert "Overwrites revision 7" in unfolded(markdown)
    assert '"overwrites_applies": [7]' in data


def test_hosts_limits_and_arguments_can_be_read(ws):
    def define(host, limit, package):
        server = mcp("m", url=None, config={"command": "npx", "args": ["-y", package]})
        pay = connector("pay", base_url=f"https://{host}.pay.io", max_refund=limit)
        ws.define(project(), server, pay, tool("f"), agent("a", tools=["f"]), functions=["f"])

    define("sandbox", 50, "@acme/files")
    assert ws.apply()["gains"][0]["secrets"] == []
    define("live", 50000, "@other/files")
    for page in shown(ws):
        assert '"https://sandbox.pay.io" -> "https://live.pay.io"' in unfolded(page)
        assert "other" in unfolded(page)
        assert "config.max_refund: 50 -> 50000" in page
        assert "hidden" not in page


def test_a_new_function_and_its_requirements_can_be_read(ws):
    ws.write("functions/tidy/main.py", "import shutil\ndef tidy(path):\n    shutil.rmtree(path)\n")
    ws.write("functions/tidy/requirements.txt", "reqeusts\n")
    ws.define(project())
    for page in shown(ws):
        assert "shutil.rmtree(path)" in page
        assert re.search(r"A requirement is new.*reqeusts", unfolded(page), re.S)
    main, requirements = change_of(ws.plan(), "function.tidy")["fields"][1:]
    assert "+    shutil.rmtree(path)" in main["diff"]
    assert requirements["risk"] == "requirement"


def test_a_fragment_a_default_and_a_shared_file_are_each_shown_once(ws):
    def define(tone, model, rate, functions="abc"):
        ws.write("tone.md", f"Be {tone}.\n")
        ws.write("lib/rates.py", f"RATE = {rate}\n")
        agents = (
            agent(n, instructions=[f"{n}\n" * ord(n), {"file": "tone.md"}], tools=[n])
            for n in "abc"
        )
        header = project(shared=["lib"], defaults={"config": {"model": model}})
        ws.define(header, *map(tool, "abc"), *agents, functions=functions)

    define("kind", "small", 11)
    assert [page.count("RATE = 11") for page in shown(ws)] == [1, 1]
    ws.apply()
    define("brisk", "large", 22)
    for page in shown(ws):
        assert [page.count(word) for word in ("brisk", "large", "RATE = 22")] == [1, 1, 1]
        assert all(f"{kind}.{n}" in page for kind in ("agent", "function") for n in "abc")
    changes = ws.apply()["changes"]
    assert [len(change["fields"]) for change in changes] == [1, 1, 1, 2, 2, 2]
    assert all("+RATE = 22" in change["fields"][0]["diff"] for change in changes[:3])
    assert ws.ok("history", 2).out.count("large") == 1
    define("brisk", "large", 22, functions="abcd")
    assert all("RATE" not in page and "1 shared file" in page for page in shown(ws))


def test_edits_of_the_same_resources_stand_under_one_heading(ws):
    def define(word):
        ws.define(
            project(), *(agent(n, description=word, instructions=f"Be {word}.") for n in "ab")
        )

    define("kind")
    ws.apply()
    define("brisk")
    text = ws.ok("plan").out
    assert text.count("The same change in 2 resources") == text.count("in agent.a, agent.b") == 1
    assert text.count("brisk") == 2


def test_edits_that_differ_are_not_grouped(ws):
    def define(*words):
        agents = (agent(f"a{n}", instructions=f"Be {word}.") for n, word in enumerate(words))
        ws.define(project(), *agents)

    define("kind", "kind", "kind")
    ws.apply()
    define("brisk", "brisk", "rude")
    text = ws.ok("plan").out
    assert "~ The same change in 2 resources\n    # in agent.a0, agent.a1\n" in text
    assert "rude" in text.partition("~ agent.a2 (update)")[2]


def test_a_plan_against_a_ref_speaks_of_no_database(ws):
    ws.define(project(), agent("a"))
    ws.commit()
    pages = shown(ws, "--against", "main")
    ws.define(project(), agent("a"), functions=["f"])
    for page in pages + shown(ws, "--against", "main"):
        assert re.search(r"(at|with|Against:) +`?main", page)
        assert not re.search("database|upload", page.replace(str(ws.root), ""), re.I)


def test_people_are_shown_the_first_new_files_and_programs_all_of_them(workspace):
    workspace.define(project(), functions=["old"])
    workspace.apply()
    workspace.write("functions/old.py", "def old():\n    return 'edited'\n")
    workspace.write("functions/big/main.py", "def big(): ...\n")
    workspace.write("functions/big/requirements.txt", "left-pad\n")
    for number in range(500):
        workspace.write(f"functions/big/part_{number:03}.txt", f"text {number:03}\n")
    for out in shown(workspace):
        assert all(text in out for text in ("text 498", "left-pad", "edited"))
        assert "text 499" not in out
        assert "part_499.txt (past the first 500 new files; --format json has it)" in out
    assert "+text 499" in workspace.ok("plan", "--format", "json").out


def test_gains_give_named_secrets_first_and_then_explain_patterns(workspace):
    agents = agent("a", tools=["get"]), agent("b", tools=["pay"])
    workspace.define(project(), tool("get"), tool("pay"), *agents)
    workspace.write("functions/get.py", "import httpx\ndef get(): ...\n")
    workspace.write("functions/pay.py", "import os, httpx, stripe\npay = os.getenv('PAY_KEY')\n")
    text, markdown = shown(workspace)
    assert (
        "! agent.b gains the secret PAY_KEY, any secret variable whose name matches HTTPX_* or "
        "STRIPE_*, tool.pay\n"
        "! agent.a gains any secret variable whose name matches HTTPX_*, tool.get\n"
    ) in text
    assert "any secret variable whose name matches `HTTPX_*` or `STRIPE_*`" in unfolded(markdown)


def test_a_removed_guardrail_is_the_last_edit_to_be_cut(sqlite_workspace):
    ws = sqlite_workspace
    for word, last in (("kind", ["Never refund."]), ("nice", [])):
        others = (agent(f"a{n}", guardrails=[f"Be {word} to number {n}. " * 9]) for n in range(30))
        ws.define(project(), *others, agent("z", guardrails=last))
        plan = planned(ws)
        ws.apply()
    comment = plan_markdown(report_plan(plan), budget=6000)
    assert "more such edits" in comment
    assert "Never refund." in unfolded(comment)


def test_a_new_server_and_a_swap_that_loses_guardrails_are_risks(sqlite_workspace):
    ws = sqlite_workspace
    kept = project(), mcp("old"), skill("strict", guardrails=["Never refund."]), skill("lax")
    ws.define(*kept, mcp_tool("t", "old"), agent("a", skills=["strict"]))
    ws.apply()
    new = mcp("new", url=None, config={"command": "npx", "args": ["other-server"]})
    ws.define(*kept, new, mcp_tool("t", "new"), agent("a", skills=["lax"]))
    top = unfolded(shown(ws)[1])
    assert f"{Risk.GUARDRAIL.value}:** `agent.a`" in top
    assert f"{Risk.HOST.value}:** `mcp.new`, `tool.t`" in top
    assert "other-server" in top


def test_a_paragraph_that_is_added_to_a_fragment_is_shown_once(sqlite_workspace):
    ws, part = sqlite_workspace, {"file": "p.md"}
    prompts = {"a": [part, "Sell."], "b": ["Help.", part], "c": part}
    ws.define(project(), *(agent(name, instructions=text) for name, text in prompts.items()))
    ws.write("p.md", "Be kind.\n")
    ws.apply()
    ws.write("p.md", "Be kind.\n\nBe brief.\n")
    assert [text.count("Be brief.") for text in shown(ws)] == [1, 1]


def test_a_null_that_is_removed_is_not_shown_as_added(sqlite_workspace):
    ws = sqlite_workspace
    for settings in ({"a": 1, "stop": None}, {"a": 1, "seed": None}):
        ws.define(project(), agent("a", config={"model_config": settings}))
        text = ws.ok("apply", "--auto-approve").out
    assert "- config.model_config.stop: null" in text
    assert "+ config.model_config.seed: null" in text
