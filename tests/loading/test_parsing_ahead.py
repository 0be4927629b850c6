"""Parsing on other cores saves time, and changes no result."""

import os
import subprocess

import pytest

from reconciler.loading import yaml_source
from reconciler.loading.discovery import Scope
from reconciler.loading.loader import load_project
from reconciler.loading.parsing_ahead import parsing_ahead
from reconciler.model import helper_processes
from reconciler.model.address import Address

AGENT = """\
\ufeffkind: agent\r
name: a{0}\r
instructions: &said "Répondez à {0} \\U0001F600"\r
description: *said\r
config: {{temperature: 1.0, model_config: {{seed: {0}, n: true, 404: [~, 0x10, 1e3]}}}}\r
"""


@pytest.fixture
def large(workspace, monkeypatch):
    """Enough files for two helpers."""
    monkeypatch.setattr("os.sched_getaffinity", lambda _: range(3), raising=False)
    for number in range(301):
        workspace.write(f"agent_studio/a{number}.yaml", AGENT.format(number).encode())
    return workspace


@pytest.fixture
def parsed_here(monkeypatch):
    """The contents that this process parses."""
    contents, builder = [], yaml_source.Builder
    monkeypatch.setattr(yaml_source, "Builder", lambda c: contents.append(c) or builder(c))
    return contents


def on_one_core(workspace, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("os.sched_getaffinity", lambda _: range(1), raising=False)
        return workspace.run("plan", workspace.root, "--format", "json")


def test_helpers_give_the_same_plan(large, parsed_here, monkeypatch):
    large.write("yaml.py", "raise SystemExit(1)")  # a project's file is never imported
    planned = large.ok("plan", large.root, "--format", "json")
    assert parsed_here == []
    assert planned == on_one_core(large, monkeypatch)
    assert len(parsed_here) == 301


@pytest.mark.parametrize(
    "fault", [b"kind: agent\nname: [", b"kind: agent\nname: a\nname: b", b"a: \0", b"a: !x 1"]
)
def test_a_faulty_file_gets_the_same_error(large, parsed_here, monkeypatch, fault):
    large.write("agent_studio/a150.yaml", fault)
    refused = large.run("plan", large.root, "--format", "json")
    assert parsed_here == [fault]
    assert refused.code == 1
    assert "a150.yaml:" in refused.err
    assert refused == on_one_core(large, monkeypatch)


def test_a_file_that_is_saved_meanwhile_counts_as_it_is_now(large):
    with parsing_ahead(large.root) as parsed:
        assert parsed.take(b"waits for every answer") is None
        large.write("agent_studio/a7.yaml", "{kind: agent, name: a7, instructions: New.}")
        (large.root / "agent_studio/a8.yaml").unlink()
        resources = load_project(Scope(large.root), parsed=parsed).desired().resources
    assert resources[Address("agent", "a7")].instructions == "New."
    assert Address("agent", "a8") not in resources


@pytest.mark.parametrize("python", ["false", "/no/such/python"])
def test_a_helper_that_fails_leaves_no_file_unread(large, monkeypatch, python):
    monkeypatch.setattr("sys.executable", python)
    assert large.apply(large.root)["summary"]["create"] == 301


def test_no_helper_outlives_a_command_that_fails_early(large, monkeypatch):
    started = []

    def start(*arguments, **options):
        started.append(subprocess.Popen(*arguments, **options))
        return started[-1]

    monkeypatch.setattr(helper_processes, "Popen", start)
    assert large.refusals("plan", large.root, "--db", "nonsense") == ["bad-database-url"]
    assert len(started) == 2
    for helper in started:
        with pytest.raises(ProcessLookupError):
            os.kill(helper.pid, 0)
