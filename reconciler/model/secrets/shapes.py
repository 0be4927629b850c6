"""Keys that can be told by their looks alone."""

import re
import string
import sys
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from reconciler.model.secrets.names import is_sample, is_sentence

Span = tuple[int, int]


class Found(NamedTuple):
    """A part of a text that is masked."""

    start: int
    end: int
    certain: bool = True  # False if it may well be harmless, as a document's id is


_SHORTEST = 20
_LONG_LINE = 8000  # characters, which is more than a private key has
_ALPHABET = f"{string.ascii_letters}{string.digits}_-+/".encode()
_AS_X = b"".join(b"x" if byte in _ALPHABET else b" " for byte in range(256))
_JOINED_WORDS = re.compile(r"[-_/]*(([A-Z]?[a-z]{1,15}|[A-Z]{1,15}|\d{1,4})([-_/]+|$))*+")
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
    import redact_secret  # only here, because a plan that shows nothing has no need of it

    limits = redact_secret.WholeInputLimits(max_input_bytes=sys.maxsize, max_findings=sys.maxsize)
    # A lone surrogate becomes one question mark, so that positions stay as they are.
    valid = text if text.isascii() else text.encode(errors="replace").decode()
    findings = (
        (finding, first + finding.start, first + finding.end)
        for first, last in _pieces(valid)
        for finding in redact_secret.scan(valid[first:last], limits=limits)
    )
    for finding, start, end in findings:
        # Where it goes by a name alone, it would take `password = args.password2` for a secret.
        if not (finding.type == "contextual_secret" and (python or is_sentence(text[start:end]))):
            is_sure = finding.action in ("redact", "block") and not is_sample(text[start:end])
            yield Found(start, end, is_sure)


def _pieces(text: str) -> Iterator[Span]:
    """The text, cut within its long lines, as the library's time grows with a line's square.

    The pieces are cut between words and overlap, so that each key is whole in one of them.
    """
    start = 0
    for at in range(_LONG_LINE, len(text) - _LONG_LINE, 2 * _LONG_LINE):
        if text.find("\n", at - _LONG_LINE, at + _LONG_LINE) < 0:
            gap = re.compile(r"[\s,;&]")
            cut = gap.search(text, at, at + _LONG_LINE)
            if cut and (overlap := gap.search(text, cut.end() + _LONG_LINE)):
                yield start, overlap.end()
                start = cut.end()
    yield start, len(text)


def odd_runs(text: str) -> list[Span]:
    """Where a key could be: the long runs of letters and digits that are not plainly names."""
    mapped = text.encode("ascii", "replace").translate(_AS_X) + b" "  # a byte for each character
    spans, end = [], 0
    while (start := mapped.find(b"x" * _SHORTEST, end)) >= 0:
        end = mapped.index(b" ", start)
        if not _JOINED_WORDS.fullmatch(text, start, end):
            spans.append((start, end))
    return spans


def random_words(text: str, runs: Iterable[Span]) -> Iterator[Found]:
    """Random letters and digits. Digests and UUIDs are hexadecimal, and so do not count."""
    for run in (run for start, end in runs for run in _RUN.finditer(text, start, end + 2)):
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
