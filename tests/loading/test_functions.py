import codecs
import os
import shutil

import pytest

from reconciler.loading import functions
from tests.support.documents import agent, code, project, tool
from tests.support.workspace import change_of, fields_of


@pytest.fixture
def deployed(ws):
    ws.define(project(), tool("quote"), agent("desk", tools=["quote"]))
    ws.write("functions/quote/main.py", code("quote"))
    ws.write("functions/quote/rates.csv", "FR,4\n")
    ws.write("functions/requirements.txt", "six==1.16.0\n")
    ws.apply()
    return ws


def test_editing_one_file_of_fifty_functions_uploads_one_file(workspace):
    workspace.define(project())
    for number in range(50):
        workspace.write(f"functions/f{number}/main.py", code(f"f{number}"))
        workspace.write(f"functions/f{number}/data.txt", f"data {number}")
        workspace.write(f"functions/f{number}/shared.txt", "the same in all")
    assert workspace.apply()["uploads"]["files"] == 101
    workspace.write("functions/f7/data.txt", "edited")
    applied = workspace.apply()
    assert applied["uploads"] == {"files": 1, "bytes": 6}
    assert [change["address"] for change in applied["changes"]] == ["function.f7"]
    assert workspace.sql("SELECT count(*) FROM reconciler_contents") == [(102,)]
    workspace.write("functions/f7/data.txt", "data 7")
    assert workspace.plan()["uploads"] == {"files": 0, "bytes": 0}


def test_times_modes_line_endings_and_litter_change_nothing(deployed):
    for name in ("quote/main.py", "requirements.txt"):
        file = deployed.root / "functions" / name
        file.write_bytes(codecs.BOM_UTF8 + file.read_bytes().replace(b"\n", b"\r\n"))
        file.chmod(0o755)
        os.utime(file, (1, 1))
    deployed.write(".gitignore", "*.log\n")
    deployed.write(".wowbitsignore", "notes/\n")
    for litter in (
        *("__pycache__/main.cpython-311.pyc", "old.pyc", ".env", ".env.local", ".globals"),
        *("quote.zip", ".main.py.swp", "main.py~", ".DS_Store", ".idea/x.xml", ".git/HEAD"),
        *("env/pyvenv.cfg", "env/lib/x.py", "run.log", "notes/todo.md"),
    ):
        deployed.write(f"functions/quote/{litter}", "litter")
    assert deployed.actions() == {}


def test_a_digest_does_not_depend_on_the_folder_or_the_machine(deployed, tmp_path):
    digest = deployed.ok("show", "function.quote", "--format", "json").json["digest"]
    assert digest == "a05e8583c958f35b40105c83f129ef278986917fce77ef3bcd2e8b9290233767"
    shutil.copytree(deployed.root, tmp_path / "elsewhere")
    assert deployed.actions(tmp_path / "elsewhere") == {}


