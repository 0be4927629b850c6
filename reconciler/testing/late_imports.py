"""Loading a function does not run the imports inside its `def`s, so they are tried one by one."""

import os
from pathlib import Path

from reconciler.loading.import_checks import LateImport
from reconciler.model.imports import Use
from reconciler.runtime.functions import FunctionRunner
from reconciler.runtime.functions.tools import RunnableFunction


async def failing_imports(
    runner: FunctionRunner, function: RunnableFunction, imports: list[LateImport], root: Path
) -> list[str]:
    """A sentence for each import that would fail in a call."""
    statements = [_statement(late.use) for late in imports if not late.fault]
    failures = iter(await runner.try_imports(function, statements) if statements else ())
    found = []
    for use, place, fault in imports:
        where = f"{os.path.relpath(place.file, root)}, line {place.line}"
        if fault:
            found.append(f"{where}: {fault}")
        elif failure := next(failures):
            found.append(f"{where}, imports {_explained(use, failure)}")
    return list(dict.fromkeys(found))


def _statement(use: Use) -> str:
    module, names = ".".join(use.path[: use.modules]), use.path[use.modules :]
    return f"from {module} import {names[0]}" if names else f"import {module}"


def _explained(use: Use, failure: dict[str, str]) -> str:
    path, missing = ".".join(use.path), failure["missing"]
    if f"{path}.".startswith(f"{missing}."):
        return f"{missing}, which is neither shipped with the function nor among its requirements."
    return f"{path}, which fails: {failure['error']}"
