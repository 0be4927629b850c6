"""When two routing keywords are the same, and which claims conflict."""

import re
import unicodedata
from collections.abc import Iterator

from reconciler.model.address import Address
from reconciler.model.kinds import Agent, Specs, of_type

# The marks that writers may leave out: accents, Hebrew and Arabic vowels, and variation selectors.
_OPTIONAL_MARKS = re.compile(r"[\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u0670\ufe00-\ufe0f]")
# Scripts in which no space sets a word off, by the beginnings of their letters' Unicode names.
_UNSPACED = ("CJK", "HIRAGANA", "KATAKANA", "HANGUL", "THAI", "LAO", "KHMER", "MYANMAR")
# Over the classes of a text's characters: an unspaced letter, or a word such as `c++` or `.net`.
_WORD = re.compile(r"um*|(?:(?<![wm.])\.)?w[wm]*(?:[+#]+(?!w))?")


def words(text: str) -> tuple[str, ...]:
    """The words of a keyword or a message, without case or accents.

    `c++` is not `c`, nor `.net` `net`. In a script without spaces, each letter counts as a word.
    """
    letters = unicodedata.normalize("NFKD", text.casefold())
    kept = (c for c in letters if not (_OPTIONAL_MARKS.match(c) and _class_of(c) == "m"))
    plain = unicodedata.normalize("NFC", "".join(kept))
    classes = "".join(map(_class_of, plain))
    return tuple(plain[word.start() : word.end()] for word in _WORD.finditer(classes))


def _class_of(character: str) -> str:
    """`m` for a mark, `u` for an unspaced letter, `w` for any other; else the character."""
    if unicodedata.category(character).startswith("M"):
        return "m"
    if character.isalnum() or character == "_":
        return "u" if unicodedata.name(character, "").startswith(_UNSPACED) else "w"
    return character


def conflicts(specs: Specs) -> Iterator[tuple[Address, Address, str]]:
    """Pairs of agents that claim the same thing, with a sentence that says what."""
    holders: dict[tuple[str, ...] | None, Address] = {}
    for address, spec in of_type(Agent, specs):
        if not spec.takes_messages:
            continue
        claims: dict[tuple[str, ...] | None, str] = {
            words(keyword): f'claim the keyword "{keyword}"' for keyword in spec.routing.keywords
        }
        if spec.routing.default:
            claims[None] = "are the default for routing"
        for claim, what in claims.items():
            if (holder := holders.setdefault(claim, address)) != address:
                yield holder, address, f"Both {holder} and {address} {what}. Keep one of them."
