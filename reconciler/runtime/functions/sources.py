"""Turning a function's stored contents back into files."""

from collections.abc import Mapping
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from reconciler.model.digests import content_digest
from reconciler.model.grants import Grants, grants_of
from reconciler.runtime.functions.errors import ToolError
from reconciler.runtime.functions.tools import RunnableFunction

# How the system knows a script, an ELF program, and a Mach-O program for one or several processors.
_PROGRAM_STARTS = (b"#!", b"\x7fELF", b"\xcf\xfa\xed\xfe", b"\xca\xfe\xba\xbe")


class Sources(NamedTuple):
    files: dict[str, bytes]  # by path
    shared: dict[str, bytes]
    grants: Grants

    def mention(self, text: bytes) -> bool:
        return any(text in content for content in (*self.files.values(), *self.shared.values()))


def verified_sources(function: RunnableFunction) -> Sources:
    """Nothing runs that does not match its digest."""
    spec = function.spec
    contents = function.read_contents(set(spec.file_digests()))
    for path, digest in (*spec.files.items(), *spec.shared.items()):
        if PurePosixPath(path).is_absolute() or ".." in PurePosixPath(path).parts:
            raise ToolError(f"its file {path} lies outside its folder.")
        if digest not in contents:
            raise ToolError(f"its file {path} is missing from the database.")
        if content_digest(contents[digest]) != digest:
            raise ToolError(f"the stored copy of its file {path} does not match its digest.")
    return Sources(
        files={path: contents[digest] for path, digest in spec.files.items()},
        shared={path: contents[digest] for path, digest in spec.shared.items()},
        grants=grants_of(spec, contents),
    )


def unpack(files: Mapping[str, bytes], folder: Path) -> None:
    """A file that is already right is not written again, as another worker may be reading it."""
    for path, content in files.items():
        file = folder / path
        if not file.is_file() or file.read_bytes() != content:
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(content)
        if _is_program(path, content):
            mode = file.stat().st_mode
            file.chmod(mode | (mode & 0o444) >> 2)  # whoever may read it may run it


def _is_program(path: str, content: bytes) -> bool:
    """No mode is stored, so the contents decide. A shell also runs a script that has no #!."""
    return content.startswith(_PROGRAM_STARTS) or path.endswith(".sh")
