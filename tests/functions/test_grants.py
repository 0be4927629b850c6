"""Which secret variables a function's code asks for."""

import pytest

from reconciler.model.digests import content_digest
from reconciler.model.grants import connector_variables, grants_of
from reconciler.model.kinds import Connector, Function


def grants(source, files=None, shared=None, env=(), file="main.py"):
    files, shared = {file: source, **(files or {})}, shared or {}
    contents = {content_digest(t.encode()): t.encode() for t in (*files.values(), *shared.values())}

    def digests(texts):
        return {path: content_digest(text.encode()) for path, text in texts.items()}

    function = Function(
        entrypoint=f"{file}:stripe", files=digests(files), shared=digests(shared), env=env
    )
    return grants_of(function, contents)


@pytest.mark.parametrize(
    ("source", "listed"),
    [
        ("import os\nos.environ['PAY_KEY'], os.getenv('REGION'), 'GET'", ["PAY_KEY"]),
        ("API_KEY = os.getenv('pay_token')\nrow['password']", ["pay_token"]),
        ("run('curl -H ${PAY_KEY} $PWD')", ["PAY_KEY"]),
        ("# os.environ['OLD_KEY']\n'''Needs no\nimport tax rules here, or PAY_KEY.'''", []),
        ("\ufeffimport openai\r\nimport a.b as c, d\r\n", ["A_*", "D_*", "OPENAI_*"]),
        ("import email, secrets\nfrom . import x\nfrom prices import y", []),
        ("try: import stripe\nexcept ImportError: from twilio import *", ["STRIPE_*", "TWILIO_*"]),
        ("from browser_use import (\n A,  # it\n ChatOpenAI,\n)", ["BROWSER_USE_*", "OPENAI_*"]),
        ("class S(BaseSettings):\n    pay_key: str\n    size: int = 1", ["PAY_KEY"]),
    ],
)
def test_what_code_asks_for(source, listed):
    assert grants(source, {"prices.py": "", "notes.txt": "'OTHER_KEY'"}).listed() == listed


def test_a_lone_file_that_is_named_after_a_library_gets_its_variables():
    assert grants("import stripe", file="stripe.py").allows("STRIPE_API_KEY")


def test_env_lists_names_and_patterns():
    found = grants("'CRM_HOST'", env=("AWS_*", "PAY_KEY"))
    assert found.listed({"CRM_HOST", "CRM_PIN"}) == ["AWS_*", "CRM_HOST", "PAY_KEY"]
    assert all(map(found.allows, ("AWS_SECRET_ACCESS_KEY", "PAY_KEY", "CRM_HOST")))
    assert not any(map(found.allows, ("AWSOME_KEY", "PAY_KEY_2", "CRM_PIN")))


def test_only_the_shared_files_that_it_imports_count():
    shared = {
        "lib/__init__.py": "'LIB_KEY'",
        "lib/pay.py": "from .http import get\n'PAY_KEY'",
        "lib/http.py": "import httpx\nfrom lib import pay",
        "lib/mail.py": "'MAIL_KEY'",
    }
    assert grants("import os", shared=shared).listed() == []
    found = grants("from lib import pay", shared=shared)
    assert found.listed() == ["HTTPX_*", "LIB_KEY", "PAY_KEY"]
    assert grants("import_module('lib.mail')", shared=shared).allows("MAIL_KEY")


def test_a_variable_is_granted_whether_or_not_the_code_can_do_without_it():
    source = "os.environ['a'], os.getenv('b') or 1, os.environ.get('c', ''), getenv(name)"
    assert grants(source).names == {"a", "b", "c"}


def test_the_variables_of_connectors():
    supplied = connector_variables(
        {
            "prices": Connector(provider="fmp", config={"api-key": "k", "retries": 3}),
            "off": Connector(provider="fmp", status="INACTIVE", config={"key": "k"}),
        }
    )
    assert supplied.keys() == {"PRICES_API_KEY", "PRICES_RETRIES", "FMP_API_KEY", "FMP_RETRIES"}
    assert supplied["FMP_RETRIES"] == ("prices", "retries", "3")
