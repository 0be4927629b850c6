"""Cases from ADK's `*.evalset.json` and `*.test.json`. Only `wowbits eval` reads these files."""

import json
import re
from collections import Counter
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from reconciler.loading.tree import Listed, Tree
from reconciler.model.errors import Diagnostic, Invalid, Place, warning
from reconciler.model.evals import Case
from reconciler.model.kinds import Agent, Specs, of_type

_ENDINGS = re.compile(r"\.(evalset|test)\.json$")
_CONFIG = "test_config.json"
_TELLING_KEYS = (b"eval_cases", b"evalCases", b'"query"')
_LARGEST_FILE = 16 * 2**20


def adk_cases(tree: Tree, specs: Specs) -> tuple[list[tuple[Case, Path]], list[Diagnostic]]:
    """Each case with its file, and a warning for each such file that is another program's."""
    found: list[tuple[Case, Path]] = []
    skipped, taken = [], Counter[str]()
    agents = [address.name for address, agent in of_type(Agent, specs) if agent.takes_messages]
    for file in sorted(Path(entry.path) for entry in tree.walk(str(tree.root), _is_wanted)):
        data = _json_in(file) if _may_be_eval_set(file) else None
        if not _is_eval_set(data):
            message = "This is not an eval set of ADK's, so it is skipped."
            skipped.append(warning("not-an-eval-set", message, Place(file)))
            continue
        from reconciler.evals.adk_cases import read_eval_set  # ADK is slow to import

        config = file.with_name(_CONFIG)
        criteria = _json_in(config) if config.exists() else None
        name = _ENDINGS.sub("", tree.relative(file))
        for case in read_eval_set(file, name, data, criteria, agents):
            taken[case.name] += 1
            suffix = f" ({taken[case.name]})" if taken[case.name] > 1 else ""
            found.append((replace(case, name=case.name + suffix), file))
    return found, skipped


def _is_wanted(entry: Listed) -> bool:
    if entry.name.startswith(".") or not entry.standing.counts:
        return False
    if entry.is_dir:
        return entry.name not in ("functions", "node_modules")
    return bool(_ENDINGS.search(entry.name))


def _may_be_eval_set(file: Path) -> bool:
    """Other programs have `*.test.json` files too, and not all of those are valid JSON."""
    with file.open("rb") as opened:
        content = opened.read(_LARGEST_FILE).replace(b"\0", b"")  # UTF-16 has these between letters
    return file.name.endswith(".evalset.json") or any(key in content for key in _TELLING_KEYS)


def _json_in(file: Path) -> Any:
    try:
        if file.stat().st_size > _LARGEST_FILE:
            raise ValueError(f"it is over the limit of {_LARGEST_FILE >> 20} MiB")
        return json.loads(file.read_bytes())
    except (ValueError, RecursionError) as error:
        place = Place(file, getattr(error, "lineno", 1), getattr(error, "colno", 1))
        message = (
            f"This file cannot be read as JSON: {getattr(error, 'msg', error)}. "
            "If it is not for `wowbits eval`, list it in .wowbitsignore."
        )
        raise Invalid([Diagnostic("bad-eval-set", message, place)]) from None


def _is_eval_set(data: Any) -> bool:
    """In today's format, or in either of the two older ones, which are lists."""
    if isinstance(data, dict):
        return "eval_cases" in data or "evalCases" in data
    first = data[0] if isinstance(data, list) and data else None
    return isinstance(first, dict) and ("query" in first or {"name", "data"} <= first.keys())
