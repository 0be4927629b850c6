"""One agent as the database held it at one moment, checked so that it can answer."""

import re
import unicodedata
from dataclasses import dataclass
from functools import cached_property

from reconciler.model.address import Address, in_order
from reconciler.model.errors import WowbitsError
from reconciler.model.graph import cycles, reachable, uses
from reconciler.model.specs import Spec, is_active_weni
from reconciler.model.state import State
from reconciler.runtime.functions.tools import find


@dataclass(frozen=True)
class Blueprint:
    state: State
    agent: Address

    def __getitem__(self, address: Address) -> Spec:
        return self.state.specs[address]

    def id_of(self, address: Address) -> str:
        return self.state.rows[address].id

    def skills(self, node: Address) -> list[Address]:
        return [Address("skill", name) for name in self[node]["skills"]]

    def tools(self, node: Address) -> list[Address]:
        return [Address("tool", name) for name in self[node]["tools"]]

    def mode(self, node: Address) -> str:
        """As in WowBits, a node with no skills to run turns to its own model."""
        mode: str = self[node]["config"]["exec_mode"]
        return mode if mode in ("sequential", "parallel") and self[node]["skills"] else "llm"

    @cached_property
    def nodes(self) -> list[Address]:
        """The agent and every skill below it, once each."""
        return sorted(reachable([self.agent], self.skills), key=in_order)

    @cached_property
    def llm_nodes(self) -> list[Address]:
        return [node for node in self.nodes if self.mode(node) == "llm"]

    @cached_property
    def output_keys(self) -> frozenset[str]:
        return frozenset(filter(None, (self[n]["config"]["output_key"] for n in self.nodes)))


def blueprint(state: State, name: str) -> Blueprint:
    """Raises `WowbitsError`, with the reason, if the agent is missing or may not converse."""
    agent = Address("agent", name)
    spec = find(state, agent)
    if is_active_weni(spec):
        raise WowbitsError(f"{agent} has rules, so it does not converse. Use `wowbits trigger`.")
    if spec["status"] != "ACTIVE":
        raise WowbitsError(
            f"{agent} takes no messages: its status is {spec['status']}. "
            "Set `status: ACTIVE` and apply."
        )
    for cycle in cycles([agent], uses(state.specs)):
        path = " -> ".join(map(str, cycle))
        raise WowbitsError(f"{agent} cannot run, as its skills form a cycle: {path}.")
    if (mode := spec["config"]["exec_mode"]) != "llm" and not spec["skills"]:
        raise WowbitsError(f"{agent} is {mode}, but has no skills to run.")
    return Blueprint(state, agent)


def identifier(name: str) -> str:
    """A name as ADK wants it for apps and agents: an ASCII identifier other than `user`."""
    unaccented = "".join(
        c for c in unicodedata.normalize("NFKD", name) if not unicodedata.combining(c)
    )
    plain = re.sub(r"[^A-Za-z0-9_]", "_", unaccented)
    return plain if plain[:1].isalpha() and plain != "user" else f"agent_{plain}"
