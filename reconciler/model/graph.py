"""Walks over the references between resources. None recurses, so depth is no limit."""

from collections.abc import Callable, Iterable, Iterator, Mapping

from reconciler.model.address import Address
from reconciler.model.specs import Spec, references

Edges = Callable[[Address], Iterable[Address]]


def uses(specs: Mapping[Address, Spec]) -> Edges:
    """The edges from each resource to what it refers to."""

    def edges(address: Address) -> list[Address]:
        return [target for _, target in references(address.kind, specs.get(address, {}))]

    return edges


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
