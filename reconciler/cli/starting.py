"""`setup` and `grants`."""

import shlex
from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from reconciler.cli import options, output
from reconciler.model.errors import WowbitsError
from reconciler.model.wording import first_few


def setup(
    root_dir: Annotated[
        Path | None,
        Option("--root-dir", metavar="DIR", help="Default: WOWBITS_ROOT_DIR, else ~/wowbits."),
    ] = None,
    name: Annotated[
        str | None, Option("--name", metavar="NAME", help="Default: the folder's name.")
    ] = None,
    db: options.Db = None,
) -> None:
    """Start a project with a working example, and create the tables. It overwrites nothing.

    Example: wowbits setup --root-dir my-agents
    """
    from reconciler.deploy.locating import open_database
    from reconciler.loading.discovery import exported_root
    from reconciler.render.lines import visible
    from reconciler.scaffold.workspace import exposes_dotenv, root_in, scaffold
    from reconciler.store.location import VARIABLE, locate
    from reconciler.store.schema import upgrade

    folder = (root_dir or exported_root() or Path("~/wowbits")).expanduser().resolve()
    root = root_in(folder)
    with open_database(db, root) as database, database.locked() as transaction:
        upgrade(transaction)
    url = f"sqlite:///{database.location.file}" if db and database.location.file else db
    for file, is_new in scaffold(folder, name or folder.name, url).items():
        if file.parent.name != "schemas" or file.name == "wowbits.schema.json":
            output.write(f"{'Wrote' if is_new else 'Kept '} {file.relative_to(folder)}\n")
    if db and (found := locate(None, root)) != database.location:
        output.warn(
            f"Other commands will use {found}. To change that, set {VARIABLE} in .env.",
            "other-database",
        )
    if exposes_dotenv(root):
        output.warn(
            "Your .gitignore does not list .env, which holds secrets. Add it.", "dotenv-not-ignored"
        )
    output.write(
        f"\nThe tables are ready in {visible(str(database.location))}.\n"
        "The workflows need the address of your copy of wowbits; see docs/github.md in it.\n"
        "To use this project from any folder, add this line to your shell's profile:\n\n"
        f"export WOWBITS_ROOT_DIR={shlex.quote(str(root))}\n\n"
        "Then run `wowbits plan`.\n"
    )


class Role(StrEnum):
    plan = "plan"
    server = "server"


def grants(
    kind: Annotated[Role, Argument(metavar="FOR", help="plan or server.")],
    role: Annotated[
        str | None,
        Option("--role", metavar="NAME", help="Default: wowbits_plan or wowbits_server."),
    ] = None,
    db: options.Db = None,
) -> None:
    """Print the SQL that gives a PostgreSQL role just what plans or servers need.

    Example: wowbits grants plan
    """
    from reconciler.deploy.locating import find_root, open_database
    from reconciler.store.grants import Duty, absent_tables, grant_statements

    duty: Duty = "plan" if kind is Role.plan else "server"
    with open_database(db, find_root()) as database, database.snapshot() as transaction:
        if not transaction.is_postgres:
            raise WowbitsError(f"{database} has no roles. Name PostgreSQL with --db.", code="usage")
        statements = list(grant_statements(transaction, duty, role or f"wowbits_{duty}"))
        absent = absent_tables(transaction, duty)
    output.write("".join(f"{statement}\n" for statement in statements))
    if absent:
        output.warn(
            f"These tables do not exist yet: {first_few(absent, 3)}. Run `wowbits apply`, which "
            "creates them, and then this command again.",
            "missing-table",
        )
