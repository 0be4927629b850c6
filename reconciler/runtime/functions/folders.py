"""The folder in which a deployed function runs, where the files that it makes last.

Each version of a function has a folder of its own, so that two can run at once. A version that
starts takes over the files that the others made, and removes the folders that are no longer used.
"""

import fcntl
import json
import os
import shutil
from collections.abc import Collection, Mapping
from pathlib import Path, PurePosixPath
from typing import IO

from reconciler.runtime.functions.sources import unpack

_SHIPPED = "shipped.json"  # the paths that belong to the version itself
_HANDED_OVER = "handed-over.json"  # the inode of each file that another version has taken over
_IN_USE = "in-use.lock"


def claim(folder: Path, files: Mapping[str, bytes]) -> IO[bytes]:
    """Fill HOME/VERSION/PACKAGE. Keep the file that is returned open while a worker runs there."""
    version, home = folder.parent, folder.parent.parent
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    with (home / "starting.lock").open("wb") as starting:
        fcntl.flock(starting, fcntl.LOCK_EX)
        folder.mkdir(parents=True, exist_ok=True)
        if not _is_in_use(version):
            for path, inode in _read(version / _HANDED_OVER).items():
                if _made(folder, [path]).get(path) == inode:
                    (folder / path).unlink()  # it comes back below, unless it was deleted since
        _write(version / _HANDED_OVER, {})
        _write(version / _SHIPPED, dict.fromkeys(files, 0))
        unpack(files, folder)
        for other in home.glob(f"*/{folder.name}"):
            if other != folder:
                _take_over(other, folder, files)
        in_use = (version / _IN_USE).open("wb")
        fcntl.flock(in_use, fcntl.LOCK_SH)
        return in_use


def _take_over(other: Path, folder: Path, shipped: Collection[str]) -> None:
    """Hard links let a version that is still running go on writing to the same files."""
    theirs, handed_over = _read(other.parent / _SHIPPED), _read(other.parent / _HANDED_OVER)
    paths = (path.relative_to(other).as_posix() for path in other.rglob("*"))
    made = _made(other, [p for p in paths if p not in theirs and "__pycache__" not in p])
    for path, inode in made.items():
        source, target = other / path, folder / path
        places = map(str, (path, *PurePosixPath(path).parents))
        if handed_over.get(path) == inode or target.is_dir() or any(p in shipped for p in places):
            continue
        if not os.path.lexists(target) or target.lstat().st_mtime < source.lstat().st_mtime:
            target.parent.mkdir(parents=True, exist_ok=True)
            target.unlink(missing_ok=True)
            os.link(source, target, follow_symlinks=False)
    if _is_in_use(other.parent):
        _write(other.parent / _HANDED_OVER, made)
    else:
        shutil.rmtree(other.parent)


def _made(folder: Path, paths: list[str]) -> dict[str, int]:
    """The inodes of the files and links among the paths."""
    found = {path: folder / path for path in paths}
    return {
        p: file.lstat().st_ino for p, file in found.items() if file.is_symlink() or file.is_file()
    }


def _is_in_use(version: Path) -> bool:
    with (version / _IN_USE).open("wb") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
    return False


def _read(file: Path) -> dict[str, int]:
    return dict(json.loads(file.read_bytes())) if file.exists() else {}


def _write(file: Path, paths: Mapping[str, int]) -> None:
    draft = file.with_suffix(".draft")
    draft.write_text(json.dumps(paths))
    draft.replace(file)
