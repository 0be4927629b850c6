"""Commands after a secret or in its place, which have to stay readable."""

import re
from collections.abc import Iterator
from pathlib import PurePath

from reconciler.model.secrets.literals import is_key_like, literals
from reconciler.model.secrets.shapes import Found
from reconciler.model.secrets.strictness import is_long_key

# A command whose output is a part of a value.
SUBSTITUTION = r"\$\([a-z./][\w./-]*+ (?:[^()\n]|\([^()\n]*+\))*+\)|`[a-z./][\w./-]*+ [^`\n]*+`"
LOGIN = (
    r"""( (?:-u|--user) ["']?[A-Za-z][\w.@-]*+:)(?!\(sensitive)"""
    r"""(?P<password>[^\s"'$/;](?:[^\s"';)]|\)(?=[^\s"';]))*+)"""
)
# What a command prints or encodes may be the value itself.
_PRINTED = r"""[(`|&;] *(echo|printf|base64 <<<) ("[^"`(]*+"|'[^']*+'|[^|;&<>()`])*+"""
_BASE64 = r"""(?<=[ '"=:])(?=[\w/]*+[+=])[A-Za-z\d+/]{12,}+={0,2}(?![^\s'")`])"""
_PRINTED_WORD = r"""(?<=[ '":])[^\s'"$%-][^\s'"]*"""
_ARGUMENT = r"""(?<=[ '"=/])[^\s'"=/()|`]++(?!/)"""
_NAMED_THING = r"\$\{?[A-Z_][A-Z_\d]*\b|^\..*|^[\w.@-]+\.[a-z]{2,8}(:\d{1,5})?$"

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


def computed_value(value: str, start: int) -> Iterator[Found]:
    """The secrets in a value that runs commands: the keys that they are given, and all the rest."""
    for index, part in enumerate(re.split(f"({SUBSTITUTION})", value)):
        if index % 2 == 0:
            yield from literals(part, start, certain=False)
        else:
            for word in re.finditer(_ARGUMENT, part):  # but no variable, filter, host or file
                bare, ends_path = re.sub(_NAMED_THING, "", word[0]), part[word.start() - 1] == "/"
                if is_long_key(bare) if ends_path else is_key_like(bare, 8):
                    yield from literals(word[0], start + word.start(), certain=False)
            for word in re.finditer(_BASE64, part):  # which is no path, though it has slashes
                yield from literals(word[0], start + word.start(), certain=False)
            for printed in re.finditer(_PRINTED, part):
                for word in re.compile(_PRINTED_WORD).finditer(part, printed.end(1), printed.end()):
                    yield from literals(word[0], start + word.start(), certain=False)
            for login in re.finditer(LOGIN, part):
                yield from literals(login["password"], start + login.start("password"), False)
        start += len(part)
