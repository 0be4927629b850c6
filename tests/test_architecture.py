"""Imports point one way, and a command loads only what it needs."""

import ast
import subprocess
import sys
import tomllib
from importlib.metadata import distributions
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

PACKAGE = Path(__file__).parents[1] / "reconciler"
# Each package imports only from those before it.
LAYERS = [
    "model",
    "loading",
    "planning",
    "reporting",
    "render",
    "store",
    "deploy",
    "scaffold",
    "github",
    "sync",
    "runtime",
    "testing",
    "evals",
    "doctor",
    "dev",
    "chat",
    "cli",
]
RUN_EXTRA = {"google", "litellm", "mcp", "opentelemetry", "textual", "uv"}


def imports_of(file):
    for node in ast.walk(ast.parse(file.read_bytes())):
        if isinstance(node, ast.ImportFrom) and not node.level:
            yield from (f"{node.module}.{alias.name}" for alias in node.names)
        elif isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)


@pytest.mark.parametrize("layer", LAYERS)
def test_imports_point_one_way(layer):
    names = {name for file in (PACKAGE / layer).rglob("*.py") for name in imports_of(file)}
    used = {name.split(".")[1] for name in names if name.startswith("reconciler.")}
    assert used <= set(LAYERS[: LAYERS.index(layer) + 1])
    if layer in ("planning", "reporting", "render"):
        assert used <= {"model", "loading", "reporting", layer}


def test_the_runtime_knows_no_loader_and_only_the_store_knows_sql():
    for file in PACKAGE.rglob("*.py"):
        layer, names = file.relative_to(PACKAGE).parts[0], list(imports_of(file))
        if layer == "runtime":
            assert not any(name.startswith("reconciler.loading") for name in names), file
        if layer != "store":
            assert not any(name.startswith(("sqlalchemy", "psycopg2")) for name in names), file


def test_every_imported_package_is_declared():
    project = tomllib.loads((PACKAGE.parent / "pyproject.toml").read_text())["project"]
    requirements = project["dependencies"] + project["optional-dependencies"]["run"]
    declared = {canonicalize_name(Requirement(text).name) for text in requirements}
    files = {
        str(file): name
        for distribution in distributions()
        for name in [canonicalize_name(distribution.name)]  # which parses its metadata each time
        for file in distribution.files or ()
    }
    for file in PACKAGE.rglob("*.py"):
        for name in imports_of(file):
            parts = name.split(".")
            if parts[0] not in {*sys.stdlib_module_names, "reconciler"}:
                # Several distributions share a namespace, such as `google`, so ask for the module.
                paths = ("/".join(parts[:n]) for n in range(len(parts), 0, -1))
                found = (files.get(p + end) for p in paths for end in (".py", "/__init__.py"))
                assert next(filter(None, found)) in declared, (file, name)


def test_every_package_is_a_layer():
    assert {file.parent.name for file in PACKAGE.glob("*/__init__.py")} == set(LAYERS)


def loaded_by(*arguments):
    command = [sys.executable, "-X", "importtime", "-m", "reconciler", *map(str, arguments)]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    return {line.rpartition("|")[2].strip().partition(".")[0] for line in log.splitlines()}


def test_help_loads_no_database_schema_or_agent_library():
    loaded = loaded_by("--help")
    assert "typer" in loaded
    assert not loaded & {"sqlalchemy", "psycopg2", "alembic", "jsonschema", "httpx", *RUN_EXTRA}


def test_deploying_loads_none_of_the_run_extra(tmp_path):
    example, db = PACKAGE.parent / "project", f"--db=sqlite:///{tmp_path}/wowbits.db"
    loaded = loaded_by("validate", example) | loaded_by("plan", example, db)
    loaded |= loaded_by("apply", example, db, "--auto-approve")
    assert "sqlalchemy" in loaded
    assert not loaded & RUN_EXTRA
