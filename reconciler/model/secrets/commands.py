"""Where the words after a secret are a command, which has to stay readable."""

import re
from pathlib import PurePath

_SCRIPT_SUFFIXES = (
    *(".sh", ".bash", ".zsh", ".ksh", ".fish", ".ps1", ".bat", ".cmd", ".mk", ".cron"),
    *(".js", ".mjs", ".cjs", ".ts", ".rb", ".sql"),
)
_SCRIPT_NAMES = ("dockerfile", "containerfile", "makefile", "procfile", "justfile", "crontab")
_PROGRAM = (
    r"(npx|npm|pnpm|yarn|node|deno|bunx?|uvx?|pipx?|python[\d.]*|(ba|z)?sh|exec|sudo|docker|curl"
    r"|wget|ssh|git|java|psql|mysql\w*|pg_\w+|(create|drop)db|\.{0,2}/\S+|[A-Z_]+=\S+)(?!\S)"
)
_STARTS_COMMAND = (
    r"""(&&|\|\||^\s*\$|\s-[a-z]*c|\b(?i:run|command|cmd|script|entrypoint|exec)["']?:|\b[A-Z_]+=\S+)"""
    r"""\s+["']?$"""
)


def is_script(path: PurePath, text: str) -> bool:
    """Whether a file is code that is not Python, so that words after a value may be a command."""
    is_named = any(part in _SCRIPT_NAMES for part in path.name.lower().split("."))
    return path.suffix != ".py" and (
        text.startswith("#!") or path.suffix in _SCRIPT_SUFFIXES or is_named
    )


def is_command(before: str, assignment: str) -> bool:
    """Whether `NAME=value words` sets a variable for a command. `before` is the line up to it."""
    if not (value := re.match(r"""\w+=("[^"]*"|'[^']*'|\S+) +""", assignment)):
        return False
    return bool(re.search(_STARTS_COMMAND, before) or re.match(_PROGRAM, assignment[value.end() :]))
