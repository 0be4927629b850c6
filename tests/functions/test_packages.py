"""One revision runs one set of packages, and `test` installs and imports every function."""

import asyncio
import re
import zipfile

import pytest

from reconciler.runtime.functions import FunctionRunner, function_tool
from reconciler.store.database import Database
from reconciler.store.location import locate
from reconciler.store.releases import live_release
from tests.support.documents import project, tool
from tests.support.postgres import scratch_role

VERSION = "import tinytax\ndef rate(): return tinytax.VERSION"


def publish(index, version):
    """Put a wheel of the package `tinytax` into a folder that serves as the index."""
    index.mkdir(exist_ok=True)
    info = f"tinytax-{version}.dist-info"
    with zipfile.ZipFile(index / f"tinytax-{version}-py3-none-any.whl", "w") as wheel:
        wheel.writestr("tinytax.py", f"VERSION = {version}")
        wheel.writestr(
            f"{info}/METADATA", f"Metadata-Version: 2.1\nName: tinytax\nVersion: {version}"
        )
        wheel.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n")
        wheel.writestr(f"{info}/RECORD", "")


@pytest.fixture
def index(tmp_path, monkeypatch):
    publish(tmp_path / "index", 1)
    monkeypatch.setenv("UV_FIND_LINKS", str(tmp_path / "index"))
    monkeypatch.setenv("UV_OFFLINE", "1")
    monkeypatch.setenv("UV_NO_CACHE", "1")
    monkeypatch.setenv("WOWBITS_CACHE_DIR", str(tmp_path / "server"))
    return tmp_path / "index"


def deploy(workspace, requirements="tinytax\n", code=VERSION):
    workspace.define(project(), tool("rate"))
    workspace.write("functions/rate/main.py", code)
    workspace.write("functions/rate/requirements.txt", requirements)
    workspace.commit()
    workspace.apply()


def test_the_first_resolution_holds_on_every_server_and_after_a_rollback(
    workspace, index, monkeypatch
):
    def on(server):
        monkeypatch.setenv("WOWBITS_CACHE_DIR", str(index.parent / server))
        return workspace.ok("call", "rate").json

    workspace.write("functions/rate/base.txt", "tinytax")
    deploy(workspace, "-r base.txt")
    assert on("first") == 1
    publish(index, 2)
    deploy(workspace, "-r base.txt  # a comment", VERSION + "  # and other code")
    assert on("second") == 1
    deploy(workspace, "tinytax>=1")
    assert on("second") == 2
    workspace.ok("rollback", "--auto-approve")
    assert on("third") == 1
    pins = workspace.sql("SELECT pins FROM reconciler_resolutions ORDER BY pins")
    assert [each for (each,) in pins] == ["tinytax==1\n", "tinytax==2\n"]


@pytest.mark.anyio
async def test_two_servers_that_resolve_at_once_agree(postgres_workspace, index, monkeypatch):
    deploy(postgres_workspace)
    publish(index, 2)
    runners = []
    for resolution in ("lowest", "highest"):
        monkeypatch.setenv("UV_RESOLUTION", resolution)
        monkeypatch.setenv("WOWBITS_CACHE_DIR", str(index.parent / resolution))
        runners.append(FunctionRunner())
    with Database(locate(postgres_workspace.url, None)) as database:
        rate = function_tool(live_release(database), "rate")
        async with runners[0] as one, runners[1] as other:
            versions = await asyncio.gather(one.call(rate, {}), other.call(rate, {}))
    assert versions in ([1, 1], [2, 2])


@pytest.mark.parametrize("change", ["REVOKE ALL", "REVOKE INSERT", "DROP"])
def test_a_function_runs_where_the_resolution_cannot_be_kept(postgres_workspace, index, change):
    workspace = postgres_workspace
    deploy(workspace)
    with scratch_role(workspace.url, "BYPASSRLS") as (role, url):
        workspace.sql(f"GRANT SELECT, INSERT ON ALL TABLES IN SCHEMA public TO {role}")
        revoke = f"{change} ON reconciler_resolutions FROM {role}"
        workspace.sql("DROP TABLE reconciler_resolutions" if change == "DROP" else revoke)
        result = workspace.ok("call", "rate", "--db", url)
    assert result.json == 1
    assert result.err.count("SELECT and INSERT") == 1


