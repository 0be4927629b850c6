"""What runs from its folder also runs once it is committed and deployed, in its own environment."""

import shutil

from tests.support.documents import project, tool

PROGRAMS = """
    import os, subprocess, lib

    def f():
        commands = ["./run", "./plain.sh", "./echo binary", lib.__path__[0] + "/run"]
        said = [subprocess.check_output(c, shell=True, text=True).strip() for c in commands]
        return [*said, os.access("notes.txt", os.X_OK)]
"""
FIELDS = """
    from typing import Annotated
    from pydantic import Field

    class Unknown: ...

    def f(
        start: Annotated[int, Field(le=100)],
        days: int = Field(3, le=7),
        weeks=Field(2, le=4),
        other: Annotated[Unknown, "Anything."] = Field("x"),
    ):
        return [start, days, weeks, other]
"""


def test_programs_can_be_run_also_in_a_folder_that_was_laid_out_earlier(
    repository, monkeypatch, tmp_path
):
    monkeypatch.setenv("WOWBITS_CACHE_DIR", str(tmp_path / "cache"))
    repository.define(project(shared=["lib"]), tool("f"))
    repository.write("functions/f/main.py", PROGRAMS)
    repository.write("functions/f/notes.txt", "Not a program.")
    for path, content in {
        "functions/f/run": "#!/bin/sh\necho own",
        "functions/f/plain.sh": "echo plain",
        "lib/run": "#!/bin/sh\necho shared",
    }.items():
        repository.write(path, content).chmod(0o755)
    shutil.copy(shutil.which("echo"), repository.root / "functions/f/echo")
    repository.commit()
    repository.apply()
    expected = ["own", "plain", "binary", "shared", False]
    assert repository.ok("call", "f").json == expected
    (script,) = tmp_path.glob("cache/files/*/*/*/run")
    script.chmod(0o644)
    assert repository.ok("call", "f").json == expected


def test_fields_mean_what_they_mean_to_the_function_s_own_pydantic(repository):
    repository.define(project(), tool("f", timeout=60))
    repository.write("functions/f.py", FIELDS)
    repository.write("functions/requirements.txt", "pydantic>=2")
    repository.commit()
    repository.apply("--strict")
    assert repository.ok("call", "f", "--args", '{"start": 1}').json == [1, 3, 2, "x"]
    for bad in ('"start": 101', '"start": 1, "days": 8', '"start": 1, "weeks": 5'):
        assert repository.refusals("call", "f", "--args", f"{{{bad}}}") == ["bad-arguments"]
    assert repository.sql("SELECT count(*) FROM reconciler_resolutions") == [(1,)]
