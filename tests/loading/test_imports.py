"""What runs from its folder runs when deployed, or `validate` names the cause."""

import pytest

from reconciler.loading.discovery import Scope
from reconciler.loading.loader import load_project
from reconciler.model.address import Address
from reconciler.model.errors import Invalid
from tests.support.documents import code, project, tool

FILES = {
    "functions/f/helpers.py": "import os.path\nRATE = 2\ndef euros(): ...\n",
    "functions/f/parts/__init__.py": "from .tax import tax\n",
    "functions/f/parts/tax.py": "def tax(): ...\ntax.rate = 1\n",
    "functions/f/starred.py": "from math import *\n",
    "functions/f/lazy.py": "def __getattr__(name): ...\n",
    "functions/f/made.py": "globals()['x'] = 1\n",
    "functions/f/late.py": "def load():\n    global TABLE\n    TABLE = {}\n",
    "functions/f/stale.py": "from helpers import money\n",
    "functions/f/secret.py": "KEY = 1\n",
    "functions/common/text.py": "def clean(): ...\n",
    "functions/_helpers.py": "",
    "functions/stripe.py": "import stripe\n" + code("stripe"),
    "functions/requirements.txt": "Stripe==9  # the library\n",
    "unshared/__init__.py": "",
    "mcp/server.py": "",
    "functions/f/matched.py": "match 1:\n  case [*A]: ...\n  case {**B}: ...\n  case C: ...",
    "functions/serpapi.py": code("serpapi"),
    "functions/f/vendor/late.py": "OTHER = 1\n",
    "functions/f/listed/__init__.py": "__all__ = ['web']\n",
    "functions/f/listed/web.py": "def fetch(): ...\n",
    "functions/f/listed/other.py": "",
    "lib/rows.py": "class R:\n  def get(self):\n    import unshared\n",
    "lib/api.py": "from .rows import R as Rows\n",
    "lib/http.py": "def get(): ...\ndef fields(o): return o.__dict__, vars(o)\n",
    "lib/dates.py": "def today(): ...\ndef load():\n  import unshared\n",
    "lib/stale.py": "from .http import post\n",
    "lib/seed.py": "from .rows import R\nR().get()\n",
    ".gitignore": "secret.py\n",
}


def errors(ws):
    try:
        load_project(Scope(ws.root)).desired()
    except Invalid as invalid:
        return [
            (d.code, f"{d.place.file.relative_to(ws.root)}:{d.place.line}", d.message)
            for d in invalid.diagnostics
            if d.severity == "error"
        ]
    return []


@pytest.fixture
def importing(ws):
    ws.define(project(shared=["lib"]), tool("f"))
    for path, content in FILES.items():
        ws.write(path, content)

    def errors_of(source):
        ws.write("functions/f/main.py", f"{source}\n{code('f')}")
        return errors(ws)

    return errors_of


