"""`wowbits test`: the working tree's cases, with no database."""

import pytest

from tests.functions.projects import write_active_agent, write_weni_tool
from tests.support.documents import project, tool

HALVE = "def halve(n: int):\n    return {'half': n / 2, 'even': 1 // abs(n) == 0 and n % 2 == 0}\n"
ONE_CASE = "tests: {four: {parameters: {n: 4}, expected_output: {half: 2, even: true}}}"


@pytest.fixture
def workspace(sqlite_workspace):
    yield sqlite_workspace
    assert sqlite_workspace.dump() == {}
    assert not (sqlite_workspace.root / "data").exists()


def write_halve(workspace, tests, folder="functions/halve"):
    workspace.write(f"{folder}/main.py", HALVE)
    workspace.write(f"{folder}/test_definition.yaml", tests)


def test_a_mismatch_or_a_crash_fails_and_the_other_cases_still_run(workspace):
    workspace.define(project(), tool("halve"))
    tests = """
        tests:
          zero: {parameters: {n: 0}}
          one is not true: {parameters: {n: 4}, expected_output: {half: 2, even: 1}}
          null is expected: {parameters: {n: 4}, expected_output: null}
          text: {parameters: {n: four}}
          unchecked: {parameters: {n: 3}}
          four: {parameters: {n: 4}, expected_output: {half: 2, even: true}}
    """
    write_halve(workspace, tests)
    result = workspace.run("test")
    assert result.code == 1
    assert result.out.splitlines() == [
        "FAIL function.halve zero",
        "    function.halve raised ZeroDivisionError: integer division or modulo by zero"
        " (main.py, line 2).",
        "FAIL function.halve one is not true",
        '    expected: {"half": 2, "even": 1}',
        '    got:      {"half": 2.0, "even": true}',
        "FAIL function.halve null is expected",
        "    expected: null",
        '    got:      {"half": 2.0, "even": true}',
        "FAIL function.halve text",
        "    Invalid arguments for halve: n: 'four' is not of type 'integer'. Parameters: n.",
        "PASS function.halve unchecked",
        "PASS function.halve four",
        "2 passed, 4 failed.",
    ]


@pytest.mark.parametrize("path", ["functions/halve", "functions/halve/test_definition.yaml"])
def test_a_path_picks_one_function_of_a_project(workspace, path):
    workspace.define(project(), file="definitions/shop.yaml")
    workspace.write("functions/other/main.py", "def other(): raise SystemExit")
    workspace.write("functions/other/test_definition.yaml", "tests: {fails: }")
    write_halve(workspace, ONE_CASE)
    assert workspace.ok("test", path).out == "PASS function.halve four\n1 passed, 0 failed.\n"


@pytest.mark.parametrize(
    ("folder", "path"),
    [("halve", "halve"), ("functions/halve", "functions"), ("functions/halve", ".")],
)
def test_a_function_needs_no_definition(workspace, folder, path):
    write_halve(workspace, ONE_CASE, folder)
    assert '    got:      {"half": 2.0, "even": true}' in workspace.ok("test", path, "-v").out


def test_a_folder_without_functions_is_an_error(workspace):
    workspace.define(project())
    workspace.write("notes/test_definition.yaml", ONE_CASE)
    assert "[no-functions]" in workspace.fails("test", "notes")
    assert "[no-such-path]" in workspace.fails("test", "nowhere")


@pytest.mark.parametrize("text", ["", "# later\n", "tests:\n", "parameters: {n: 1}\n"])
def test_a_file_without_cases_is_only_a_warning(workspace, text):
    workspace.define(project())
    write_halve(workspace, text)
    result = workspace.ok("test")
    assert result.out == "Imported 1 function without cases.\nNo test cases ran.\n"
    assert "test_definition.yaml:1:1: warning: This file has no cases" in result.err


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("tests: [", "error: Invalid YAML"),
        ("tests: [a]", ":1:1: error: `tests` must be a mapping"),
        ("tests:\n  a: text", ':2:3: error: The case "a" must be a mapping'),
        ("tests:\n  a:\n    parameters: [1]", ":3:5: error: `parameters` must be a mapping"),
        ("tests:\n  a:\n    expected_ouput: 1", 'Did you mean "expected_output"?'),
    ],
)
def test_a_mistake_in_a_test_file_is_placed(workspace, text, cause):
    workspace.define(project())
    write_halve(workspace, text)
    assert cause in workspace.fails("test")


