"""A throwaway PostgreSQL on loopback, and scratch databases in it."""

import os
import secrets
import shutil
import socket
import subprocess
import tempfile
from contextlib import closing, contextmanager
from pathlib import Path

import psycopg2
import pytest
from sqlalchemy import make_url

# PostgreSQL and PgBouncer refuse to run as root.
SERVER_USER = "nobody" if os.geteuid() == 0 else None


def find_program(name):
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)
    path = os.pathsep.join([*map(str, debian), os.environ["PATH"], "/usr/sbin"])
    return shutil.which(name, path=path) or unavailable(f"{name} is not installed")


def unavailable(reason):
    """Skip loudly on a developer's machine, and fail in CI."""
    if os.environ.get("CI") == "true":
        pytest.fail(f"{reason}, and with CI=true nothing may be skipped", pytrace=False)
    pytest.skip(f"NOT TESTED: {reason}")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@contextmanager
def server_folder():
    with tempfile.TemporaryDirectory(prefix="wowbits-test-") as folder:
        if SERVER_USER:
            shutil.chown(folder, SERVER_USER)
        yield Path(folder)


@contextmanager
def running_server(*, durable=False):
    """The URL of a superuser: WOWBITS_TEST_DB_URL, or that of a server started for the purpose."""
    if url := os.environ.get("WOWBITS_TEST_DB_URL"):
        yield make_url(url).set(drivername="postgresql").render_as_string(hide_password=False)
        return
    initdb, pg_ctl = find_program("initdb"), find_program("pg_ctl")
    port, password = free_port(), secrets.token_hex(12)
    with server_folder() as folder:

        def run(*command):
            subprocess.run(command, user=SERVER_USER, cwd=folder, check=True, capture_output=True)

        (folder / "password").write_text(password)
        (folder / "password").chmod(0o644)
        login = ["--username=admin", "--pwfile=password", "--auth=scram-sha-256"]
        run(initdb, "data", *login, "--encoding=UTF8", "--locale=C", "--no-sync")
        settings = f"-h 127.0.0.1 -p {port} -k '' {'' if durable else '-F'}"
        run(pg_ctl, "start", "--wait", "-D", "data", "-l", "log", "-o", settings)
        try:
            yield f"postgresql://admin:{password}@127.0.0.1:{port}/postgres"
        finally:
            run(pg_ctl, "stop", "-D", "data", "-m", "immediate")


def administer(url, *statements):
    with closing(psycopg2.connect(url)) as connection:
        connection.autocommit = True
        for statement in statements:
            connection.cursor().execute(statement)


def changed(url, **parts):
    return make_url(url).set(**parts).render_as_string(hide_password=False)


@contextmanager
def scratch_database(server, options=""):
    name = f"wowbits_test_{secrets.token_hex(6)}"
    administer(server, f"CREATE DATABASE {name} {options}")
    try:
        yield changed(server, database=name)
    finally:
        administer(server, f"DROP DATABASE {name} WITH (FORCE)")


@contextmanager
def scratch_role(url, options=""):
    """The name of a new role, and the URL with which it logs in to the database."""
    name = f"wowbits_role_{secrets.token_hex(6)}"
    administer(url, f"CREATE ROLE {name} LOGIN PASSWORD 'pw-{name}' {options}")
    try:
        yield name, changed(url, username=name, password=f"pw-{name}")
    finally:
        administer(url, f"DROP OWNED BY {name}", f"DROP ROLE {name}")