@pytest.mark.parametrize(
    ("source", "place", "cause"),
    [
        ("from helpers import euro", "functions/f/main.py:1", 'Did you mean "euros"'),
        ("from .helpers import (\n  RATE,\n  money)", "functions/f/main.py:3", 'no "money"'),
        ("from helpers import RATE, \\\n  money", "functions/f/main.py:2", 'no "money"'),
        ("import helpers as h\ndef g(): h.money()", "functions/f/main.py:2", 'no "money"'),
        ("def g():\n  from parts.tax import vat", "functions/f/main.py:2", 'no "vat"'),
        ("import stale", "functions/f/stale.py:1", 'no "money"'),
        ("from lib import http\nhttp.post()", "functions/f/main.py:2", 'lib/http.py has no "post"'),
        ("import lib.http\nlib.http.post()", "functions/f/main.py:2", 'lib/http.py has no "post"'),
        ("import lib.gone", "functions/f/main.py:1", "No lib/gone.py"),
        ("from lib import stale", "lib/stale.py:1", 'no "post"'),
        ("from common.text import clean", "functions/f/main.py:1", "`shared`"),
        ("from functions.common import text", "functions/f/main.py:1", "`shared`"),
        ("import os, _helpers", "functions/f/main.py:1", "`shared`"),
        ("from unshared import x", "functions/f/main.py:1", "`shared`"),
        ("from ..common import text", "functions/f/main.py:1", "`shared`"),
        ("import secret", "functions/f/main.py:1", "is ignored"),
        ("def g():\n  import unshared\ng()", "functions/f/main.py:2", "`shared`"),
        ("from lib.dates import load as g\ng()", "lib/dates.py:3", "`shared`"),
        ("import lib\nlib.dates.today()", "functions/f/main.py:2", "`import lib.dates`"),
        ("class A:\n  def g(a):\n    import secret\nA().g()", "functions/f/main.py:3", "ignored"),
        ("from lib import rows\nrows.R().get()", "lib/rows.py:3", "`shared`"),
        ("from lib.rows import R\nclass S(R): ...\nS().get()", "lib/rows.py:3", "`shared`"),
        ("from lib.api import Rows\nRows().get()", "lib/rows.py:3", "`shared`"),
        ("import listed\nlisted.web", "functions/f/main.py:2", "`import listed.web`"),
        ("from listed import *\nimport listed\nlisted.other", "functions/f/main.py:3", "Nothing"),
        (
            "def g(x):\n  y = x.y\n  if y: return\n  import secret\ng(1)",
            "functions/f/main.py:4",
            "ignored",
        ),
        ("if x: raise E\nimport secret", "functions/f/main.py:2", "ignored"),
        (
            "def g():\n  try:\n    import secret\n  except Exception: ...\n  secret.use()\ng()",
            "functions/f/main.py:3",
            "ignored",
        ),
        (
            "def g():\n  try: from helpers import money; money()\n  except Exception: ...",
            "functions/f/main.py:2",
            'no "money"',
        ),
        ("import helpers\ngetattr(helpers, x)(helpers.a)", "functions/f/main.py:2", 'no "a"'),
        (
            "def g(k):\n  try: from helpers import P; return P[k]\n  except Exception: return 1",
            "functions/f/main.py:2",
            'no "P"',
        ),
        (
            "def g(x):\n  if not has_access(x): return\n  import secret\ng(1)",
            "functions/f/main.py:3",
            "ignored",
        ),
        (
            "from lib import dates\ndef g():\n  try: import csv\n  except ImportError: return\n"
            "  dates.load()\ng()",
            "lib/dates.py:3",
            "`shared`",
        ),
        ("from lib.dates import *\nrun = load\nrun()", "lib/dates.py:3", "`shared`"),
        ("try: import unshared\nexcept OSError: ...", "functions/f/main.py:1", "`shared`"),
        ("def g(): from helpers import money", "functions/f/main.py:1", 'no "money"'),
        ("x = 1; from helpers import money", "functions/f/main.py:1", 'no "money"'),
        ("from helpers \\\n  import money", "functions/f/main.py:2", 'no "money"'),
        ("import \\\n  unshared", "functions/f/main.py:2", "`shared`"),
        ("from.helpers import(RATE,  # (%)\n  money)", "functions/f/main.py:2", 'no "money"'),
        ("# import (\nfrom helpers import größe", "functions/f/main.py:2", 'no "größe"'),
        ("import helpers\n(helpers\n  .money())", "functions/f/main.py:2", 'no "money"'),
        ("from ..lib import http", "functions/f/main.py:1", "`import lib`"),
        ("if x:\n  from lib.http import post", "functions/f/main.py:2", 'no "post"'),
        ("try:\n  import unshared\nexcept OSError: ...", "functions/f/main.py:2", "`shared`"),
    ],
)
def test_an_import_that_is_sure_to_fail_is_an_error(importing, source, place, cause):
    ((refusal, found, message),) = importing(source)
    assert (refusal, found) == ("bad-import", place)
    assert cause in message


