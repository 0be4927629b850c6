"""Lays out a new project, or completes an existing workspace. No file is ever replaced."""

import os
from collections.abc import Iterator
from pathlib import Path

from reconciler.loading import schema
from reconciler.loading.discovery import is_ours, project_file_in, yaml_files
from reconciler.loading.tree import Tree
from reconciler.loading.yaml_source import YamlFile
from reconciler.render.documents import to_yaml
from reconciler.store.location import VARIABLE

_HERE = Path(__file__).parent
_GITIGNORE = ".env\n/data/\n*.plan\n__pycache__/\n.venv/\n"
_SCHEMA_LINE = "# yaml-language-server: $schema=.wowbits/schemas/wowbits.schema.json\n"


def root_in(folder: Path) -> Path:
    """The root that commands will find when they are run in the folder."""
    return folder / "project" if (folder / "project").is_dir() else folder


def scaffold(folder: Path, name: str, database_url: str | None) -> dict[Path, bool]:
    """Returns each file's path, and whether it was written or was there already."""
    folder.mkdir(parents=True, exist_ok=True)
    root = root_in(folder)
    files = {root / path: content for path, content in _files(root, name, database_url)}
    files |= {folder / p: text for p, text in _copies(_HERE / "workflows", ".github/workflows/")}
    return {path: _create(path, text, private=path.name == ".env") for path, text in files.items()}


def exposes_dotenv(root: Path) -> bool:
    """Whether git would take the `.env`, because an earlier `.gitignore` does not list it."""
    return not Tree(root).git_ignores(root / ".env")


def _files(root: Path, name: str, database_url: str | None) -> Iterator[tuple[str, bytes]]:
    found = map(YamlFile, yaml_files(Tree(root)))
    if not any(file.fault or is_ours(file, root) for file in found):
        yield from _copies(_HERE / "template", "")
    if project_file_in(root) is None:
        yield "project.yaml", (_SCHEMA_LINE + to_yaml([{"kind": "project", "name": name}])).encode()
    yield ".gitignore", _GITIGNORE.encode()
    yield ".env", _dotenv(database_url).encode()
    yield from _copies(schema.FOLDER, ".wowbits/schemas/")


def _dotenv(database_url: str | None) -> str:
    if database_url:
        escaped = database_url.replace("\\", "\\\\").replace("'", "\\'")
        database = f"{VARIABLE}='{escaped}'"
    else:
        database = f"# {VARIABLE}=postgresql://USER:PASSWORD@HOST:5432/NAME"
    return (
        "# Secrets. Never commit this file.\n\n"
        f"# Without this, the database is SQLite at data/wowbits.db.\n{database}\n\n"
        "# The key of your model's provider.\n# OPENAI_API_KEY=\n"
    )


def _copies(folder: Path, prefix: str) -> Iterator[tuple[str, bytes]]:
    for file in sorted(folder.rglob("*")):
        if file.is_file() and "__pycache__" not in file.relative_to(folder).parts:
            yield prefix + file.relative_to(folder).as_posix(), file.read_bytes()


def _create(path: Path, content: bytes, *, private: bool) -> bool:
    if os.path.lexists(path):
        return False
    path.parent.mkdir(parents=True, exist_ok=True)
    path.touch(0o600 if private else 0o666, exist_ok=False)
    path.write_bytes(content)
    return True
