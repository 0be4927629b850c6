"""Which agents a change reaches, and what they can reach that they could not before."""

from collections import defaultdict
from collections.abc import Mapping
from functools import cache

from reconciler.model.address import Address
from reconciler.model.graph import reachable, uses
from reconciler.model.kinds import Connector, Spec, in_order, of_type
from reconciler.model.plan import Change, Gain
from reconciler.model.secrets import secret_names
from reconciler.planning.diff import Diff


class _Graph:
    """All resources at one moment. Functions receive the settings of every active connector."""

    def __init__(self, specs: Mapping[Address, Spec]) -> None:
        self.specs = specs
        self._uses = cache(uses(specs))
        self._connectors = [a for a, connector in of_type(Connector, specs) if connector.is_active]

    def edges(self, address: Address) -> list[Address]:
        return self._connectors if address.kind == "function" else list(self._uses(address))

    def reach(self, agent: Address) -> set[Address]:
        return reachable([agent], self.edges) & self.specs.keys()

    def agents_above(self, targets: set[Address]) -> set[Address]:
        users = defaultdict(list)
        for address in self.specs:
            for target in self.edges(address):
                users[target].append(address)
        return {a for a in reachable(targets, users.__getitem__) if a.kind == "agent"}

    def secrets(self, addresses: set[Address]) -> set[str]:
        return {name for a in addresses for name in secret_names(a.name, self.specs[a])}


def with_impact(diff: Diff, changes: list[Change]) -> tuple[list[Change], list[Gain]]:
    if not changes:
        return [], []
    before, after = _Graph(diff.before), _Graph(diff.after)
    nodes = [diff.renamed(c.address) if c.action == "delete" else c.address for c in changes]
    affects: dict[Address, list[Address]] = {node: [] for node in nodes}
    gains = []
    # A link that the plan removes belongs to a resource that changes, so looking up from the
    # changes in the later graph finds every agent, except those that lose a connector.
    agents = after.agents_above(set(nodes))
    if any(node.kind == "connector" for node in nodes):
        agents |= before.agents_above(set(nodes))
    for agent in sorted(agents):
        had, has = before.reach(agent), after.reach(agent)
        for node in (had | has) & affects.keys():
            affects[node].append(agent)
        if gain := _gain(agent, has - had, after.secrets(has) - before.secrets(had), after):
            gains.append(gain)
    pairs = zip(changes, nodes, strict=True)
    return [change._replace(affects=tuple(affects[node])) for change, node in pairs], gains


def _gain(agent: Address, new: set[Address], secrets: set[str], after: _Graph) -> Gain | None:
    tools = {address for address in new if address.kind == "tool"}
    # A new tool stands for its function. One that an old tool now calls is named itself.
    implied = {target for tool in tools for target in after.edges(tool)}
    named = {a for a in new if a.kind == "mcp" or (a.kind == "function" and a not in implied)}
    if not (tools or named or secrets):
        return None
    return Gain(agent, tuple(sorted(tools | named, key=in_order)), tuple(sorted(secrets)))
