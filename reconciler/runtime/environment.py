"""The environment variables of the commands that run things."""

import os
from collections.abc import Mapping
from pathlib import Path

from reconciler.store.location import read_dotenv

TOKEN_VARIABLE = "WOWBITS_API_TOKEN"  # for the clients of `run agent`, and nothing that we start


def load_dotenv(root: Path | None) -> None:
    """Add the root's `.env` to this process's environment. What is already set wins."""
    if root is not None:
        for name, value in read_dotenv(root).items():
            os.environ.setdefault(name, value)


def cache_folder(environ: Mapping[str, str]) -> Path:
    caches = Path(environ.get("XDG_CACHE_HOME") or "~/.cache")
    return Path(environ.get("WOWBITS_CACHE_DIR") or caches / "wowbits").expanduser().resolve()
