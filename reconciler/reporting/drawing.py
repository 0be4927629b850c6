"""The part of the graph of resources that a picture shows. It holds names, and no values."""

from typing import NamedTuple

from reconciler.model.address import Address
from reconciler.model.graph import Link, links_between, reachable, uses
from reconciler.model.kinds import Specs, agents_first
from reconciler.model.plan import Plan

_MOST_DRAWN = 24


class Drawing(NamedTuple):
    nodes: tuple[Address, ...] = ()  # agents first
    links: tuple[Link, ...] = ()
    removed: tuple[Link, ...] = ()  # the links that a plan takes away


def draw(specs: Specs) -> Drawing:
    nodes = sorted(specs, key=agents_first)
    return Drawing(tuple(nodes), tuple(links_between({node: specs[node] for node in nodes})))


def draw_plan(plan: Plan) -> Drawing:
    """The changed resources, their agents and what lies between, unless that is too much to see."""
    changed = {c.address: spec for c in plan.changes if (spec := c.after or c.before)}
    shown = changed.keys() | {agent for change in plan.changes for agent in change.affects}
    if not 0 < len(shown) <= _MOST_DRAWN:
        return Drawing()
    specs = plan.state.specs | {**plan.desired.resources} | changed
    edges = uses(specs)
    below = reachable(shown, edges)
    while users := {a for a in below - shown if not shown.isdisjoint(edges(a))}:
        shown |= users
        if len(shown) > _MOST_DRAWN:
            return Drawing()
    removed = [
        Link(change.address, target)
        for change in plan.changes
        for _, target in (change.before.references() if change.before else ())
        if target in shown and target not in edges(change.address)
    ]
    return draw({a: specs[a] for a in shown & specs.keys()})._replace(removed=tuple(removed))
