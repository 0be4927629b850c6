"""SHA-256 digests of files and of JSON data."""

import hashlib
import json
from collections.abc import Callable, Iterable
from typing import Any

# JSON text that is the same for equal data. Stored digests depend on it, so it never changes.
canonical: Callable[[Any], str] = json.JSONEncoder(
    sort_keys=True, separators=(",", ":"), check_circular=False
).encode


def content_digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def digest(value: Any) -> str:
    """The digest of JSON data, whatever the order of its keys."""
    return content_digest(canonical(value).encode())


def list_digest(items: Iterable[Any]) -> str:
    """The `digest` of a list, without holding the list or its text in memory."""
    hashed = hashlib.sha256(b"[")
    for number, item in enumerate(items):
        hashed.update(f"{',' if number else ''}{canonical(item)}".encode())
    hashed.update(b"]")
    return hashed.hexdigest()
