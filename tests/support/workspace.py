"""A project folder with a database, and the `wowbits` command run against the two."""

import io
import json
import os
import re
import subprocess
import sys
from contextlib import chdir, contextmanager, redirect_stderr, redirect_stdout
from pathlib import Path
from textwrap import dedent
from typing import NamedTuple
from unittest import mock

import sqlalchemy as sa

from reconciler.cli.main import run
from reconciler.model.state import row_data
from reconciler.render.documents import to_yaml
from reconciler.store.database import Database
from reconciler.store.location import VARIABLE, locate
from reconciler.store.reader import current_state
from tests.support.documents import code


class Result(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


class Workspace:
    def __init__(self, root, url):
        self.root, self.url = Path(root), url
        self.root.mkdir(parents=True, exist_ok=True)

    @property
    def is_postgres(self):
        return self.url.startswith("postgres")

    def beside(self, name):
        """Another project folder with the same database."""
        return Workspace(self.root.parent / name, self.url)

    def write(self, path, content):
        """Write a file. Text is dedented; bytes are written as they are."""
        file = self.root / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content if isinstance(content, bytes) else dedent(content).encode())
        return file

    def define(self, *documents, functions=(), file="agents.yaml"):
        """Write the documents as one file, and a plain function for each of the names."""
        self.write(file, to_yaml(documents).encode())
        for name in functions:
            self.write(f"functions/{name}.py", code(name))

    def run(self, *arguments, cwd=None, stdin=None):
        """Run the command in this process, from the project's folder."""
        out, err = io.StringIO(), io.StringIO()
        with (
            mock.patch.dict(os.environ, {VARIABLE: self.url}),
            mock.patch("sys.stdin", stdin or io.StringIO()),
            chdir(cwd or self.root),
            redirect_stdout(out),
            redirect_stderr(err),
        ):
            status = run(list(map(str, arguments)))
        return Result(status, out.getvalue(), err.getvalue())

    def ok(self, *arguments, **options):
        result = self.run(*arguments, **options)
        assert result.code == 0, result.out + result.err
        return result

    def fails(self, *arguments, **options):
        """Standard error of a command that must exit with 1."""
        result = self.run(*arguments, **options)
        assert result.code == 1, result.out + result.err
        return result.err

    def refusals(self, *arguments, **options):
        """The codes of the errors of a command that must exit with 1."""
        return codes(self.fails(*arguments, **options), "error")

    def spawn(self, *arguments, env=None, **options):
        """Start the command as a real process."""
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        return subprocess.Popen(
            [sys.executable, "-m", "reconciler", *map(str, arguments)],
            env=os.environ | {VARIABLE: self.url} | (env or {}),
            **{"cwd": self.root, "text": True} | pipes | options,
        )

    def plan(self, *arguments):
        return self.ok("plan", "--format", "json", *arguments).json

    def apply(self, *arguments):
        return self.ok("apply", "--auto-approve", "--format", "json", *arguments).json

    def actions(self, *arguments):
        """The plan as {address: action}."""
        return {change["address"]: change["action"] for change in self.plan(*arguments)["changes"]}

    def state(self):
        with Database(locate(self.url, None)) as database:
            return current_state(database)

    def specs(self):
        rows = self.state().rows
        return {str(address): row_data(row.spec, row.damage) for address, row in rows.items()}

    def ids(self):
        return {str(address): row.id for address, row in self.state().rows.items()}

    @contextmanager
    def connect(self):
        """A connection of its own, as somebody editing the database by hand would have."""
        engine = sa.create_engine(locate(self.url, None).url, poolclass=sa.NullPool)
        with engine.begin() as connection:
            yield connection

    def sql(self, statement, **parameters):
        with self.connect() as connection:
            result = connection.execute(sa.text(statement), parameters)
            return [tuple(row) for row in result] if result.returns_rows else None

    def dump(self):
        """Every row of every table, to show that nothing was written."""
        if not self.is_postgres and not locate(self.url, None).file.exists():
            return {}
        with self.connect() as connection:
            return {
                table: sorted(
                    repr([bytes(v) if isinstance(v, memoryview) else v for v in row])
                    for row in connection.exec_driver_sql(f"SELECT * FROM {table}")
                )
                for table in sa.inspect(connection).get_table_names()
            }

    def git(self, *arguments):
        identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
        command = ["git", *identity, "-c", "commit.gpgsign=false", *map(str, arguments)]
        done = subprocess.run(command, cwd=self.root, check=True, capture_output=True, text=True)
        return done.stdout.strip()

    def commit(self, message="Change"):
        if not (self.root / ".git").exists():
            self.git("init", "--initial-branch=main")
        self.git("add", "--all")
        self.git("commit", "--allow-empty", "--message", message)
        return self.git("rev-parse", "HEAD")


def codes(printed, severity="error|warning"):
    return re.findall(rf"\b(?:{severity}): .* \[([a-z0-9-]+)\]$", printed, re.MULTILINE)


def change_of(plan, address):
    (change,) = [change for change in plan["changes"] if change["address"] == address]
    return change


def fields_of(plan, address):
    """One change's fields as {path: (before, after)}."""
    return {f["path"]: (f["before"], f["after"]) for f in change_of(plan, address)["fields"]}
