"""An agent as ADK's routes describe it, and as its web UI draws it. Nothing here is ever run."""

from google.adk.workflow import BaseNode
from pydantic import BaseModel

from reconciler.model.address import Address
from reconciler.runtime.agents.blueprint import Blueprint, identifier


class _DrawnNode(BaseModel):
    name: str
    description: str
    tools: list[str]
    sub_agents: list["_DrawnNode"]


class _DrawnAgent(BaseNode):
    tools: list[str]
    sub_agents: list[_DrawnNode]


def drawing_of(blueprint: Blueprint) -> BaseNode:
    """ADK draws a tree, so a skill with several parents shows its own skills under the first."""
    seen: set[Address] = set()

    def drawn(node: Address) -> _DrawnNode:
        skills = [] if node in seen else blueprint.skills(node)
        seen.add(node)
        return _DrawnNode(
            name=identifier(node.name),
            description=blueprint[node].description,
            tools=list(blueprint[node].tools),
            sub_agents=list(map(drawn, skills)),
        )

    return _DrawnAgent(**dict(drawn(blueprint.agent)))
