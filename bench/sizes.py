"""Plans and applies at each size, beside the floor and the peers."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from pathlib import Path

from bench import peers, workload
from bench.measure import Cost, apply, middle, plan

NewDatabase = Callable[[], AbstractContextManager[str]]


def ours(root: Path, new_database: NewDatabase, times: int) -> dict[str, Cost]:
    """Each round takes every measure once, so that a slow minute touches them all alike."""
    costs = defaultdict(list)
    for _ in range(times):
        with new_database() as url:
            costs["first plan"].append(plan(root, url, changes=True))
            costs["first apply"].append(apply(root, url))
            costs["plan, no change"].append(plan(root, url))
            costs["floor"].append(peers.floor(root, url))
            workload.change_one_line(root)
            costs["plan, one change"].append(plan(root, url, changes=True))
            costs["apply, one change"].append(apply(root, url))
    return {case: middle(found) for case, found in costs.items()}


def theirs(
    python: Path, root: Path, new_database: NewDatabase, times: int
) -> Iterator[tuple[str, Cost]]:
    rounds = []
    for _ in range(times):
        with new_database() as url:
            rounds.append([peers.wowbits_cli(python, root, url) for _ in ("load", "reload")])
    yield from zip(("load", "reload"), map(middle, zip(*rounds, strict=True)), strict=True)
