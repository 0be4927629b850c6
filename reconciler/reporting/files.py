"""What of a function's files may be printed."""

import re
from collections.abc import Collection, Iterable, Mapping
from functools import cache
from pathlib import PurePosixPath
from typing import NamedTuple

from reconciler.model.kinds import Function, Spec
from reconciler.model.outlines import PythonFile
from reconciler.model.secrets import is_script, mask_text
from reconciler.model.secrets.names import holds_secret, names_amount, names_secrets
from reconciler.reporting.hidden import with_hidden_changes

Contents = Mapping[str, bytes]

_PAGES_AND_CODE = (".md", ".html", ".htm", ".j2", ".jinja", ".sql", ".graphql", ".css")
_KEY_FILE = re.compile(r"\.env(\..*)?|.*\.(env|pem|key)|id_[a-z0-9]+|\.(netrc|pgpass|npmrc|pypirc)")
_LABELS = (  # in JSON, YAML and INI files, and the first row and column of a table
    rb"""(?m)"[\w ./:@-]{1,60}"\s*:|^[ \t-]*[\w ./@-]{1,60}(:(?=\s)|=|[,\t](?= ?\d))"""
    rb"|\A[a-zA-Z_ ]+([,\t][\w $]+)+\r?$"
)


class Code(NamedTuple):
    """A file's text on both sides, with its secrets masked."""

    before: str = ""
    after: str = ""
    withheld: str | None = None  # why the text, or the old text, is not shown
    hidden_change: bool = False  # whether something that is masked changes


class Files:
    """The contents that one report shows. Each is masked once, however many functions have it."""

    def __init__(self, contents: Contents) -> None:
        self._contents = contents
        self._code = cache(self._read)

    def code(self, path: str, old: str | None, new: str | None, private: Collection[str]) -> Code:
        """`old`, `new` and `private` are digests, the last of the function's git-ignored files."""
        if old in private or new in private:
            return Code(withheld="the same as a git-ignored file")
        return self._code(path, old, new)

    def signature(self, spec: Spec | None) -> str | None:
        if not isinstance(spec, Function) or spec.entry_file in spec.private_files:
            return None
        if (source := self._contents.get(spec.entry_digest)) is None:
            return None
        found = PythonFile(spec.entry_digest, source, spec.entry_name).outline().signature
        return found and mask_text(found, python=True)

    def _read(self, path: str, *digests: str | None) -> Code:
        file, python = PurePosixPath(path), path.endswith(".py")
        if not python and _is_named_for_secrets(file) and not self._lists_amounts(file, digests):
            return Code(withheld="not printed, as its name says that it holds secrets")
        if any(digest and digest not in self._contents for digest in digests):
            return Code(withheld="too large to show, or no longer stored")
        try:
            old, new = (self._contents[digest].decode() if digest else "" for digest in digests)
        except UnicodeDecodeError:
            return Code(withheld="binary")
        if "\0" in old or "\0" in new:
            return Code(withheld="binary")
        script = is_script(file, old) or is_script(file, new)
        shown = (
            mask_text(old, python=python, script=script),
            mask_text(new, python=python, script=script),
        )
        marked, hidden_change = with_hidden_changes((old, new), shown)
        return Code(shown[0], marked, hidden_change=hidden_change)

    def _lists_amounts(self, path: PurePosixPath, digests: Iterable[str | None]) -> bool:
        """Whether a file such as token_prices.json has only the numbers that its name promises."""
        if not names_amount(path.stem) or _KEY_FILE.fullmatch(path.name):
            return False
        contents = (self._contents.get(digest, b"") for digest in digests if digest)
        return all(map(_has_only_amounts, contents))


def _has_only_amounts(content: bytes) -> bool:
    """Three capitals are a currency. A label could be a key too, if it is long enough."""
    values = re.sub(rb"\b[A-Z]{3}\b|\de-?\d", b"", re.sub(_LABELS, b"", content))
    has_key = re.search(rb"(?<![.\d])[A-Za-z\d]{16}", content)
    return not (has_key or re.search(rb"[A-Za-z\x80-\xff]|(?<![.\d])\d{10}", values))


def _is_named_for_secrets(path: PurePosixPath) -> bool:
    """A page or a query may be named after a secret, as password_reset.html is, and hold none."""
    stem = re.sub("(?i)authori[sz]ation|signature", "", path.stem)
    if path.suffix.lower() in _PAGES_AND_CODE:
        return names_secrets(stem) or stem.lower() == "credentials"
    return holds_secret(stem) or _KEY_FILE.fullmatch(path.name) is not None
