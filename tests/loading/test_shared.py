"""Code that the project shares with every function."""

import pytest

from tests.support.documents import agent, code, project, tool
from tests.support.workspace import codes


@pytest.fixture
def sharing(ws):
    ws.define(project(shared=["lib", "functions/_money.py"]), tool("a"), functions=["a", "b"])
    ws.write("lib/http.py", b"\xef\xbb\xbfdef get(): ...\r\n")
    ws.write("lib/data.yaml", "kind: [not ours")
    ws.write("functions/_money.py", "def euros(): ...\n")
    return ws


def test_every_function_gets_the_shared_files_and_each_is_stored_once(sharing):
    assert sharing.apply()["uploads"]["files"] == 5
    specs = sharing.specs()
    assert sorted(specs) == ["function.a", "function.b", "tool.a"]
    assert sorted(specs["function.b"]["shared"]) == ["_money.py", "lib/data.yaml", "lib/http.py"]
    sharing.write("lib/http.py", "def get(): ...\n")
    assert sharing.actions() == {}
    sharing.write("lib/http.py", "def get(url): ...\n")
    assert sharing.actions() == {"function.a": "update", "function.b": "update"}
    assert sharing.apply()["uploads"]["files"] == 1


@pytest.mark.parametrize(
    ("shared", "refusal"),
    [
        (["missing"], "no-such-file"),
        (["../outside"], "forbidden-path"),
        (["ignored"], "forbidden-path"),
        (["json"], "bad-shared"),
        (["."], "bad-shared"),
        (["wowbits_worker"], "bad-shared"),
        (["my-lib"], "bad-shared"),
        (["notes.txt"], "bad-shared"),
        (["lib", "other/lib"], "bad-shared"),
    ],
)
def test_a_bad_shared_path_is_refused_at_its_line(ws, shared, refusal):
    ws.define(project(shared=shared), functions=["f"])
    ws.write(".gitignore", "ignored/\n")
    for folder in ("../outside", "ignored", "json", "wowbits_worker", "my-lib", "lib", "other/lib"):
        ws.write(f"{folder}/x.py", "")
    ws.write("notes.txt", "")
    printed = ws.fails("apply", "--auto-approve")
    assert codes(printed) == [refusal]
    assert printed.startswith("agents.yaml:")
    assert ws.dump() == {}


def test_the_env_of_a_function_adds_up_from_its_tools(ws):
    ws.define(
        tool("pay", env=["PAY_KEY"]),
        tool("refund", python_function_name="pay", env=["AWS_*"]),
        {"kind": "function", "name": "pay", "protect": True},
    )
    ws.write("functions/pay.py", code("pay"))
    ws.apply()
    stored = ws.specs()["function.pay"]
    assert (stored["env"], stored["protect"]) == (["AWS_*", "PAY_KEY"], True)


def test_a_run_of_one_file_keeps_the_env_that_another_file_gives(ws):
    ws.define(project(), tool("refund", python_function_name="pay", env=["PAY_KEY"]))
    ws.define(tool("pay", source={"path": "pay", "entrypoint": "main.pay"}), file="pay.yaml")
    ws.write("pay/main.py", code("pay"))
    ws.apply()
    assert ws.actions("pay.yaml") == {}


@pytest.mark.parametrize(("shared", "refusal"), [("[lib", "bad-yaml"), ("lib", "bad-value")])
def test_a_fault_in_the_yaml_is_not_repeated_for_every_import(ws, shared, refusal):
    ws.write("project.yaml", f"kind: project\nname: shop\nshared: {shared}\n")
    ws.define(tool("f"))
    ws.write("lib/http.py", "")
    ws.write("functions/f.py", "import lib.http\n" + code("f"))
    assert ws.refusals("validate") == [refusal]


def test_a_definition_in_a_shared_folder_is_refused_rather_than_dropped(sharing):
    sharing.define(agent("desk"), file="lib/desk.yaml")
    assert sharing.refusals("validate") == ["bad-shared"]
