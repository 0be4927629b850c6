"""Parses a large project's YAML on other cores, while this process is still starting up."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from reconciler.loading.discovery import default_root, yaml_paths
from reconciler.loading.tree import Tree
from reconciler.loading.yaml_source import Parsed
from reconciler.loading.yaml_values import parse_if_flawless
from reconciler.model.errors import WowbitsError
from reconciler.model.helper_processes import helpers_for, in_helpers


@contextmanager
def parsing_ahead(path: Path | None) -> Iterator[Parsed | None]:
    """`path` is a command's PATH. Pass what this gives to `load_project`.

    The loader still finds and reads every file itself, and takes documents only for the very bytes
    that it read. So this listing need not ask Git, and its errors are left for the loader to meet.
    """
    files: list[str] = []
    with suppress(OSError, WowbitsError):
        if (root := path or default_root()) and root.is_dir():
            files = yaml_paths(Tree(root.resolve(), asks_git=False))
    count = helpers_for(len(files), busy_cores=1)
    with in_helpers(parse_if_flawless, [(file,) for file in files], count) as answers:
        yield Parsed(filter(None, answers)) if count else None
