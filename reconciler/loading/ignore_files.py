"""The rules in `.wowbitsignore`, and in `.gitignore` where there is no Git to ask."""

import os
import re
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

Rules = tuple[tuple[str, "GitIgnoreSpec"], ...]  # each with its folder, nearest first


def read_rules(folder: str, name: str) -> Rules:
    file = os.path.join(folder, name)
    if not os.path.isfile(file):
        return ()
    from pathspec import GitIgnoreSpec

    lines = Path(file).read_text("utf-8-sig", "surrogateescape").splitlines()
    patterns: list[Any] = []
    for line in lines:
        line += "/*" * line.endswith("/**")  # it matches what a folder holds, and not the folder
        with suppress(ValueError, re.error):  # as in git, a malformed pattern matches nothing
            patterns += GitIgnoreSpec.from_lines([line]).patterns
    return ((os.path.join(folder, ""), GitIgnoreSpec(patterns)),) if patterns else ()


def matches(rules: Rules, path: str) -> bool | None:
    """True if the nearest rule that matches ignores the path, False if it is a `!name`."""
    for folder, spec in rules:
        if (verdict := spec.check_file(path[len(folder) :]).include) is not None:
            return verdict
    return None


def git_matches(rules: Rules, path: str) -> bool:
    """Whether the last rule that matches ignores the path. A `name/` is about folders only."""
    for folder, spec in rules:
        for rule in reversed(spec.patterns):
            applies = path.endswith(os.sep) or not str(rule.pattern).rstrip().endswith("/")
            if rule.include is not None and applies and rule.match_file(path[len(folder) :]):
                return rule.include
    return False


def has_negation(rules: Rules) -> bool:
    return any(rule.include is False for _, spec in rules for rule in spec.patterns)


def sparing(rules: Rules, path: str) -> Rules:
    """The rules without those that match the path."""
    return tuple(
        (folder, type(spec)([p for p in spec.patterns if not p.match_file(path[len(folder) :])]))
        for folder, spec in rules
    )
