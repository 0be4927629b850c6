"""Keys that can be told by their looks alone."""

import re
import string
import sys
from collections.abc import Iterator
from typing import NamedTuple

from reconciler.model.secrets.names import is_sample


class Found(NamedTuple):
    """A part of a text that is masked."""

    start: int
    end: int
    certain: bool = True  # False if it may well be harmless, as a document's id is


_SHORTEST = 20
_ALPHABET = f"{string.ascii_letters}{string.digits}_-+/".encode()
_AS_X = bytes.maketrans(_ALPHABET, b"x" * len(_ALPHABET))
_RUN = re.compile(
    r"(?<![\w./+-])[A-Za-z0-9+][A-Za-z0-9+/]{31,}={0,2}(?![\w-])"  # base64
    rf"|(?<![\w-])[\w-]{{{_SHORTEST},}}={{0,2}}",
    re.ASCII,
)
_STRETCH = re.compile(r"[A-Za-z0-9]{16,}")
_SYLLABLE = re.compile(r"[A-Z]?[a-z]+|[A-Z]+|[0-9]+")
_HEXADECIMAL = re.compile(r"(0x)?([0-9a-f]+|[0-9A-F]+)")
_PREFIXED = re.compile(r"(sk|rk|key|token|secret)[-_]([\w-]{0,30}[-_])?(?=[A-Za-z]*\d)[^\W_]{16}")
_DIGEST_LABEL = re.compile(r"sha\d{1,3}[-:=]")


def known_keys(text: str, *, python: bool) -> Iterator[Found]:
    """The keys of known services, private keys and the like. The library works offline."""
    if len(text) < _SHORTEST:
        return
    import redact_secret  # only here, because a plan that shows nothing has no need of it

    limits = redact_secret.WholeInputLimits(max_input_bytes=sys.maxsize, max_findings=sys.maxsize)
    # A lone surrogate becomes one question mark, so that positions stay as they are.
    valid = text if text.isascii() else text.encode(errors="replace").decode()
    for finding in redact_secret.scan(valid, limits=limits):
        # Where it goes by a name alone, it would take `password = args.password2` for a secret.
        if not (python and finding.type == "contextual_secret"):
            start, end = finding.start, finding.end
            is_sure = finding.action in ("redact", "block") and not is_sample(text[start:end])
            yield Found(start, end, is_sure)


def random_words(text: str) -> Iterator[Found]:
    """Long runs of random letters and digits. Digests and UUIDs are hexadecimal, and stay."""
    if b"x" * _SHORTEST not in text.encode(errors="replace").translate(_AS_X):
        return
    for run in _RUN.finditer(text):
        if _PREFIXED.match(run[0]):
            yield Found(*run.span())
        elif _has_random_stretch(run[0]):
            if not _DIGEST_LABEL.search(text, max(run.start() - 7, 0), run.start() + 7):
                yield Found(*run.span(), certain=False)


def _has_random_stretch(run: str) -> bool:
    if run.count("/") < len(run) / 10:  # base64, and not a path
        run = run.replace("/", "").replace("+", "")
    return any(map(_is_random, _STRETCH.findall(run)))


def _is_random(word: str) -> bool:
    """Capitals, small letters and digits alternate faster than in a name, or vowels are rarer."""
    syllable = len(word) / len(_SYLLABLE.findall(word))
    vowels = sum(map(word.lower().count, "aeiou")) / len(word)
    return (syllable < 3 or (syllable < 4.5 and vowels < 0.22)) and not _HEXADECIMAL.fullmatch(word)