@pytest.mark.parametrize(
    "body",
    [
        *(f"try: http.post()\n  except{caught}: ..." for caught in (" OSError", " Exception", "")),
        *("if x: http.post()", "http.post() or {}", "x and http.post()", "1 if http.post else 2"),
        "with suppress(OSError): http.post()",
        *(f"if {test}: http.post()" for test in ("dir", "getattr(x, 'a', 0)", "x.__name__")),
        *(f"if {test}: http.post()" for test in ("hasattr(x, 'post')", "find_spec('numpy')")),
        "if x > http.LIMIT: ...",
    ],
)
def test_a_renamed_helper_is_found_under_a_guard_that_is_meant_for_something_else(importing, body):
    ((refusal, place, _),) = importing(f"from lib import http\ndef g(x):\n  {body}")
    assert (refusal, place) == ("bad-import", "functions/f/main.py:3")


@pytest.mark.parametrize("condition", ["not x", "OFFLINE"])
@pytest.mark.parametrize("use", ["http.post()", "from lib.http import post"])
def test_a_renamed_helper_is_found_after_an_early_return(importing, condition, use):
    source = f"from lib import http\ndef g(x):\n  if {condition}: return\n  {use}"
    assert [error[:2] for error in importing(source)] == [("bad-import", "functions/f/main.py:4")]


@pytest.mark.parametrize(
    "source",
    [
        "from helpers import euros, RATE, os\nfrom . import helpers\nhelpers.__file__",
        "from parts import tax\ntax.rate\nfrom lib.http import get\nfrom lib.http import *",
        "from starred import pi\nfrom lazy import x\nfrom made import x\nfrom late import TABLE",
        "try:\n  import stale, common.text\nexcept ImportError:\n  pass",
        "if TYPE_CHECKING:\n  from helpers import Money",
        "with contextlib.suppress(ImportError):\n  from helpers import money",
        'TEXT = """\nfrom helpers import money\n"""',
        "import helpers\ndef g(helpers): helpers.money",
        "import helpers\nhelpers.cache = {}\nhelpers.cache.clear()",
        "import helpers\nhasattr(helpers, 'money') and helpers.money()",
        "import stripe, requests, json\nfrom mcp import ClientSession",
        "import helpers\ntry: helpers.money\nexcept (OSError, AttributeError): ...",
        "import helpers\ndef g():\n  if not hasattr(helpers, 'money'): return\n  helpers.money()",
        "def g():\n  from .local import X\ntry: g()\nexcept ImportError: ...",
        "def g():\n  import unshared, stale\nif __name__ == '__main__': g()",
        "if DEBUG:\n  import secret, stale\n  from parts import local",
        "from lib.dates import today\ntoday()",
        "import lib\nif x: import lib.dates\nlib.dates.today()",
        "import serpapi",
        "from lib import http\ntry: N = http.TIMEOUT\nexcept Exception: N = 5",
        "try: import secret\nexcept Exception: ...",
        "from listed import *\nimport listed\nlisted.web.fetch()",
        "def g():\n  if not HAS_LOCAL: raise E\n  from .local import X\ng()",
        "from lib import dates\ndef g():\n  if not find_spec('x'): return\n  dates.load()\ng()",
        "import helpers\ndef g():\n  if not getattr(helpers, 'a', 0): return\n  helpers.a()",
        "from lib import rows\n{}.get('a')",
        "from matched import A, B, C",
        "import helpers as h\nif hasattr(h, 'V2'):\n  from helpers import money\n  h.cents()",
        "import helpers\ndef g():\n  if 'money' not in dir(helpers): return\n  helpers.money()",
        "import sys\nfrom lib import dates\nif hasattr(sys, 'frozen'): dates.load()",
        "def g():\n  if not os.getenv('LOCAL'): return\n  import secret\ng()",
        "def g():\n  try: import secret\n  except Exception: ...\ng()",
        "import helpers\ndef has(n): return hasattr(helpers, n)\nif has('a'): helpers.a",
        "import helpers\nif has(helpers, 'a'):\n  from helpers import a",
        "import helpers\ndef g(n):\n  if not hasattr(helpers, n): return\n  helpers.a",
        "import listed\nif 'a' in listed.__all__: listed.a",
        "from lib import http\nwith mock.patch.object(http, 'A', 1, create=True): http.A",
        "def g():\n  try: import secret; secret.use()\n  except Exception: ...\ng()",
        "def g():\n  try: import secret\n  except ImportError: return\n  import secret\ng()",
        "import sys\nsys.path.insert(0, VENDOR)\nfrom late import OTHER",
        "import json\nfrom lib import dates\njson.load(dates.today())",
        "from lib.dates import load\nold = load\ndef g(load): return load\ng(1)",
        "from lib import dates\nif DEBUG: dates.load()",
        "from lib import dates\ntry: dates.load()\nexcept Exception: ...",
        "from lib import dates\ntry: ...\nexcept OSError: dates.load()",
        "import helpers\nhelpers.a if is_new(helpers) else 0",
        "def g():\n  try: import secret\n  except ImportError: ...\n  [secret for _ in ()]\ng()",
        "def g():\n  try: import secret\n  except ImportError: raise E\ng()",
        "class A:\n  def g(self):\n    if not self.on: return\n    import secret\nA().g()",
    ],
)
def test_there_is_no_false_alarm(importing, source):
    assert importing(source) == []


