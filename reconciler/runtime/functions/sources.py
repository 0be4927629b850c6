"""Turning a function's stored contents back into files."""

from collections.abc import Mapping
from pathlib import Path, PurePosixPath

from reconciler.model.digests import content_digest
from reconciler.runtime.functions.errors import ToolError
from reconciler.runtime.functions.tools import RunnableFunction


def verified_files(function: RunnableFunction) -> dict[str, bytes]:
    """The function's files by path. Nothing runs that does not match its digest."""
    digests = function.spec.files
    contents = function.read_contents(set(digests.values()))
    for path, digest in digests.items():
        if PurePosixPath(path).is_absolute() or ".." in PurePosixPath(path).parts:
            raise ToolError(f"its file {path} lies outside its folder.")
        if digest not in contents:
            raise ToolError(f"its file {path} is missing from the database.")
        if content_digest(contents[digest]) != digest:
            raise ToolError(f"the stored copy of its file {path} does not match its digest.")
    return {path: contents[digest] for path, digest in digests.items()}


def unpack(files: Mapping[str, bytes], folder: Path) -> None:
    for path, content in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(content)
