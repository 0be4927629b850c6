"""What a resource is called: `KIND.NAME`, everywhere."""

from typing import NamedTuple


class Address(NamedTuple):
    kind: str
    name: str

    def __str__(self) -> str:
        return f"{self.kind}.{self.name}"