@pytest.mark.parametrize(
    ("path", "unrelated"),
    [
        ("lib/other.py", "class C:\n  def __init__(self): self.post = 1"),
        ("lib/other.py", "def fill(o, k, v):\n  setattr(o, k, v)\n  o.__dict__.update(v)"),
        ("lib/other.py", "from lib import dates\ndates.post = 1  # http.post = 1"),
        ("lib/other.py", "def fill(http): http.post = 1"),
        ("lib/http.py", "def get(x): return '{x}'.format(**locals()), vars(), x.exec(1)"),
        ("lib/http.py", "import sys\ndef get(x): return globals()[x], x in sys.modules"),
    ],
)
def test_unrelated_code_does_not_hide_a_renamed_helper(importing, ws, path, unrelated):
    ws.write(path, unrelated)
    source = "from lib import http\ndef g(): http.post()\ndef other(http): hasattr(0, 'post')"
    assert [error[:2] for error in importing(source)] == [("bad-import", "functions/f/main.py:2")]


@pytest.mark.parametrize(
    ("path", "giving"),
    [
        ("lib/other.py", "import lib.http\nlib.http.post, x = 1, 2"),
        ("lib/other.py", "from . import http as h\nsetattr(h, NAME, 1)"),
        ("lib/other.py", "from . import http\nvars(http).update(NAMES)"),
        ("lib/other.py", "from . import http\ndef fill(o): o.post = 1\nfill(http)"),
        ("lib/other.py", "import sys\nsys.modules['lib.http'].post = 1"),
        ("lib/other.py", "module = import_module(NAME)\nsetattr(module, KEY, 1)"),
        ("lib/other.py", "def export(k, v): sys._getframe(1).f_globals[k] = v"),
        ("lib/other.py", "def export(k):\n  names = sys._getframe(1).f_globals\n  names[k] = 1"),
        ("lib/other.py", "import sys\nsys.modules['lib.http'] = Lazy()"),
        ("lib/http.py", "me = inspect.getmodule(inspect.currentframe())\nsetattr(me, KEY, 1)"),
        ("lib/http.py", "import sys as _sys\n_sys.modules[__name__] = Lazy()"),
        ("lib/http.py", "from sys import modules as m\nm[__name__] = Lazy()"),
        ("lib/http.py", "locals().update(NAMES)"),
        ("lib/http.py", "def load(): exec(TEXT, globals())"),
        ("lib/http.py", "import sys\nsys.modules[__name__] = Lazy()"),
    ],
)
def test_a_name_that_code_may_give_to_a_module_is_not_missed(importing, ws, path, giving):
    ws.write(path, giving)
    assert importing("from lib import http\nhttp.post()") == []


