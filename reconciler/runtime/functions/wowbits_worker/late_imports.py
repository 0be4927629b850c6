"""Trying the imports that a function runs only when it is called, for `wowbits test`."""

import os
import sys
from collections.abc import Iterable
from itertools import takewhile
from typing import Any


def why_import_fails(statement: str) -> dict[str, str] | None:
    """The `ImportError` of an import statement, and the module that is missing if that is why."""
    try:
        exec(statement, {"import_shipped": _import_shipped})
    except ImportError as error:
        missing = error.name if isinstance(error, ModuleNotFoundError) else None
        return {"error": str(error), "missing": missing or ""}
    except (Exception, SystemExit):
        pass  # the package is there, and a call may set up what it needs before importing it
    return None


def _import_shipped(importer: str, level: int, module: str, names: tuple[str, ...]) -> None:
    """Run a module of the project, as an import in the file `importer` would."""
    namespaces = (getattr(each, "__dict__", {}) for each in list(sys.modules.values()))
    loaded = (each for each in namespaces if str(each.get("__file__")).endswith(f"/{importer}"))
    try:
        __import__(module, _nearest(loaded) if level else {}, None, names, level)
    except (Exception, SystemExit) as error:
        if _is_beyond_help(error):
            raise ImportError(f"{type(error).__name__}: {error}") from error


def _nearest(namespaces: Iterable[dict[str, Any]]) -> dict[str, Any]:
    """A package may have a file with the same name as one of the project."""
    return next((each for each in namespaces if _is_shipped(each["__file__"])), {})


def _is_beyond_help(error: BaseException) -> bool:
    """Whether no setting, and nothing that a call does first, is likely to prevent an error."""
    if isinstance(error, FileNotFoundError):
        return isinstance(error.filename, str) and _is_shipped(error.filename)
    return isinstance(error, NameError) or "circular import" in str(error)


def _is_shipped(path: str) -> bool:
    """The worker puts the function's files and the shared ones ahead of the standard library."""
    standard = os.path.dirname(os.__file__)
    folders = takewhile(lambda folder: folder != standard, sys.path)
    return os.path.abspath(path).startswith(tuple(f"{folder}/" for folder in folders if folder))
