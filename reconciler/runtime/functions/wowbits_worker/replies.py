"""Results and exceptions as lines of JSON."""

import dataclasses
import json
import math
import re
import traceback
from collections.abc import Mapping
from datetime import date, time
from decimal import Decimal
from enum import Enum
from pathlib import Path, PurePath
from typing import Any
from uuid import UUID

from . import LARGEST_MESSAGE, WorkerError

_UNSTORABLE = re.compile("[\0\ud800-\udfff]")  # PostgreSQL would refuse the whole conversation
_LONGEST_ERROR = 4000


def success(number: int, result: Any) -> bytes:
    try:
        line = _line({"id": number, "result": plain(result)})
    except (TypeError, ValueError, RecursionError) as error:  # a tuple as a key, or a cycle
        raise WorkerError(
            f"ran, but returned what is not JSON data: {error}.", "InvalidResult"
        ) from None
    if len(line) > LARGEST_MESSAGE:
        raise WorkerError(
            f"ran, but returned over {LARGEST_MESSAGE // 2**20} MiB of JSON.", "InvalidResult"
        )
    return line


def failure(
    number: int, error: BaseException, folders: tuple[Path, ...], verb: str = "raised"
) -> bytes:
    """The exception, and the last line of the function's own code that it passed through."""
    if isinstance(error, WorkerError):
        return _error_line(number, str(error), error.kind, error.status)
    kind = type(error).__name__
    text = " ".join(traceback.format_exception_only(error)).strip()
    for folder in folders:
        text = text.replace(f"{folder}/", "")
    if len(text) > _LONGEST_ERROR:  # cut between words: half a secret would escape the masking
        text = text[:_LONGEST_ERROR].rpartition(" ")[0] + " ..."
    places = [
        f" ({Path(frame.filename).relative_to(folder)}, line {frame.lineno})"
        for frame in traceback.extract_tb(error.__traceback__)
        for folder in folders
        if Path(frame.filename).is_relative_to(folder)
    ]
    message = f"{verb} {text}{''.join(places[-1:])}."
    if isinstance(error, ImportError):
        message += _import_advice(error, folders)
    return _error_line(number, message, kind, "failed")


def _import_advice(error: ImportError, folders: tuple[Path, ...]) -> str:
    share = "list its folder under `shared` in the project, and import it by that folder's name"
    if "beyond top-level package" in str(error):
        return f" Code from outside the function's folder is not shipped: {share}."
    if advice := _sibling_advice(error, folders[-1]):
        return advice
    if not isinstance(error, ModuleNotFoundError) or not error.name:
        return ""
    top = error.name.partition(".")[0]
    if top == folders[0].name or any((folder / top).is_dir() for folder in folders):
        return " That file is not among those shipped. Is it misspelt, or ignored by Git?"
    return (
        " If it is a package, add it to the function's requirements.txt. "
        f"If it is the project's own code, {share}."
    )


def _sibling_advice(error: ImportError, shared: Path) -> str:
    """Shared code may have imported a module of its own folder by the last name alone."""
    frames, name = traceback.extract_tb(error.__traceback__), (error.name or "").partition(".")[0]
    if not (frames and name) or shared not in (file := Path(frames[-1].filename)).parent.parents:
        return ""
    modules = (file.with_name(f"{name}.py"), file.parent / name / "__init__.py")
    if file in modules or not any(module.is_file() for module in modules):
        return ""
    package = ".".join(file.parent.relative_to(shared).parts)
    return (
        f" If the shared module {package}.{name} is meant, write `from {package} import {name}`. "
        "If a package is, add it to the function's requirements.txt."
    )


def _error_line(number: int, message: str, kind: str, status: str) -> bytes:
    return _line({"id": number, "error": plain(message), "kind": kind, "status": status})


def plain(value: Any) -> Any:
    """The value as JSON data. What has no evident JSON form is refused rather than guessed at."""
    match value:
        case Enum():
            return plain(value.value)
        case str():
            return _UNSTORABLE.sub("\ufffd", value)
        case None | int():
            return value
        case float():
            return value if math.isfinite(value) else None
        case Mapping():
            return {plain(key): plain(item) for key, item in value.items()}
        case list() | tuple():
            return [plain(item) for item in value]
        case set() | frozenset():
            return sorted(map(plain, value), key=str)
        case date() | time():
            return value.isoformat()
        case Decimal() | UUID() | PurePath():
            return plain(str(value))
        case _ if dataclasses.is_dataclass(value):
            return {f.name: plain(getattr(value, f.name)) for f in dataclasses.fields(value)}
        case _ if hasattr(value, "model_dump"):  # Pydantic
            return plain(value.model_dump(mode="json"))
        case _ if hasattr(value, "tolist"):  # NumPy
            return plain(value.tolist())
    kind = type(value).__name__
    raise WorkerError(
        f"ran, but returned a value of type {kind}, which is not JSON data.", "InvalidResult"
    )


def _line(reply: dict[str, Any]) -> bytes:
    return json.dumps(reply, ensure_ascii=False).encode() + b"\n"