def test_test_is_red_for_what_would_fail_at_the_first_call(postgres_workspace, index):
    ws = postgres_workspace
    ws.define(project())
    ws.write("functions/fine.py", "def fine(): raise SystemExit('never called')")
    ws.write("functions/renamed/main.py", "from tinytax import money\ndef renamed(): pass")
    ws.write("functions/renamed/requirements.txt", "tinytax")
    ws.write("functions/conflict/main.py", "def conflict(): pass")
    ws.write("functions/conflict/requirements.txt", "tinytax==1\ntinytax>1")
    ws.commit()
    ws.apply()
    result = ws.run("test")
    conflict, why, renamed, cause, *totals = result.out.splitlines()
    assert result.code == 1
    assert conflict == "FAIL function.conflict (import)" and "cannot be installed" in why
    assert renamed == "FAIL function.renamed (import)" and "cannot import name 'money'" in cause
    assert totals == ["Imported 1 function without cases.", "0 passed, 2 failed."]


def test_a_renamed_helper_is_stopped_before_it_is_deployed(postgres_workspace, index):
    ws = postgres_workspace
    ws.write("functions/rate/helpers.py", "def money(): return 1")
    deploy(ws, code="import helpers\ndef rate(): return helpers.money()")
    ws.commit()
    ws.ok("test")
    ws.write("functions/rate/helpers.py", "def euros(): return 1")
    ws.commit()
    before = ws.dump()
    for command in (["validate"], ["test"], ["apply", "--auto-approve"]):
        result = ws.run(*command)
        assert result.code == 1 and 'helpers.py has no "money"' in result.out + result.err
    assert ws.dump() == before
    assert ws.ok("call", "rate").json == 1


def test_requirements_and_constraints_from_outside_the_folder_are_installed(
    postgres_workspace, index
):
    ws = postgres_workspace
    publish(index, 2)
    ws.write("base.txt", "tinytax\n-c pins.txt")
    for version in (1, 2):
        ws.write("pins.txt", f"tinytax=={version}")
        ws.commit()
        deploy(ws, "-r ../../base.txt")
        assert ws.ok("call", "rate").json == version


@pytest.mark.parametrize("cases", ["", "tests: {early: {parameters: {full: false}}}"])
def test_test_looks_for_what_is_imported_inside_a_function_that_is_called(ws, index, cases):
    ws.define(project(shared=["lib"]))
    ws.write("lib/files.py", "def sheet():\n  import tinysheet\ndef pdf():\n  import unused")
    ws.write("lib/rows.py", "class R:\n  def get(self):\n    import pandas")
    source = """
        from lib import files, rows
        def f(full: bool):
            if not full: return
            import tinytax, deleted_helper
            try: import optional
            except ImportError: pass
            files.sheet()
            try: import hidden; hidden.send()
            except Exception: pass
            if find_spec("numpy") is None: return {}.get("a")
            import numpy
    """
    ws.write("functions/f/main.py", source)
    ws.write("functions/f/requirements.txt", "tinytax")
    ws.write("functions/f/test_definition.yaml", cases)
    result = ws.run("test")
    assert result.code == 1
    assert re.findall(r"(\S+), line (\d), imports (\w+)", result.out) == [
        ("functions/f/main.py", "5", "deleted_helper"),
        ("functions/f/main.py", "9", "hidden"),
        ("lib/files.py", "2", "tinysheet"),
    ]


def late_failures(ws, bodies, head=""):
    """Which of the `def`s, all called by one function, `test` finds a failing import in."""
    defs = "".join(f"def {name}():\n  {body}\n" for name, body in bodies.items())
    source = f"{head}\n{defs}def f(): {', '.join(f'{name}()' for name in bodies)}"
    ws.write("functions/f/main.py", source)
    result = ws.run("test")
    found = {}
    for line, text in re.findall(r"main.py, line (\d+)[,:] (.*)", result.out):
        above = "\n".join(source.splitlines()[: int(line)])
        found[re.findall(r"(?m)^def (\w+)", above)[-1]] = text
    assert result.code == bool(found), result.out + result.err
    return found


