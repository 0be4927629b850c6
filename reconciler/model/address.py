"""What a resource is called: `KIND.NAME`, everywhere."""

from typing import NamedTuple

from reconciler.model.errors import WowbitsError

# A kind refers only to itself and to kinds before it: write along this order, delete against it.
KINDS = ("function", "mcp", "connector", "tool", "skill", "agent")


class Address(NamedTuple):
    kind: str
    name: str

    def __str__(self) -> str:
        return f"{self.kind}.{self.name}"

    @classmethod
    def parse(cls, text: str) -> "Address":
        kind, _, name = text.partition(".")
        if kind not in KINDS or not name:
            raise WowbitsError(
                f'"{text}" is not an address. Write KIND.NAME, such as agent.helpdesk; '
                f"the kinds are {', '.join(KINDS)}."
            )
        return cls(kind, name)


_RANK = {kind: rank for rank, kind in enumerate(("project", *KINDS))}


def in_order(address: Address) -> tuple[int, str]:
    """Sort key: by kind as in `KINDS`, then by name."""
    return _RANK[address.kind], address.name
