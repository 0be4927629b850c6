"""Plans and applies at each size, beside the floor and the peers."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from pathlib import Path
from tempfile import TemporaryDirectory

from bench import peers, workload
from bench.measure import Cost, apply, median, middle, plan
from tests.support.workspace import Workspace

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


def shared_library(
    new_database: NewDatabase, times: int, functions: int = 1000, files: int = 50
) -> Iterator[tuple[str, object]]:
    """The same functions with and without a shared library, in turns."""
    costs, stored = defaultdict(list), {}
    with TemporaryDirectory() as folder:
        roots = {library: Path(folder, str(library)) for library in (0, files)}
        for library, root in roots.items():
            workload.write_functions(root, functions, library)
        for library, root in [*roots.items()] * times:
            with new_database() as url:
                costs["first plan", library].append(plan(root, url, changes=True))
                apply(root, url)
                costs["plan, no change", library].append(plan(root, url))
                query = "SELECT count(*) FROM reconciler_contents"
                ((stored[library],),) = Workspace(root, url).sql(query)
    for case in ("first plan", "plan, no change"):
        alone, sharing = (middle(costs[case, library]) for library in roots)
        yield case, f"{sharing}; {sharing.seconds / alone.seconds:.2f} times that without ({alone})"
    yield "files stored", f"{stored[files]:,}, and {stored[0]:,} without"


def beside_terraform(
    root: Path, agents: int, new_database: NewDatabase, times: int
) -> Iterator[tuple[str, object]]:
    """The two take turns, so that a slow minute touches both alike."""
    empty, applied = root.with_name("terraform-empty"), root.with_name("terraform-applied")
    for folder in (empty, applied):
        peers.prepare_terraform(folder, root, agents)
    if agents < 1000:
        yield "first apply", peers.terraform(applied, "apply", "-auto-approve")
    else:
        peers.write_terraform_state(applied)
    with new_database() as url:
        apply(root, url)
        rounds = [
            (
                peers.terraform(empty, "plan"),
                median(lambda: plan(root, url), 3),
                peers.terraform(applied, "plan", "-detailed-exitcode"),  # which fails on a change
            )
            for _ in range(times)
        ]
    first, our, again = map(middle, zip(*rounds, strict=True))
    for case, cost in (("first plan", first), ("plan, no change", again)):
        ratio = cost.seconds / our.seconds
        yield case, f"{cost}; {ratio:.1f} times our plan with no change ({our})"


def theirs(
    python: Path, root: Path, new_database: NewDatabase, times: int
) -> Iterator[tuple[str, Cost]]:
    rounds = []
    for _ in range(times):
        with new_database() as url:
            rounds.append([peers.wowbits_cli(python, root, url) for _ in ("load", "reload")])
    yield from zip(("load", "reload"), map(middle, zip(*rounds, strict=True)), strict=True)
