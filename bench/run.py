"""Prints each figure as it is measured. `python -m bench.run --help` lists the choices."""

import argparse
import compileall
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import reconciler
from bench import peers, sizes, wire, workload
from tests.support.postgres import running_server, scratch_database

LARGEST_FOR_PEERS = 1000


@contextmanager
def project(agents: int) -> Iterator[Path]:
    with TemporaryDirectory() as folder:
        workload.write_project(Path(folder, "project"), agents)
        yield Path(folder, "project")


@contextmanager
def new_sqlite() -> Iterator[str]:
    with TemporaryDirectory() as folder:
        yield f"sqlite:///{folder}/wowbits.db"


def show(agents: int, subject: str, figures: Iterable[tuple[str, object]]) -> None:
    for case, figure in figures:
        print(f"N={agents:<6} {subject:<24} {case:<44} {figure}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--agents", type=int, nargs="+", default=[1, 100, 1000, 10_000])
    parser.add_argument("--times", type=int, default=3, help="runs behind each median")
    parts = ["ours", "peers", "wire", "shared"]
    parser.add_argument("--parts", nargs="+", choices=parts, default=parts)
    options = parser.parse_args()
    times = options.times
    compileall.compile_dir(reconciler.__path__[0], quiet=1)  # as pip does when it installs
    with running_server(durable=True) as server, TemporaryDirectory() as scratch:
        databases = {"PostgreSQL": partial(scratch_database, server), "SQLite": new_sqlite}
        python = peers.install_wowbits_cli(Path(scratch)) if "peers" in options.parts else None
        for agents in options.agents:
            with project(agents) as root:
                for name, new in databases.items() if "ours" in options.parts else ():
                    show(agents, name, sizes.ours(root, new, times).items())
                if python and agents <= LARGEST_FOR_PEERS:
                    for name, new in databases.items():
                        show(agents, f"wowbits-cli, {name}", sizes.theirs(python, root, new, times))
                    found = sizes.beside_terraform(root, agents, databases["PostgreSQL"], times)
                    missing = [("not measured", "install Terraform or OpenTofu")]
                    show(agents, "Terraform", found if peers.TERRAFORM else missing)
        if "shared" in options.parts:
            figures = sizes.shared_library(databases["PostgreSQL"], times)
            show(1000, "functions share 50 files", figures)
        trials = [(wire.round_trips, agents) for agents in options.agents]
        trials += [(wire.many_applies, 100), (wire.large_function, 1)]
        for trial, agents in trials if "wire" in options.parts else ():
            with project(agents) as root, scratch_database(server) as url:
                show(agents, "PostgreSQL", trial(root, url, times))


if __name__ == "__main__":
    main()
