"""Which of a function's files may be printed."""

from collections.abc import Mapping
from typing import NamedTuple

from reconciler.model.code import outline
from reconciler.model.kinds import Function, Spec
from reconciler.model.kinds.function import REQUIREMENTS
from reconciler.model.secrets import mask_urls

Contents = Mapping[str, bytes]


class Code(NamedTuple):
    """A file's text on both sides, or the reason why it is not shown."""

    before: str = ""
    after: str = ""
    withheld: str | None = None


def code_of(path: str, before: Function, after: Function, contents: Contents) -> Code:
    digests = [before.files.get(path), after.files.get(path)]
    entry_moved = before.entry_file not in after.files and after.entry_file not in before.files
    if path == after.entry_file and entry_moved:
        digests[0] = before.entry_digest
    hidden = {spec.files[path] for spec in (before, after) for path in spec.private_files}
    if hidden.intersection(digests):
        return Code(withheld="the same as a git-ignored file")
    if any(digest and digest not in contents for digest in digests):
        return Code(withheld="too large to show")
    try:
        old, new = (contents[digest].decode() if digest else "" for digest in digests)
    except UnicodeDecodeError:
        return Code(withheld="binary")
    if "\0" in old or "\0" in new:
        return Code(withheld="binary")
    if path == REQUIREMENTS and old != new:
        old, new = mask_urls(old), mask_urls(new)
        return Code(old, new) if old != new else Code(withheld="a secret in it has changed")
    return Code(old, new)


def signature_of(spec: Spec | None, contents: Contents) -> str | None:
    if not isinstance(spec, Function) or spec.entry_file in spec.private_files:
        return None
    source = contents.get(spec.entry_digest)
    return None if source is None else outline(source, spec.entry_name).signature
