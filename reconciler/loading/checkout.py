"""Compares the files that a project needs with the commit that is checked out."""

import os
import re
from collections.abc import Collection, Iterable, Iterator
from functools import cached_property
from pathlib import Path

from reconciler.loading.discovery import is_searched
from reconciler.loading.git import Flaw
from reconciler.loading.tree import Tree
from reconciler.model.errors import Diagnostic, Place

_OF_A_FOLDER = (Flaw.NO_SUBMODULE, Flaw.OTHER_COMMIT)
_SUBMODULE_PATH = re.compile(r'(?m)^\s*path\s*=\s*"?(.*?)"?\s*$')
_OF_CONTENTS = (Flaw.HIDDEN_EDIT, Flaw.CONFLICT)


class Needs:
    """The paths that a run reads, or would read if the checkout had them."""

    def __init__(self, tree: Tree, paths: Iterable[Path], *, searches: bool) -> None:
        """`paths` are folders and files. `searches` adds every definition in the root."""
        self.tree, self._searches = tree, searches
        self._paths = {*paths, *map(Path, tree.followed)}

    @cached_property
    def _above(self) -> set[Path]:
        """The paths and the folders above them. Most checkouts have no flaw, and never need it."""
        return {step for path in (self.tree.root, *self._paths) for step in (path, *path.parents)}

    def flaws(self, skipped: Collection[Path]) -> Iterator[Diagnostic]:
        """`skipped` is the YAML of other programs, whose edits do not matter to the plan."""
        for path, flaw in self._all_flaws():
            if flaw in _OF_CONTENTS and path in skipped:
                continue
            is_link = flaw is Flaw.LINK_AS_TEXT
            is_dir = flaw in _OF_A_FOLDER or (is_link and _names_a_folder(path))
            if self._includes(path, is_dir):
                message = f"{self.tree.relative(path)} {flaw.value}."
                yield Diagnostic("incomplete-checkout", message, Place(path))

    def _all_flaws(self) -> Iterable[tuple[Path, Flaw]]:
        if repositories := self.tree.repositories():
            found = {name: flaw for each in repositories for name, flaw in each.flaws.items()}
            return ((Path(name), flaw) for name, flaw in found.items())
        folders = (self.tree.root, *self.tree.root.parents)
        empty = {path for folder in folders for path in _empty_submodules(folder)}
        return ((path, Flaw.NO_SUBMODULE) for path in sorted(empty))

    def differ_from_commit(self) -> bool:
        """Whether a file that was read is not as committed, or one that would be is deleted."""
        for file in self.tree.rule_files():
            self.tree.note_read(file)
        changed = (path for repository in self.tree.repositories() for path in repository.changed)
        deleted = (Path(path) for path in changed if not os.path.lexists(path))
        return self.tree.has_read_uncommitted or any(self._includes(p, False) for p in deleted)

    def _includes(self, path: Path, is_dir: bool) -> bool:
        if path in self._above or (path.name == ".wowbitsignore" and path.parent in self._above):
            return True
        if not self._paths.isdisjoint(path.parents):
            return path.name == ".wowbitsignore" or self.tree.would_count(path, is_dir)
        return self._searches and is_searched(self.tree, path, is_dir)


def _names_a_folder(link: Path) -> bool:
    return os.path.isdir(link.parent / os.fsdecode(link.read_bytes()))


def _empty_submodules(folder: Path) -> Iterator[Path]:
    """All that can be told with no Git to ask, as in an unpacked archive or a slim image."""
    if os.path.isfile(file := folder / ".gitmodules"):
        for name in _SUBMODULE_PATH.findall(file.read_text("utf-8", "surrogateescape")):
            path = folder / name
            if path.is_dir() and folder.resolve() in path.resolve().parents:
                yield from _empty_submodules(path) if any(path.iterdir()) else [path]
