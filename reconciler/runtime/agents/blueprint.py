"""One agent of a release with its skills, checked so that it can answer."""

import re
import unicodedata
from dataclasses import dataclass, field
from functools import cached_property
from typing import Self

from reconciler.model.address import Address
from reconciler.model.errors import WowbitsError
from reconciler.model.graph import MAX_DEPTH, cycles, reachable, too_deep, uses
from reconciler.model.kinds import Agent, Node, in_order
from reconciler.model.release import Release


@dataclass(frozen=True)
class Blueprint:
    release: Release
    agent: Address
    _fewest: dict[Address, int] = field(default_factory=dict, compare=False, repr=False)

    @classmethod
    def of(cls, release: Release, name: str) -> Self:
        """Raises `WowbitsError`, with the reason, if the agent is missing or takes no messages."""
        agent, spec = Address("agent", name), release.get(Agent, name)
        if spec.has_rules:
            raise WowbitsError(
                f"{agent} has rules, so it takes payloads and not messages. Use `wowbits trigger`.",
                code="agent-has-rules",
            )
        if spec.status != "ACTIVE":
            raise WowbitsError(
                f"{agent} takes no messages: its status is {spec.status}. "
                f"Set `status: ACTIVE`{' and apply' if release.is_deployed else ''}.",
                code="agent-not-active",
            )
        for cycle in cycles([agent], uses(release.specs)):
            path = " -> ".join(map(str, cycle))
            message = f"{agent} cannot run, as its skills form a cycle: {path}."
            raise WowbitsError(message, code="cycle")
        if any(too_deep(release.specs, [agent])):
            message = f"{agent} cannot run, as it has over {MAX_DEPTH} levels of skills below it."
            raise WowbitsError(message, code="too-deep")
        if (mode := spec.config.exec_mode) != "llm" and not spec.skills:
            raise WowbitsError(f"{agent} is {mode}, but has no skills to run.", code="no-skills")
        return cls(release, agent)

    def __getitem__(self, node: Address) -> Node:
        return self.release.node(node)

    def id_of(self, node: Address) -> str:
        return self.release.ids[node]

    def skills(self, node: Address) -> list[Address]:
        return [Address("skill", name) for name in self[node].skills]

    def mode(self, node: Address) -> str:
        """As in WowBits, a node with no skills to run calls its own model."""
        mode = self[node].config.exec_mode
        return mode if mode in ("sequential", "parallel") and self[node].skills else "llm"

    def fewest_model_calls(self, node: Address) -> int:
        """How many `llm` nodes one run of this node starts, if none of them calls a skill."""
        if self.mode(node) == "llm":
            return 1
        if node not in self._fewest:
            self._fewest[node] = sum(map(self.fewest_model_calls, self.skills(node)))
        return self._fewest[node]

    @cached_property
    def nodes(self) -> list[Address]:
        """The agent and every skill below it, once each."""
        return sorted(reachable([self.agent], self.skills), key=in_order)

    @cached_property
    def llm_nodes(self) -> list[Address]:
        return [node for node in self.nodes if self.mode(node) == "llm"]

    @cached_property
    def output_keys(self) -> frozenset[str]:
        return frozenset(filter(None, (self[n].config.output_key for n in self.nodes)))


def identifier(name: str) -> str:
    """A name as ADK wants it for apps and agents: an ASCII identifier other than `user`."""
    unaccented = "".join(
        c for c in unicodedata.normalize("NFKD", name) if not unicodedata.combining(c)
    )
    plain = re.sub(r"[^A-Za-z0-9_]", "_", unaccented)
    return plain if plain[:1].isalpha() and plain != "user" else f"agent_{plain}"
