"""`setup`."""

import shlex
from pathlib import Path
from typing import Annotated

from typer import Option

from reconciler.cli import options, output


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
