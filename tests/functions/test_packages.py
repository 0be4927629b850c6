"""One revision runs one set of packages, and `test` installs and imports every function."""

import asyncio
import re
import zipfile

import pytest

from reconciler.loading.discovery import Scope
from reconciler.loading.import_checks import Imports
from reconciler.loading.loader import load_project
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
            except Exception as error: return str(error)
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


SETTINGS = """if 1:
    import os, shutil, sys, importlib.util
    from importlib import metadata
    from lib import compat, settings
    try: import ujson as json
    except ImportError: import json
    try: import absent; FAST = True
    except ImportError: FAST = False
    FOUND = importlib.util.find_spec("absent") is not None
    KEY, LOCAL = os.getenv("KEY"), None
    TOKEN = os.getenv("TOKEN", "")
    TRACING = os.getenv("TRACING", "no").lower() in ("1", "yes")
    DEBUG = False
    CLIENT = None
    ROWS = []
    CACHE = {}
    CACHE['a'] = os.environ['QUIET'] = '1'
    def usable(): return FAST
    def has(name):
        try: return bool(metadata.version(name))
        except metadata.PackageNotFoundError: return False
"""
ALWAYS_EXCUSED = [
    *(
        f"if not {found}: return"
        for found in ("FAST", "FOUND", "usable()", "compat.np", "has('a')")
    ),
    "if sys.platform != 'win32': raise OSError",
    "if not DEBUG: return",
    "if not TRACING: return 1",
    "if os.getenv('BACKEND', 'local') == 'local': return 'local'",
    "if not int(os.getenv('FAST', '0')): return",
    "try: import absent\n  except ImportError: return 1",
]
EXCUSED_IN_A_HELPER = [
    *(f"if not {key}: return" for key in ("KEY", "TOKEN", "settings.KEY", "json.loads(KEY)")),
    "if not settings.has_stock(): return",
    "if CACHE: return CACHE",
    "if os.getenv('QUIET'): return",
    "if not os.environ.get('KEY'): return 'not configured'",
    "if not shutil.which('tesseract'): return None",
]
NEVER_EXCUSED = [
    "if not TOKEN: raise KeyError",
    "if DEBUG: return 'stub'",
    "if os.getenv('MOCK'): return 'stub'",
    "global CLIENT\n  if CLIENT is not None: return CLIENT\n  CLIENT = 1",
    "if not ROWS: return",
    "try: import csv\n  except ImportError: return 1",
]
CHECKS = [*ALWAYS_EXCUSED, *EXCUSED_IN_A_HELPER, *NEVER_EXCUSED]


@pytest.fixture
def with_settings(ws):
    ws.define(project(shared=["lib"]))
    ws.write("lib/compat.py", "try: import numpy as np\nexcept ImportError: np = None")
    ws.write("lib/settings.py", "import os\nKEY = os.getenv('KEY')\ndef has_stock(): ...")
    return ws


def test_a_helper_may_return_early_and_do_without_an_import(with_settings, index):
    bodies = {f"g{n}": f"{check}\n  import absent{n}" for n, check in enumerate(CHECKS)}
    checks = dict(zip(bodies, CHECKS, strict=True))
    bodies["indirect"] = "if not KEY: return\n  start()"
    bodies["unshipped"] = "if not KEY: raise KeyError\n  import lib.gone"
    found = late_failures(with_settings, bodies, f"{SETTINGS}def start(): import sentry_sdk")
    assert [checks.get(name, name) for name in found] == [*NEVER_EXCUSED, "unshipped"]


def test_an_entry_point_is_expected_to_get_past_its_check_for_a_key(with_settings):
    ws = with_settings
    for n, check in enumerate(CHECKS):
        ws.write(f"functions/g{n}.py", f"{SETTINGS}def g{n}():\n  {check}\n  import yaml")
    loaded = load_project(Scope(ws.root))
    imports = Imports(loaded.tree, ws.root / "functions", loaded.shared, loaded.contents)
    late = {a.name: imports.late(source) for a, source in loaded.function_folders.items()}
    tried = [check for n, check in enumerate(CHECKS) if late[f"g{n}"]]
    assert tried == [ALWAYS_EXCUSED[-1], *EXCUSED_IN_A_HELPER, *NEVER_EXCUSED]


