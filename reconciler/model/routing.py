"""When two routing keywords are the same, and which claims conflict."""

import re
import unicodedata
from collections.abc import Iterator, Mapping

from reconciler.model.address import Address
from reconciler.model.specs import Spec, is_active_weni


def words(text: str) -> tuple[str, ...]:
    """The words of a keyword or a message, without case or accents. `c++` is not `c`."""
    letters = unicodedata.normalize("NFKD", text.casefold())
    plain = "".join(
        letter for letter in letters if not unicodedata.category(letter).startswith("M")
    )
    return tuple(re.findall(r"\w+(?:[+#]+(?!\w))?", plain))


def is_routable(agent: Spec) -> bool:
    return agent["status"] == "ACTIVE" and not is_active_weni(agent)


def conflicts(specs: Mapping[Address, Spec]) -> Iterator[tuple[Address, Address, str]]:
    """Pairs of agents that claim the same thing, with a sentence that says what."""
    holders: dict[tuple[str, ...] | None, Address] = {}
    for address, spec in specs.items():
        if address.kind != "agent" or not is_routable(spec):
            continue
        claims: dict[tuple[str, ...] | None, str] = {
            words(keyword): f'claim the keyword "{keyword}"'
            for keyword in spec["routing"]["keywords"]
        }
        if spec["routing"]["default"]:
            claims[None] = "are the default for routing"
        for claim, what in claims.items():
            if (holder := holders.setdefault(claim, address)) != address:
                yield holder, address, f"Both {holder} and {address} {what}. Keep one of them."