def test_only_an_entry_point_needs_what_it_raises_without(ws):
    ws.define(project(), tool("f"))
    ws.write("unshared.py", "")
    source = "def f():\n  try: import unshared\n  except ImportError: raise RuntimeError"
    ws.write("functions/f/main.py", source)
    assert [error[:2] for error in errors(ws)] == [("bad-import", "functions/f/main.py:2")]
    for optional in (
        "class A:\n def process(self):\n  try: import unshared\n  except ImportError: raise E\n"
        "def f():\n try: A().process()\n except E: ...",
        "def g(): import unshared\ndef f(q):\n if q:\n  try: g()\n  except ImportError: raise E",
    ):
        ws.write("functions/f/main.py", optional)
        assert errors(ws) == []


def test_handing_a_module_to_a_call_excuses_only_what_follows_a_condition(importing, ws):
    ws.write("lib/http.py", "")
    source = "import helpers\nhelpers.a\nif not is_new(helpers): raise E\nhelpers.b"
    assert [error[:2] for error in importing(source)] == [("bad-import", "functions/f/main.py:2")]


def test_what_one_function_gives_to_a_shared_module_does_not_excuse_another(ws):
    ws.define(project(shared=["lib"]), tool("a"), tool("b"))
    ws.write("lib/http.py", "")
    ws.write("lib/orders.py", "from . import http\ndef find(): http.post()")
    ws.write("functions/a.py", "from lib import orders, http\nhttp.post = print\n" + code("a"))
    ws.write("functions/b.py", "from lib import orders\n" + code("b"))
    assert [error[:2] for error in errors(ws)] == [("bad-import", "lib/orders.py:2")]


@pytest.mark.parametrize("requirement", ["prometheus-helpers", "helpers"])
def test_a_requirement_does_not_hide_a_module_of_the_function(importing, ws, requirement):
    ws.write("functions/f/requirements.txt", requirement)
    assert [error[0] for error in importing("import helpers\nhelpers.money()")] == ["bad-import"]


@pytest.mark.parametrize(
    ("orders", "requirements", "advice"),
    [
        ("import dates", "", "`from lib import dates`"),
        ("from dates import today", "six", None),
        ("import http\ndef find(): http.get()", "", "`from lib import http`"),
        ("from http import get", "", "`from lib import http`"),
        ("import http.client\nhttp.HTTPStatus, http.client", "", None),
        ("import json\njson.dumps", "", None),
        ("from dates import today", "dates", None),
        ("from dates import parse", "six", None),
        ("from botocore import Config", "boto3", None),
    ],
)
def test_shared_code_is_told_how_to_import_a_sibling(importing, ws, orders, requirements, advice):
    ws.write("lib/orders.py", orders)
    ws.write("lib/json.py", "def dumps(): ...")
    ws.write("lib/botocore.py", "from botocore.config import Config")
    ws.write("functions/f/requirements.txt", requirements)
    found = importing("from lib import orders\norders.__name__, find()")
    assert [advice in message for *_, message in found] == ([True] if advice else [])


def test_code_elsewhere_in_the_repository_has_to_be_shared(postgres_workspace):
    ws = postgres_workspace
    ws.define(project(), tool("f"), file="project/agents.yaml")
    ws.write("project/functions/f.py", "from lib import money\n" + code("f"))
    ws.write("lib/rates.py", "")
    ws.commit()
    ws.apply()
    ws.write("lib/money.py", "")
    ws.commit()
    assert "../lib, which is not shipped with the function. List it under `shared`" in ws.fails(
        "apply", "--auto-approve"
    )
    requirements = ws.write("project/functions/requirements.txt", "six")
    ws.ok("validate")  # a requirement may bring a `lib` with it
    requirements.unlink()
    ws.define(project(shared=["../lib"]), tool("f"), file="project/agents.yaml")
    assert ws.actions() == {"function.f": "update"}


