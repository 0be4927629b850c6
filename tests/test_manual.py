"""The README and the manual do what they say."""

import re
import shlex
from pathlib import Path

import pytest

from tests.support.documents import code
from tests.support.example import copy_example
from tests.support.terminal import Typing
from tests.support.workspace import Workspace

REPOSITORY = Path(__file__).parents[1]
README = REPOSITORY / "README.md"
PAGES = [README, *sorted(REPOSITORY.glob("docs/*.md"))]


def blocks(page, language):
    pattern = rf"^( *)```{language}\n(.*?)^\1```"
    return [text for _, text in re.findall(pattern, page.read_text(), re.DOTALL | re.MULTILINE)]


def follow(page, folder):
    """Type a page's shell commands, and answer yes. Returns the result of each."""
    results = {}
    for line in "".join(blocks(page, "sh")).splitlines():
        program, *arguments = shlex.split(line, comments=True)
        if program == "cd":
            folder /= arguments[0]
        elif program != "pip":
            assert program == "wowbits"
            results[arguments[0]] = Workspace(folder, "").ok(*arguments, stdin=Typing("yes"))
    return results


def test_the_readme_s_commands(tmp_path, monkeypatch):
    monkeypatch.setenv("WOWBITS_CACHE_DIR", str(tmp_path / "cache"))
    results = follow(README, tmp_path)
    assert "Plan: 4 to create" in results["plan"].out
    assert "Applied revision 1" in results["apply"].out
    assert "59" in results["call"].out


def test_the_readme_s_plan_is_the_real_one(ws):
    copy_example(ws.root)
    ws.apply("--strict")
    ws.write("agents.yaml", (ws.root / "agents.yaml").read_text().replace("status", "carrier"))
    ws.sql("UPDATE agents SET temperature = 0.9 WHERE name = 'helpdesk'")
    assert ws.ok("plan").out.partition("\n\n")[2] == blocks(README, "text")[0]


def test_the_commands_for_deploying_and_history(tmp_path):
    copy_example(tmp_path)
    assert "Applied revision 1" in follow(REPOSITORY / "docs/deploying.md", tmp_path)["apply"].out
    assert "+ agent.helpdesk" in follow(REPOSITORY / "docs/history.md", tmp_path)["history"].out


DEFINITIONS = [
    pytest.param(text, id=f"{page.stem}-{number}")
    for page in PAGES
    for number, text in enumerate(blocks(page, "yaml"))
    if re.search(r"^ *(kind|agents):", text, re.MULTILINE)
]


@pytest.mark.parametrize("text", DEFINITIONS)
def test_the_manual_s_definitions_are_valid(ws, text):
    ws.write("agents.yaml", text)
    ws.write("functions/find_order.py", code("find_order"))
    whole = "kind: project" in text
    assert ws.ok("validate", "--strict", "." if whole else "agents.yaml").out.startswith("Valid")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_and_paths_lead_somewhere(page):
    text = page.read_text()
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text):
        file = page.parent / (target or page.name)
        assert file.exists()
        if anchor:
            titles = re.findall(r"^#+ (.*)", file.read_text().lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", title).replace(" ", "-") for title in titles]
    if page.stem == "architecture":
        assert all(
            (REPOSITORY / "reconciler" / p).exists() for p in re.findall(r"`(\S+\.py)`", text)
        )
