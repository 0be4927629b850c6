"""The example project, to be changed and deployed in a folder of the test's own."""

import shutil
from pathlib import Path

EXAMPLE = Path(__file__).parents[2] / "project"


def copy_example(folder):
    """Without the database that `make demo` leaves in it."""
    shutil.copytree(EXAMPLE, folder, ignore=shutil.ignore_patterns("data"), dirs_exist_ok=True)
