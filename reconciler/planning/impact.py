"""Which agents a change reaches, and what they can reach that they could not before."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import cache

from reconciler.model.address import Address
from reconciler.model.data import value_at
from reconciler.model.grants import connector_variables, grants_of
from reconciler.model.graph import reachable, uses
from reconciler.model.kinds import Connector, Function, Spec, Specs, in_order, of_type
from reconciler.model.plan import Change, Gain
from reconciler.model.release import ReadContents
from reconciler.model.secrets.settings import secret_names
from reconciler.planning.diff import Diff


class _Graph:
    """All resources at one moment. A function may depend on any active connector."""

    def __init__(self, specs: Mapping[Address, Spec]) -> None:
        self.specs = specs
        self._uses = uses(specs)
        self._walked = cache(self.edges)  # many agents may reach the same resources
        self._connectors = [a for a, connector in of_type(Connector, specs) if connector.is_active]

    def edges(self, address: Address) -> Iterable[Address]:
        return self._connectors if address.kind == "function" else self._uses(address)

    def reach(self, agent: Address) -> set[Address]:
        if agent not in self.specs:
            return set()
        return {address for address in reachable([agent], self._walked) if address in self.specs}

    def agents_above(self, targets: set[Address]) -> set[Address]:
        if all(address in targets for address in self.specs if address.kind == "agent"):
            return {address for address in targets if address.kind == "agent"}  # a first plan
        users = defaultdict(list)
        for address in self.specs:
            for target in self.edges(address):
                users[target].append(address)
        return {a for a in reachable(targets, lambda a: users.get(a, ())) if a.kind == "agent"}


class _Secrets:
    """The names of the secrets that each resource of a graph holds, or is given."""

    def __init__(self, specs: Specs, code: Mapping[str, bytes]) -> None:
        self._specs, self._code = specs, code
        self._connectors = {address.name: spec for address, spec in of_type(Connector, specs)}
        self._variables = connector_variables(self._connectors)
        self._of = cache(self._find)

    def within(self, addresses: set[Address]) -> set[str]:
        return {name for address in addresses for name in self._of(address)}

    def _find(self, address: Address) -> tuple[str, ...]:
        spec = self._specs[address]
        if isinstance(spec, Connector):  # its settings count for the functions that get them
            return ()
        found = secret_names(address.name, spec)
        if isinstance(spec, Function):
            grants = grants_of(spec, self._code)
            found.update(grants.listed(self._variables))
            for name, key, _ in (self._variables[v] for v in self._variables if grants.allows(v)):
                connector = self._connectors[name]
                only = connector.with_value(("config",), {key: value_at(connector.config, (key,))})
                found |= secret_names(name, only)
        return tuple(found)


def with_impact(
    diff: Diff, changes: list[Change], read_contents: ReadContents
) -> tuple[list[Change], list[Gain]]:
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
    reach = {agent: (before.reach(agent), after.reach(agent)) for agent in sorted(agents)}
    reached = [before.specs[a] for had, _ in reach.values() for a in had]
    reached += [after.specs[a] for _, has in reach.values() for a in has]
    code = read_contents({d for spec in reached if isinstance(spec, Function) for d in _code(spec)})
    old, new = _Secrets(before.specs, code), _Secrets(after.specs, code)
    for agent, (had, has) in reach.items():
        for node in (had | has) & affects.keys():
            affects[node].append(agent)
        if gain := _gain(agent, has - had, new.within(has) - old.within(had), after):
            gains.append(gain)
    pairs = zip(changes, nodes, strict=True)
    return [change._replace(affects=tuple(affects[node])) for change, node in pairs], gains


def _code(function: Function) -> Iterator[str]:
    files = (*function.files.items(), *function.shared.items())
    return (digest for path, digest in files if path.endswith((".py", ".sh")))


def _gain(agent: Address, new: set[Address], secrets: set[str], after: _Graph) -> Gain | None:
    tools = {address for address in new if address.kind == "tool"}
    # A new tool stands for its function. One that an old tool now calls is named itself.
    implied = {target for tool in tools for target in after.edges(tool)}
    named = {a for a in new if a.kind == "mcp" or (a.kind == "function" and a not in implied)}
    if not (tools or named or secrets):
        return None
    return Gain(agent, tuple(sorted(tools | named, key=in_order)), tuple(sorted(secrets)))
