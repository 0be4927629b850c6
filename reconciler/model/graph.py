"""Walks over the references between resources. None recurses, so depth is no limit."""

from collections.abc import Callable, Iterable, Iterator
from itertools import count, repeat
from typing import NamedTuple

from reconciler.model.address import Address
from reconciler.model.kinds import Node, Specs

MAX_DEPTH = 32  # levels of skills below an agent

Edges = Callable[[Address], Iterable[Address]]


class Link(NamedTuple):
    user: Address
    target: Address
    step: int | None = None  # counted from 1, if the target is a step of a sequence


def uses(specs: Specs) -> Edges:
    """The edges from each resource to what it refers to."""

    def edges(address: Address) -> list[Address]:
        spec = specs.get(address)
        return [target for _, target in spec.references()] if spec else []

    return edges


def links_between(specs: Specs) -> Iterator[Link]:
    for user, spec in specs.items():
        steps = count(1) if isinstance(spec, Node) and spec.is_sequential else repeat(None)
        for field, target in spec.references():
            step = next(steps) if field == "skills" else None
            if target in specs:
                yield Link(user, target, step)


def reachable(starts: Iterable[Address], edges: Edges) -> set[Address]:
    """The starts, and all that can be reached from them."""
    found = set(starts)
    pending = list(found)
    while pending:
        for target in edges(pending.pop()):
            if target not in found:
                found.add(target)
                pending.append(target)
    return found


def cycles(starts: Iterable[Address], edges: Edges) -> Iterator[list[Address]]:
    """Cycles that can be reached from the starts, each as a path that ends where it began."""
    done: set[Address] = set()
    for start in starts:
        if start in done:
            continue
        trail = {start: iter(edges(start))}
        while trail:
            current = next(reversed(trail))
            target = next(trail[current], None)
            if target is None:
                done.add(current)
                trail.popitem()
            elif target in trail:
                path = list(trail)
                yield [*path[path.index(target) :], target]
            elif target not in done:
                trail[target] = iter(edges(target))


def too_deep(specs: Specs, starts: Iterable[Address] | None = None) -> Iterator[Address]:
    """The agents and skills, of the starts or of all, with over `MAX_DEPTH` levels of skills below.

    A skill is named only if nothing above it is. Cycles are left for `cycles` to report.
    """

    def below(address: Address) -> list[Address]:
        spec = specs.get(address)
        return [Address("skill", name) for name in spec.skills] if isinstance(spec, Node) else []

    nodes = specs if starts is None else reachable(starts, below)
    # Each round keeps the nodes that have one more level of skills below them.
    deep = {address: skills for address in nodes if (skills := below(address))}
    for _ in range(MAX_DEPTH):
        deep = {a: skills for a, skills in deep.items() if not deep.keys().isdisjoint(skills)}
    if not any(cycles(deep, below)):
        yield from sorted(deep.keys() - {skill for skills in deep.values() for skill in skills})
