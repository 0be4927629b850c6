"""What every command has in common."""

import subprocess

import pytest
import typer

from reconciler.cli import output
from reconciler.cli.main import app


def leaves(command, path=()):
    children = getattr(command, "commands", None)
    if not children:
        yield path
    for name, child in (children or {}).items():
        yield from leaves(child, (*path, name))


@pytest.mark.parametrize("path", list(leaves(typer.main.get_command(app))), ids=" ".join)
def test_each_command_s_help_has_an_example(ws, path):
    printed = ws.ok(*path, "--help").out
    assert f"Example: wowbits {' '.join(path)}" in " ".join(printed.split())
    assert "<bool>" not in printed + ws.ok(*path[:-1], "--help").out


def test_the_version(ws):
    assert ws.ok("--version").out == "wowbits 0.1.0\n"


def test_bash_completes_commands(ws):
    asking = {"_WOWBITS_COMPLETE": "complete_bash", "COMP_WORDS": "wowbits ro", "COMP_CWORD": "1"}
    assert ws.spawn(env=asking).communicate() == ("rollback\n", "")


def test_a_name_that_the_locale_cannot_spell_is_explained(ws):
    ws.write("agents.yaml", "kind: agent\nname: desk\n")
    ws.write(".env", "WOWBITS_DB_CONNECTION_STRING=sqlite:///café.db\n")
    ws.url, ascii_only = "", {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    process = ws.spawn("plan", env=ascii_only, stdout=subprocess.DEVNULL)
    assert process.communicate()[1].startswith("error: A name cannot be written in ascii")
    assert process.returncode == 1


def test_a_long_run_reports_its_progress_apart_from_its_result(ws, monkeypatch):
    monkeypatch.setattr(output, "_QUIET_SECONDS", -1)
    ws.write("agents.yaml", "kind: agent\nname: desk\ninstructions: Help.\n")
    result = ws.ok("apply", "--auto-approve", "--format", "json")
    assert result.json["revision"] == 1
    assert "Writing 1 agent...\n" in result.err