def test_a_shared_folder_whose_code_is_all_ignored_is_not_taken_for_a_package(ws):
    ws.define(project(shared=["common"]), tool("f"))
    ws.write(".gitignore", "common/*\n")
    ws.write("common/rates.csv", "")
    ws.write("functions/f.py", "from common import h\n" + code("f"))
    ws.commit()
    ws.apply()
    ws.write("common/h.py", "")
    assert "This imports common, which is ignored" in ws.fails("plan")


def test_a_function_with_nothing_suspicious_is_not_parsed_for_its_imports(importing, monkeypatch):
    monkeypatch.setattr("reconciler.loading.import_checks.certain_uses", None)
    source = '"""Note:\nimport the rates first.\n"""\nfrom lib import http as h\nh.get(); path.join'
    assert importing(source) == []


def test_a_verdict_that_an_apply_recorded_lapses_when_other_files_change(ws):
    ws.define(project(shared=["lib"]), tool("f"))
    ws.write("lib/http.py", "def get(): ...\n")
    ws.write("functions/f.py", "import common\nfrom lib.http import get\n" + code("f"))
    ws.apply()
    added = ws.write("functions/common/text.py", "")
    assert ws.refusals("plan") == ["bad-import"]
    added.unlink()
    ws.write("lib/http.py", "def fetch(): ...\n")
    assert ws.refusals("plan") == ["bad-import"]


def test_shared_code_must_parse_and_have_its_name_to_itself(importing, ws):
    ws.write("lib/broken.py", "def (")
    ws.write("functions/f/lib/own.py", "")
    assert [refusal for refusal, *_ in importing("")] == ["bad-code", "bad-shared"]


def stored_texts(ws):
    desired = load_project(Scope(ws.root)).desired()
    files = desired.resources[Address("function", "f")].files
    return {path: desired.contents[d].decode() for path, d in files.items() if path.endswith("txt")}


def test_requirements_from_outside_a_function_are_shipped(ws):
    ws.define(tool("f"))
    ws.write("functions/f/main.py", code("f"))
    ws.write("functions/f/requirements.txt", "-r ../base.txt  # all use these\nattrs\n")
    ws.write("functions/base.txt", b"\xef\xbb\xbfsix\r\n--constraint=../pins.txt\r\n-r base.txt")
    ws.write("pins.txt", "six==1.16.0\n")
    assert stored_texts(ws) == {
        "requirements.txt": "attrs\nsix\n-c requirements.constraints.txt\n",
        "requirements.constraints.txt": "six==1.16.0\n",
    }


def test_requirements_that_stay_within_a_function_are_stored_as_written(ws):
    ws.define(tool("f"))
    written = (
        "-r more/a.txt\n-e ./pkg\nx @ git+https://example.com/x.git\ny @ https://a.example/y.whl\n"
    )
    for path, text in {"main.py": code("f"), "pkg/setup.py": "", "more/a.txt": "six\n"}.items():
        ws.write(f"functions/f/{path}", text)
    ws.write("functions/f/requirements.txt", written)
    assert stored_texts(ws) == {"requirements.txt": written, "more/a.txt": "six\n"}


@pytest.mark.parametrize(
    "line",
    [
        *("./lib", "-e ../lib[all]", "lib @ file:///opt/lib", "wheels/a.whl", "--find-links ./w"),
        *("-r missing.txt", "-c ../../outside.txt", "-r ../.env"),
    ],
)
def test_a_requirement_that_could_not_be_installed_is_refused(ws, line):
    ws.define(tool("f"), functions=["f"])
    for path in ("functions/lib/setup.py", "../outside.txt", ".env"):
        ws.write(path, "")
    ws.write("functions/requirements.txt", f"six\n{line}\n")
    assert [e[:2] for e in errors(ws)] == [("bad-requirement", "functions/requirements.txt:2")]
