"""Loading a function does not run the imports inside its `def`s, so they are tried one by one."""

import os
from pathlib import Path

from reconciler.loading.import_checks import LateImport
from reconciler.model.imports import Use
from reconciler.runtime.functions import FunctionRunner
from reconciler.runtime.functions.tools import RunnableFunction

_ADD_A_CASE = "(If a call first sets up what this module needs, give the function a test case.)"


async def failing_imports(
    runner: FunctionRunner, function: RunnableFunction, imports: list[LateImport], root: Path
) -> list[str]:
    """A sentence for each import that would fail in a call."""
    tried = [late for late in imports if late.use.after or not late.fault]
    # A cycle may work from one end only, so shipped modules get a second try after all the rest.
    tried += [late for late in tried if late.importer]
    answers = await runner.try_imports(function, [*map(_statement, tried)]) if tried else []
    failures = dict(zip(tried, answers, strict=True))
    found = []
    for late in imports:
        where = f"{os.path.relpath(late.place.file, root)}, line {late.place.line}"
        if late.fault and (late not in failures or failures[late]):
            found.append(f"{where}: {late.fault}")
        elif failure := failures[late]:
            advice = _ADD_A_CASE if late.importer else late.advice
            found.append(f"{where}, imports {_explained(late.use, failure)} {advice}".rstrip())
    return list(dict.fromkeys(found))


def _statement(late: LateImport) -> str:
    """Code that fails as the import would in a call, which may return before it gets that far."""
    use = late.use
    module, names = ".".join(use.path[: use.modules]), use.path[use.modules :]
    statement = f"from {module} import {names[0]}" if names else f"import {module}"
    if late.importer:
        statement = f"import_shipped({late.importer!r}, {use.level}, {module!r}, {names!r})"
    if late.fault:
        statement = "raise ImportError"
    if not use.after:
        return statement
    return f"try: {'; '.join(use.after)}\nexcept ImportError: pass\nelse: {statement}"


def _explained(use: Use, failure: dict[str, str]) -> str:
    path, missing = ".".join(use.path), failure["missing"]
    if f"{path}.".startswith(f"{missing}."):
        return f"{missing}, which is neither shipped with the function nor among its requirements."
    return f"{path}, which fails: {failure['error']}"