@pytest.mark.parametrize("path", [".", "shop/agent_definition.yaml", "shop/tools/price"])
def test_weni_cases_fill_the_context(workspace, path):
    namespaces = "('parameters', 'credentials', 'globals', 'contact', 'constants')"
    answer = f"{{k: v for name in {namespaces} for k, v in getattr(context, name).items()}}"
    write_weni_tool(workspace, answer, path_test="cases.yaml")
    workspace.write("shop/tools/price/.env", "# a comment\n\napi_key=a=b\n")
    workspace.write("shop/tools/price/.globals", "shop=corner\n")
    cases = """
        tests:
          from_files:
            parameters: {item: 7}
            expected_output: {item: 7, api_key: a=b, shop: corner, UNIT: kg}
          from_the_case:
            credentials: {api_key: given}
            globals: {}
            contact: {urn: "tel:1"}
            expected_output: {api_key: given, urn: "tel:1", UNIT: kg}
    """
    workspace.write("shop/tools/price/cases.yaml", cases)
    assert workspace.ok("test", path).out.endswith("2 passed, 0 failed.\n")


def test_a_result_is_shown_without_its_credentials(workspace, monkeypatch):
    monkeypatch.setenv("API_KEY", 'of-the-"environment"')
    write_weni_tool(workspace, "dict(context.credentials)")
    cases = """
        tests:
          differs: {expected_output: 3}
          passes: {credentials: {api_key: of-the-case}}
    """
    workspace.write("shop/tools/price/test_definition.yaml", cases)
    assert workspace.run("test", ".", "-v").out.count('got:      {"api_key": "(sensitive)"}') == 2


def test_a_named_test_file_must_exist(workspace):
    write_weni_tool(workspace, "1", path_test="cases.yaml")
    assert "[no-test-file]" in workspace.fails("test", ".")


def test_active_agents_follow_wenis_order(workspace):
    write_active_agent(workspace)
    cases = """
        tests:
          first_rule: &case
            payload: {state: shipped, day: 2026-03-01, phone: 1}
            credentials: {api_key: k}
            expected_output: {template: order_sent, contact_urn: "tel:1"}
          ignored_rule:
            <<: *case
            agent: updates
            ignored_official_rules: [sent]
            expected_output: {rule: any}
          project_rule:
            <<: *case
            project_rules:
              - template: custom
                source: |
                  class Mine(Rule):
                      def execute(self, data): return True
                      def get_template_variables(self, data): return {"urn": data.urn}
            expected_output: {template: custom, template_variables: {urn: "tel:1"}}
          broken_project_rule:
            <<: *case
            project_rules: [{template: custom, source: "pass"}]
            expected_output: {status: 3}
          global_rule_says_no:
            <<: *case
            global_rule: "def global_rule(data): return data.urn != 'tel:1'"
            expected_output: {status: 6}
          broken_global_rule:
            <<: *case
            global_rule: "def global_rule(data): 1 / 0"
            expected_output: {status: 5}
          unexpected_failure:
            payload: {day: 2026-03-01}
          wrong_template:
            <<: *case
            expected_output: {template: order_any}
          no_payload:
            agent: updates
    """
    workspace.write("test_definition.yaml", cases)
    result = workspace.run("test", "rules/sent")
    assert result.code == 1
    assert [line for line in result.out.splitlines() if line.startswith("FAIL")] == [
        "FAIL agent.updates unexpected_failure",
        "FAIL agent.updates wrong_template",
    ]
    assert 'needs the credential "api_key"' in result.out
    assert result.out.endswith("6 passed, 2 failed.\n")
    assert "needs `payload`" in result.err