def test_a_broad_handler_excuses_an_import_if_it_does_without_it(ws, index):
    ws.define(project())
    handler = "\n  except Exception"
    bodies = {
        "same_name": f"try: import ujson as json{handler}: import json",
        "stand_in": f"try: import a; a.start(){handler}: a = None",
        "other_way": f"try: import b; return b.dumps(1){handler}: import json",
        "optional": f"try: import c{handler}: pass",
        "carries_on": f"try: import e; e.send(){handler}: pass",
        "estimates": f"try: import g; n = g.count(){handler}: n = 1\n  return n",
        "asks_first": f"ok = 1\n  try: import h{handler}: ok = 0\n  return ok and h.get()",
        "gives_up": f"try: import d{handler} as error: return str(error)",
        "reports": f"try: import i; return i.get(){handler}: import traceback",
        "keeps_error": f"try: import j; r = j.get(){handler} as error: r = str(error)\n  return r",
        "needs_it": f"try: import k{handler} as error: print(error)\n  return k.get()",
        "as_json": f"try: import n; return n.get(){handler}: import json; return json.dumps(0)",
        "raises": "try: import o\n  except ImportError: raise RuntimeError",
        "needs_result": "try: import m; r = m.get()\n  except ImportError: pass\n  return r",
    }
    failing = ["gives_up", "reports", "keeps_error", "needs_it", "as_json", "needs_result"]
    assert list(late_failures(ws, bodies)) == failing
    ws.write("functions/f/main.py", f"def f():\n  {bodies['raises']}")
    assert "imports o, which is neither" in ws.run("test").out


def test_code_that_a_requirement_might_have_supplied_gets_its_advice_from_test(ws, index):
    ws.define(project(shared=["lib"]), file="project/agents.yaml")
    files = {
        "../common/money.py": "",
        "lib/dates.py": "def today(): ...",
        "lib/early.py": "from dates import today",
        "lib/late.py": "def load():\n  from dates import today\n  from common import money",
        "functions/a.py": "from lib import early\ndef a(): ...",
        "functions/b.py": "from lib import late\ndef b(): late.load()",
        "functions/requirements.txt": "tinytax",
    }
    for path, content in files.items():
        ws.write(f"project/{path}", content)
    ws.commit()
    ws.ok("validate")
    _, early, _, late, above, *_ = ws.run("test").out.splitlines()
    assert "`from lib import dates`" in early and "`from lib import dates`" in late
    assert "../common, which is not shipped with the function. List it under `shared`" in above


def test_what_python_plainly_has_is_not_tried(ws, index, monkeypatch):
    monkeypatch.setattr(FunctionRunner, "try_imports", None)
    ws.define(project())
    plain = "import os.path, wave, xml.dom.minidom; from datetime import date; from cmd import Cmd"
    assert late_failures(ws, {"plain": plain, "windows": "import msvcrt"}) == {}


def test_the_whole_of_an_import_inside_a_def_is_tried(ws, index):
    ws.define(project())
    ws.write("functions/f/requirements.txt", "tinytax")
    ws.write("functions/f/formats/yaml.py", "")
    ws.write("functions/f/rates.py", "open('rates.csv')")
    ws.write("functions/f/keyed.py", "import os\nos.environ['SET_BY_THE_CALL']")
    ws.write("functions/f/hen.py", "from egg import EGG\nHEN = 1")
    ws.write("functions/f/egg.py", "from hen import HEN\nEGG = 1")
    ws.write("functions/f/db.py", "BASE = 1\nfrom models import ORDER")
    ws.write("functions/f/models.py", "from db import BASE\nORDER = 1")
    bodies = {
        "second_end": "import models",
        "first_end": "import db",
        "fine": "from tinytax import VERSION",
        "submodule": "from tinytax.cloud import storage",
        "name": "from tinytax import money",
        "own_name": "import yaml",
        "standard": "from json import gone",
        "data": "from . import rates",
        "keyed": "import keyed",
        "circle": "import hen",
        "once": "global C\n  if C is None:\n    import absent\n    C = 1",
    }
    found = late_failures(ws, bodies, "C = None")
    assert list(found) == ["submodule", "name", "own_name", "standard", "data", "circle", "once"]
    assert found["submodule"].startswith("imports tinytax.cloud, which is neither shipped")
    assert "cannot import name 'money'" in found["name"]
    extends = "sys.path.append('formats'); import yaml"
    assert late_failures(ws, {"vendored": extends}, "import sys") == {}


def test_a_case_shows_that_a_call_sets_up_what_its_module_needs(ws, index):
    ws.define(project())
    ws.write("functions/f/sheets.py", "open('login.json')")
    ws.write("functions/f/main.py", "def f():\n  open('login.json', 'w')\n  import sheets")
    assert "give the function a test case" in ws.run("test").out
    ws.write("functions/f/test_definition.yaml", "tests: {first: {parameters: {}}}")
    ws.ok("test")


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