def test_an_edit_that_keeps_a_file_s_time_and_size_is_seen(deployed):
    file = deployed.root / "functions/quote/rates.csv"
    status = file.stat()
    file.write_text("FR,5\n")
    os.utime(file, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert deployed.actions() == {"function.quote": "update"}


@pytest.mark.parametrize(
    ("file", "content", "field"),
    [
        ("quote/rates.csv", b"FR,4\r\n", "files.rates.csv"),
        ("quote/lib/__init__.py", b"", "files.lib/__init__.py"),
        ("quote/logo one.png", b"\x89PNG\0\xff", "files.logo one.png"),
        ("requirements.txt", b"six==1.17.0\n", "files.requirements.txt"),
        ("quote/requirements.txt", b"attrs\n", "files.requirements.txt"),
    ],
)
def test_everything_that_is_deployed_is_hashed(deployed, file, content, field):
    deployed.write(f"functions/{file}", content)
    assert list(fields_of(deployed.apply(), "function.quote")) == [field]
    assert (content,) in deployed.sql("SELECT content FROM reconciler_contents")


def test_source_is_stored_with_lf_and_no_mark(workspace):
    workspace.define(project())
    workspace.write("functions/f.py", codecs.BOM_UTF8 + "def f():\r\n    return 'é'\r\n".encode())
    workspace.apply()
    stored = workspace.sql("SELECT description, code FROM python_functions")
    assert stored == [("f", "def f():\n    return 'é'\n")]


def test_project_code_is_never_run(ws):
    ws.define(tool("f"))
    ws.write("functions/f.py", "open('ran', 'w')\nimport missing\n" + code("f"))
    ws.apply()
    assert not list(ws.root.rglob("ran"))


def test_the_plan_names_what_an_upload_leaves_out(deployed):
    deployed.write(".gitignore", "credentials.json\nlib/\n")
    for name in ("credentials.json", "lib/x.py", "old.zip", ".env", "new.txt"):
        deployed.write(f"functions/quote/{name}", "x")
    note = change_of(deployed.plan(), "function.quote")["note"]
    assert note == "Not uploaded (git-ignored or zip): credentials.json, lib/, old.zip"


@pytest.mark.parametrize("ignored", ["credentials.json", "keys/"])
def test_a_file_brought_back_is_never_shown_and_outlives_the_checkout(deployed, ignored):
    deployed.write(".gitignore", f"{ignored}\n")
    deployed.write(".wowbitsignore", "!credentials.json\n!.env\n")
    deployed.write("functions/quote/.env", "NEVER=1")
    file = deployed.write("functions/quote/keys/credentials.json", "first-secret")
    deployed.apply()
    file.write_text("second-secret")
    shown = [deployed.ok("plan", "--format", form).out for form in ("text", "json", "markdown")]
    deployed.apply()
    shown.append(deployed.ok("history", "3").out)
    assert all("keys/credentials.json" in text and "-secret" not in text for text in shown)
    shutil.rmtree(file.parent)
    assert deployed.actions() == {}
    assert ".env" not in deployed.specs()["function.quote"]["files"]
    deployed.write(".wowbitsignore", "")
    assert fields_of(deployed.plan(), "function.quote")["files.keys/credentials.json"][1] is None


def test_a_tool_can_name_its_source(ws):
    source = {"path": "code", "entrypoint": "pkg.impl.run"}
    ws.define(tool("t", source=source), file="team/tools.yaml")
    ws.write("team/code/pkg/impl.py", code("run"))
    ws.write("team/code/data.yaml", "kind: [not ours")
    ws.apply(".")
    assert ws.sql("SELECT name, code FROM python_functions") == [("t", code("run"))]


@pytest.mark.parametrize(
    ("target", "expected"),
    [
        ("../../../outside.txt", "leads out of the repository"),
        ("../../.env", "leads to .env, which is ignored or never uploaded"),
        ("../../secret.json", "leads to secret.json, which is ignored"),
        ("../../.git/config", "leads to .git/config"),
        ("missing", "leads nowhere"),
        (".", "leads to a folder that holds it"),
    ],
)
def test_a_link_may_not_smuggle_a_file_in(deployed, target, expected):
    deployed.write(".gitignore", "secret.json\n")
    deployed.commit()
    for name in ("../outside.txt", ".env", "secret.json"):
        deployed.write(name, "X=1")
    (deployed.root / "functions/quote/link").symlink_to(target)
    assert f"functions/quote/link:1:1: error: This link {expected}" in deployed.fails("plan")


def test_a_link_within_the_repository_is_followed(deployed):
    deployed.write("common/util.py", "X = 1\n")
    (deployed.root / "functions/quote/common").symlink_to("../../common")
    assert list(fields_of(deployed.plan(), "function.quote")) == ["files.common/util.py"]


def test_a_source_may_not_leave_the_repository(ws):
    ws.write("../outside/main.py", code("run"))
    ws.define(tool("t", source={"path": "../outside", "entrypoint": "main.run"}))
    assert 'The path "../outside" leads out of the repository' in ws.fails("validate")


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("def other(): ...\n", 'does not define its entry point "f" (it defines other)'),
        ("def f(:\n", "does not parse as Python"),
        ("def f(): ...\nreturn 1\n", "'return' outside function"),
        ("if __name__ == '__main__':\n    def f(): ...\n", "does not define its entry point"),
        ("f = " + "(" * 5000, "does not parse"),
    ],
    ids=["entry", "syntax", "compile", "guarded", "deep"],
)
def test_a_broken_function_is_an_error_only_when_it_is_used(ws, source, expected):
    ws.write("functions/f.py", source)
    ws.define(project(), tool("f"))
    assert expected in ws.fails("validate")
    ws.define(project())
    assert expected in ws.ok("apply", "--auto-approve").err
    assert list(ws.specs()) == ["function.f"]


