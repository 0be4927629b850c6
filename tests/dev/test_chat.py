"""`chat --dev`, and what plain `chat` says of the files."""

import io
import re

import pytest

from reconciler.dev import difference
from tests.runtime.remote import API_KEY, PATIENCE, call
from tests.runtime.servers import deploy
from tests.support.documents import agent, connector, project, skill, tool
from tests.support.workspace import codes

COUNTER = """
    import os

    def {name}() -> dict:
        return {{"version": {version}, "pid": os.getpid()}}
"""


class Typist(io.StringIO):
    """Standard input. A step that is not a line is something done between two messages."""

    def __init__(self, *steps):
        super().__init__()
        self._steps = iter(steps)

    def readline(self):
        for step in self._steps:
            if isinstance(step, str):
                return f"{step}\n"
            step()
        return ""


def desk(name="desk", prompt="<first>", **keys):
    return agent(name, instructions=prompt, **keys)


def test_an_edit_counts_from_the_next_message_and_restarts_only_what_changed(ws, model):
    def write(prompt, version):
        ws.define(tool("one"), tool("two"), desk(prompt=prompt, tools=["one", "two"]))
        ws.write("functions/one.py", COUNTER.format(name="one", version=version))

    write("<first>", 1)
    ws.write("functions/two.py", COUNTER.format(name="two", version=1))
    for cue in ("<first>", "<second>"):
        model.script(cue, call("one") + call("two"), f"Done {cue}")

    result = ws.ok("chat", "--dev", stdin=Typist("@desk Go", lambda: write("<second>", 2), "Go"))

    one, two = (
        re.findall(rf'\[tool {name}] {{}} -> {{"version": (\d), "pid": (\d+)}} \(done', result.out)
        for name in ("one", "two")
    )
    assert [version for version, _ in one] == ["1", "2"] and one[0][1] != one[1][1]
    assert len(two) == 2 and two[0] == two[1]
    assert "Done <first>" in result.out and result.out.endswith("Done <second>\n")
    assert ws.dump() == {}


def test_a_mistake_is_shown_with_its_place_and_ends_nothing(ws, model):
    def spoil():
        ws.define(desk(tools=["missing"]))

    spoil()
    model.script("<first>", "Hello.")
    steps = lambda: ws.define(desk()), "@desk One", spoil, "Two", lambda: ws.define(desk("till"))

    result = ws.ok("chat", "--dev", stdin=Typist(*steps, "Three"))

    assert len(re.findall(r"^agents.yaml:\d+:\d+: error: .*missing", result.err, re.M)) == 2
    assert result.out == "[using @desk]\nHello.\n[using @till]\nHello.\n"
    assert "One" in str(model.requests[-1].body) and "Two" not in str(model.requests[-1].body)


def test_it_takes_a_path_an_environment_and_an_ignored_dotenv(ws, model, monkeypatch):
    staging = {"staging": {"agent.desk": {"instructions": "<staging>"}}}
    ws.define(project(environments=staging), desk())
    ws.write(".gitignore", ".env\n")
    ws.write(".env", f"OPENAI_API_KEY={API_KEY}\n")
    ws.commit()
    monkeypatch.delenv("OPENAI_API_KEY")
    model.script("<staging>", "From staging.")
    steps = Typist("@desk Hi", lambda: ws.write(".env", "NEW=1\n"), "Hi", "Hi")

    result = ws.ok("chat", "--dev", ws.root, "--env", "staging", cwd=ws.root.parent, stdin=steps)

    assert result.out.count("From staging.") == 3
    assert model.requests[0].headers["authorization"] == f"Bearer {API_KEY}"
    assert codes(result.err) == ["dotenv-changed"]
    assert ws.refusals("chat", "--dev", "--env", "prod", "-m", "Hi") == ["unknown-environment"]
    assert ws.refusals("chat", "--env", "staging") == ws.refusals("chat", "Hi") == ["usage"]


def test_what_only_a_database_has_is_read_only_from_one_that_is_passed(ws, model):
    def keyed(key):
        return desk("keyed", config={"model_config": {"api_key": key}})

    other = ws.beside("other")
    other.define(project("other"), tool("look"), skill("lent", tools=["look"]), functions=["look"])
    other.apply()
    deploy(ws, keyed("sk-stored-0123456789"))
    ws.define(
        project(external=["skill.lent"]), desk(), desk("user", skills=["lent"]), keyed("${keep}")
    )
    model.script("Do your part.", call("look", query="x"), "Looked.")
    model.script("<first>", "Hello.", "Hello.", call("lent", request="Look"), "Bye.")
    stored = ws.dump()

    assert ws.ok("chat", "--dev", "-m", "@desk Hi").out == "Hello.\n"
    for name in ("user", "keyed"):
        assert ws.refusals("chat", "--dev", "-m", f"@{name} Hi") == ["needs-database"]

    result = ws.ok("chat", "--dev", "--db", ws.url, stdin=Typist("@keyed Hi", "@user Hi"))

    assert model.requests[1].headers["authorization"] == "Bearer sk-stored-0123456789"
    assert '[tool look] {"query": "x"} -> {"result": "ok"}' in result.out
    assert ws.dump() == stored


def test_a_connectors_kept_value_comes_from_the_environment(ws, model, monkeypatch):
    ws.define(connector("mail", host="${keep}", port=25), tool("send"), desk(tools=["send"]))
    ws.write(
        "functions/send.py",
        """
        import os

        def send(password: str) -> str:
            return os.environ["MAIL_HOST"] + " " + os.environ["MAIL_PORT"]
        """,
    )
    monkeypatch.setenv("MAIL_HOST", "smtp.test")
    model.script("<first>", call("send", password="hunter2"), "Sent.")

    result = ws.ok("chat", "--dev", "-m", "@desk Go")

    assert result.out == "Sent.\n" and codes(result.err) == ["kept-value"]
    assert "smtp.test 25" in result.err and "hunter2" not in result.err


@pytest.fixture
def deployed(ws, model, monkeypatch):
    monkeypatch.setattr(difference, "PATIENCE", PATIENCE)
    deploy(ws, desk())
    model.script("<first>", "Hello.")
    return ws


def test_plain_chat_says_once_that_the_files_differ(deployed):
    def edit():
        deployed.define(project(), desk(prompt="<second>"))

    assert codes(deployed.ok("chat", "-m", "@desk Hi").err) == []

    result = deployed.ok("chat", stdin=Typist("@desk Hi", edit, "Hi", "Hi"))

    assert result.out.count("Hello.") == 3
    assert codes(result.err) == ["files-differ"] and "agent.desk" in result.err


def test_plain_chat_answers_whatever_is_in_the_files_and_logs_the_run(deployed, monkeypatch):
    monkeypatch.setenv("USER", "ana")
    deployed.write("agents.yaml", "kind: [")

    result = deployed.ok("chat", "-m", "@desk Hi")

    assert (result.out, codes(result.err)) == ("Hello.\n", ["files-differ"])
    assert deployed.sql("SELECT agent, user_id FROM reconciler_runs") == [("desk", "ana")]
