"""What the runtime may depend on."""

import ast
import inspect
import re
import subprocess
import sys
from importlib import import_module
from pathlib import Path

from reconciler import runtime

PACKAGE = Path(runtime.__file__).parents[1]
FILES = sorted(file for p in ("runtime", "testing", "chat") for file in (PACKAGE / p).rglob("*.py"))
OF_NAMED_TUPLES = {"_replace", "_asdict"}


def module_name(file):
    return ".".join(file.relative_to(PACKAGE.parent).with_suffix("").parts).removesuffix(
        ".__init__"
    )


def imported_names(tree):
    for node in ast.walk(tree):
        if isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)
        elif isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)


def is_private(name):
    return name.startswith("_") and not name.endswith("__")


def private_members(source):
    """The private methods that a class defines, and the private attributes that it uses."""
    return set(filter(is_private, re.findall(r"(?:\bdef |\bself\.)(\w+)", source)))


def private_names_of_adk(file):
    tree = ast.parse(file.read_bytes())
    own = {node.name for node in ast.walk(tree) if isinstance(node, ast.FunctionDef)}
    for name in imported_names(tree):
        if name.startswith("google.") and any(map(is_private, name.split("."))):
            yield name.rpartition(".")[2]
    for node in ast.walk(tree):
        if isinstance(node, ast.Attribute) and is_private(node.attr):
            if ast.unparse(node.value) != "self" and node.attr not in OF_NAMED_TUPLES | own:
                yield node.attr
        elif isinstance(node, ast.ClassDef) and node.bases:
            scope = vars(import_module(module_name(file)))
            words = {n.id for base in node.bases for n in ast.walk(base) if isinstance(n, ast.Name)}
            bases = [scope[word] for word in words if isinstance(scope.get(word), type)]
            for parent in {parent for base in bases for parent in base.__mro__}:
                if parent.__module__.startswith("google.adk"):
                    inherited = private_members(inspect.getsource(parent))
                    yield from inherited & private_members(ast.unparse(node))


def test_private_names_of_adk_are_used_in_one_module():
    found = {file.name: names for file in FILES if (names := set(private_names_of_adk(file)))}
    assert found == {
        "adk_private.py": {
            "_get_or_create_session",
            "_run_async_impl",
            "record_inference_telemetry",
            "record_tool_execution",
        }
    }


def test_the_runtime_writes_no_sql_and_reads_no_rows():
    names = {name for file in FILES for name in imported_names(ast.parse(file.read_bytes()))}
    assert not {name for name in names if name.startswith("sqlalchemy")}
    of_the_store = {name.split(".")[2] for name in names if name.startswith("reconciler.store.")}
    assert of_the_store == {"conversations", "database", "location", "resolutions", "run_log"}


def test_the_runtime_loads_no_loader():
    modules = [module_name(file) for file in FILES if file.is_relative_to(PACKAGE / "runtime")]
    program = f"import sys, {', '.join(modules)}; print(*sys.modules)"
    done = subprocess.run(
        [sys.executable, "-c", program], cwd=PACKAGE.parent, capture_output=True, text=True
    )
    assert "reconciler.runtime.agents.host" in done.stdout.split(), done.stderr
    assert "reconciler.loading" not in done.stdout.split()