def test_a_broken_function_is_an_error_when_another_project_uses_it(ws):
    ws.define(project(), functions=["f"])
    ws.apply()
    other = ws.beside("other")
    other.define(project("other", external=["function.f"]), tool("f"))
    other.apply()
    ws.write("functions/f.py", "def f(:\n")
    assert "tool.f uses it" in ws.fails("plan")


@pytest.mark.parametrize("content", [b"# ok\n# caf\xe9\n", b"# ok\n\0\n"])
def test_code_that_no_database_could_store_is_an_error_even_unused(ws, content):
    ws.define(project())
    ws.write("functions/f.py", content)
    assert "functions/f.py:2:1: error: This is not UTF-8 text" in ws.fails("validate")


def test_a_file_and_a_folder_of_one_name_conflict(ws):
    ws.define(project(), functions=["f"])
    ws.write("functions/f/main.py", code("f"))
    assert "function.f is also defined at functions/f/main.py" in ws.fails("validate")


def test_a_function_past_the_size_limit_is_refused(deployed):
    with deployed.write("functions/quote/model.bin", "").open("wb") as file:
        file.truncate(functions.MAX_BYTES)
    assert "over the limit of 100 MiB" in deployed.fails("validate")


@pytest.fixture
def with_key(ws):
    ws.define(project(), tool("f"))
    ws.write("functions/f/main.py", code("f"))
    ws.write("functions/f/key.json", "hunter2")
    return ws


@pytest.mark.parametrize("rules", [".gitignore", ".wowbitsignore", ".git/info/exclude"])
def test_ignoring_a_file_that_was_uploaded_does_not_print_it(with_key, rules):
    with_key.git("init")
    with_key.apply()
    with_key.write(rules, "key.json\n")
    shown = [with_key.ok("plan", "--format", form).out for form in ("text", "json", "markdown")]
    with_key.apply()
    for text in (*shown, with_key.ok("history", 2).out):
        assert "key.json" in text
        assert "hunter2" not in text


def test_without_git_the_rules_above_count_from_any_folder(with_key):
    with_key.write("../.gitignore", "build\\\n!\n[z-a]\nkey.json\n")
    for cwd in (with_key.root, with_key.root.parent):
        assert "+ file key.json" not in with_key.ok("plan", with_key.root, cwd=cwd).out


def test_a_function_that_becomes_ignored_is_not_deleted(ws):
    ws.define(project(), agent("desk"))
    ws.write("functions/build/main.py", code("build"))
    ws.apply()
    ws.write(".gitignore", "build/\n")
    assert "supplied function.build at the last apply, but is ignored now" in ws.fails("plan")


def test_the_database_in_use_is_no_part_of_a_function(ws):
    ws.define(tool("f", source={"path": ".", "entrypoint": "main.f"}))
    ws.write("main.py", code("f"))
    ws.apply("--db", "sqlite:///my.db")
    assert ws.actions("--db", "sqlite:///my.db") == {}