def test_only_an_early_return_that_asks_what_is_installed_excuses_an_import(ws, index):
    ws.define(project(shared=["lib"]))
    ws.write("lib/compat.py", "try: import numpy as np\nexcept ImportError: np = None")
    ws.write("lib/settings.py", "import os\nKEY = os.getenv('KEY')")
    head = """if 1:
        import os, sys, importlib.util
        from lib import compat, settings
        try: import ujson as json
        except ImportError: import json
        try: import absent; FAST = True
        except ImportError: FAST = False
        FOUND = importlib.util.find_spec("absent") is not None
        KEY, LOCAL = os.getenv("KEY"), None
        DEBUG = False
        def usable(): return FAST
    """
    checks = ["os.environ.get('KEY')", "KEY", "settings.KEY", "json.loads(KEY)"]
    searches = ["FAST", "FOUND", "DEBUG", "usable()", "compat.np", "sys.platform == 'win32'"]
    bodies = {
        f"g{number}": f"if not {condition}: return\n  import absent{number}"
        for number, condition in enumerate(checks + searches)
    }
    bodies["unshipped"] = "if not KEY: return\n  import lib.gone"
    assert list(late_failures(ws, bodies, head)) == ["g0", "g1", "g2", "g3", "unshipped"]


def test_a_broad_handler_excuses_an_import_if_it_does_without_it(ws, index):
    ws.define(project())
    handler = "\n  except Exception"
    bodies = {
        "same_name": f"try: import ujson as json{handler}: import json",
        "stand_in": f"try: import a; a.start(){handler}: a = None",
        "other_way": f"try: import b; return b.dumps(1){handler}: import json",
        "optional": f"try: import c{handler}: pass",
        "gives_up": f"try: import d{handler} as error: return str(error)",
        "reports": f"try: import e; e.send(){handler}: import traceback; traceback.print_exc()",
    }
    assert list(late_failures(ws, bodies)) == ["gives_up", "reports"]


def test_the_whole_of_an_import_inside_a_def_is_tried(ws, index):
    ws.define(project())
    ws.write("functions/f/requirements.txt", "tinytax")
    ws.write("functions/f/formats/yaml.py", "")
    bodies = {
        "fine": "from tinytax import VERSION",
        "submodule": "from tinytax.cloud import storage",
        "name": "from tinytax import money",
        "own_name": "import yaml",
    }
    found = late_failures(ws, bodies)
    assert list(found) == ["submodule", "name", "own_name"]
    assert found["submodule"].startswith("imports tinytax.cloud, which is neither shipped")
    assert "cannot import name 'money'" in found["name"]
    extends = "sys.path.append('formats'); import yaml"
    assert late_failures(ws, {"vendored": extends}, "import sys") == {}


def test_a_case_does_not_see_the_imports_that_were_tried(ws, index):
    ws.write("functions/rate/test_definition.yaml", "tests: {first: {expected_output: false}}")
    late = "def rate():\n  seen = 'tinytax' in sys.modules\n  import tinytax\n  return seen"
    deploy(ws, code=f"import sys\n{late}")
    ws.ok("test")


def test_test_runs_the_recorded_versions_and_records_none(postgres_workspace, index, monkeypatch):
    workspace = postgres_workspace
    workspace.write("functions/rate/test_definition.yaml", "tests: {old: {expected_output: 1}}")
    deploy(workspace)
    before = workspace.dump()
    workspace.ok("test")
    assert workspace.dump() == before
    workspace.ok("call", "rate")
    publish(index, 2)
    monkeypatch.setenv("WOWBITS_CACHE_DIR", str(index.parent / "ci"))
    workspace.ok("test")
    unreadable = workspace.run("test", "--db", f"{workspace.url}_absent")
    assert "got:      2" in unreadable.out and "other package versions" in unreadable.err


def test_a_file_that_a_function_makes_lasts_from_one_call_to_the_next(postgres_workspace, index):
    appends = "def rate():\n  print(1, file=open('log', 'a'), flush=True)\n  return [*open('log')]"
    deploy(postgres_workspace, code=appends)
    assert [len(postgres_workspace.ok("call", "rate").json) for _ in range(2)] == [1, 2]
