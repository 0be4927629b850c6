"""What is read from a Python file without running it."""

import pytest

from reconciler.model import code, outlines
from reconciler.model.code import outline
from tests.support.documents import tool


@pytest.mark.parametrize(
    ("source", "signature"),
    [
        ("def f(a: int = 1) -> str:\n    return a\n", "f(a: int=1) -> str"),
        ("@wrap\nasync def f(*a):\n\tpass\n\n\tpass\n", "async f(*a)"),
        ("def f(a:\n  int, b):\n    pass\n", "f(a: int, b)"),
        ("def f(a,  # first:\n      b):\n    pass\n", "f(a, b)"),
        ("def f(a):\n    pass\ndef f(b):\n    pass\n", "f(b)"),
        ('def f(a):\n    return """\ndef f(b):\n    pass\n"""\n', "f(a)"),
        ('def f(a):\n    pass\nTEXT = """\ndef f(b):\n    pass\n"""\n', "f(a)"),
        ("x = 1\rdef f(a):\r    pass\r    pass\r", "f(a)"),
        ("try:\n    def f(a):\n        pass\nfinally:\n    pass\n", "f(a)"),
    ],
)
def test_the_signature_is_that_of_the_name_that_an_import_would_give(source, signature):
    assert outline(source.encode(), "f").signature == signature


@pytest.mark.parametrize(
    ("source", "line"),
    [
        ("def f():\n    pass\n    x = (\n", 3),
        ("def f():\n    pass\n    await x\n", 3),
        ("def g():\n    pass\n    pass\nclass f(Tool):\n    pass\n", 4),
        ("def g():\n    def f():\n        pass\n", 1),
    ],
)
def test_a_fault_is_found_at_its_line(source, line):
    found = outline(source.encode(), "f")
    assert (bool(found.problem), found.line) == (True, line)


@pytest.mark.parametrize("default", ["+".join("1" * 400), "0x" + "f" * 6000], ids=["deep", "long"])
def test_a_default_that_cannot_be_printed_is_no_fault(default):
    assert outline(f"def f(a={default}): pass".encode(), "f").signature == "f(...)"


@pytest.fixture
def many_files(monkeypatch):
    """Enough files for two helpers, with what each one's outline is."""
    monkeypatch.setattr("os.sched_getaffinity", lambda _: range(2), raising=False)
    monkeypatch.setattr(outlines, "_remembered", {})
    files = [(f"def f(a={n}): pass".encode(), "f") for n in range(300)]
    files += [(b"x = 1\nreturn", None), (b"\xff", "f"), (b"class f(Tool): pass", "f")]
    return {outlines.PythonFile(str(n), *file): outline(*file) for n, file in enumerate(files)}


def test_helpers_give_the_same_outlines(many_files, monkeypatch, tmp_path):
    (tmp_path / "ast.py").write_text("raise SystemExit(1)")  # a project's file is never imported
    monkeypatch.chdir(tmp_path)
    with outlines.outlining(list(many_files)):
        pass
    monkeypatch.delattr(code, "outline")
    assert {file: file.outline() for file in many_files} == many_files


def test_a_helper_that_fails_leaves_no_file_unchecked(many_files, monkeypatch):
    monkeypatch.setattr("sys.executable", "false")
    with outlines.outlining(list(many_files)):
        pass
    assert {file: file.outline() for file in many_files} == many_files


def test_a_fault_among_hundreds_of_functions_is_found_at_its_line(workspace):
    workspace.define(tool("f_150"), functions=[f"f_{number}" for number in range(300)])
    workspace.write("functions/f_150.py", "def f_150():\n    pass\nreturn\n")
    assert "f_150.py:3:1: error" in workspace.fails("validate")
