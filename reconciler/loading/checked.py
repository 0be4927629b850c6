"""Remembering what passed validation, by content, so that a plan need not check it again.

A digest covers the rules too: the schemas, the checking code and the version of Python.
"""

import hashlib
import sys
from collections.abc import Collection
from functools import cache
from pathlib import Path

from reconciler.loading import schema
from reconciler.model import code


@cache
def _rules() -> bytes:
    files = [
        *schema.FOLDER.glob("*.json"),
        *Path(__file__).parent.glob("*.py"),
        *Path(code.__file__).parent.glob("secrets/*.py"),
        *Path(code.__file__).parent.glob("*.py"),
    ]
    text = b"".join(file.read_bytes() for file in sorted(files, key=lambda file: file.parts[-2:]))
    return hashlib.sha256(repr(sys.version_info[:2]).encode() + text).digest()


class Checked:
    def __init__(self, recorded: Collection[str] = (), *, trusts_code: bool = False) -> None:
        self._recorded = recorded
        self.trusts_code = trusts_code  # whether every function passes without a check
        self.passed: set[str] = set()

    def digest(self, content: bytes) -> str:
        return hashlib.sha256(_rules() + content).hexdigest()[:32]

    def is_known(self, digest: str) -> bool:
        return digest in self._recorded
