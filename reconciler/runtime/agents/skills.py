"""A skill as its parent's model sees it: a tool that takes a request and returns the answer."""

from dataclasses import dataclass
from typing import Any, ClassVar, Self

from reconciler.model.address import Address
from reconciler.model.kinds import Node
from reconciler.runtime.agents.tools import OfferedTool
from reconciler.runtime.functions.declarations import Declaration


@dataclass(frozen=True)
class OfferedSkill:
    address: Address
    name: str
    description: str
    qualifier: str = "skill"
    parameters: ClassVar[dict[str, Any]] = {
        "type": "object",
        "properties": {"request": {"type": "string", "description": "What the skill should do."}},
        "required": ["request"],
        "additionalProperties": False,
    }

    @classmethod
    def of(cls, address: Address, spec: Node) -> Self:
        return cls(address, address.name, spec.description or f"The {address.name} skill.")

    def request_in(self, arguments: dict[str, Any]) -> str:
        """Raises `ToolError` if the arguments do not fit."""
        declared = Declaration(self.name, self.description, self.parameters)
        return str(declared.checked(arguments)["request"])


Offer = OfferedTool | OfferedSkill
