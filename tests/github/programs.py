"""What `.ci/install-programs` provides for these tests."""

import shutil
from pathlib import Path

from tests.support.postgres import find_program, unavailable

ROOT = Path(__file__).parents[2]
_PROGRAMS = ROOT / ".venv" / "programs"


def linter(name):
    return shutil.which(name, path=_PROGRAMS / "linters" / "bin") or find_program(name)


def api_description():
    file = _PROGRAMS / "api.github.com.json"
    if not file.exists():
        unavailable("GitHub's OpenAPI description is not installed (run `make programs`)")
    return file
