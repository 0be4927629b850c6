"""Which agents a change reaches."""

from collections import defaultdict
from collections.abc import Iterator

from reconciler.model.address import Address
from reconciler.model.desired import Desired
from reconciler.model.grants import connector_variables, grants_of
from reconciler.model.graph import reachable
from reconciler.model.kinds import Connector, Function, Tool, of_type
from reconciler.model.kinds.spec import same


def affected_agents(base: Desired, head: Desired) -> set[str]:
    """The agents that have changed, or that reach something that has.

    Defaults, prompt files and shared code need no rule of their own, as the specs include them.
    """
    before, after = base.resources, head.resources
    changed = set(before.keys() ^ after.keys())
    changed.update(a for a in before.keys() & after.keys() if not same(before[a], after[a]))
    changed.update(_given_other_variables(base, head), _given_other_weni_settings(head, changed))
    # A link that was removed has changed its user, so the head's links are enough.
    users = defaultdict(list)
    for address, spec in after.items():
        for _, target in spec.references():
            users[target].append(address)
    reached = reachable(changed, users.__getitem__)
    return {address.name for address in reached if address.kind == "agent" and address in after}


def variables_of(desired: Desired) -> dict[str, str]:
    """The variables that the project's connectors offer to functions."""
    connectors = {address.name: spec for address, spec in of_type(Connector, desired.resources)}
    return {name: value for name, (_, _, value) in connector_variables(connectors).items()}


def _given_other_variables(base: Desired, head: Desired) -> list[Address]:
    """The functions that get a connector's setting which has changed."""
    names = {name for name, _ in variables_of(base).items() ^ variables_of(head).items()}
    functions = of_type(Function, head.resources) if names else ()
    return [a for a, spec in functions if any(map(grants_of(spec, head.contents).allows, names))]


def _given_other_weni_settings(head: Desired, changed: set[Address]) -> Iterator[Address]:
    """A Weni tool gets the constants of the agent that defines it, whichever agent calls it."""
    for address, tool in of_type(Tool, head.resources):
        if tool.weni_owner(address.name) in changed:
            yield address
