"""Looks for the files that the last apply read and this checkout did not supply."""

from itertools import chain
from pathlib import Path

from reconciler.loading.tree import Tree
from reconciler.model.address import Address
from reconciler.model.desired import Desired, MissingFiles
from reconciler.model.state import State


def find_missing_files(desired: Desired, state: State) -> MissingFiles:
    root = desired.checkout.root
    if root is None:
        return MissingFiles()
    tree, records = Tree(root), state.records
    unread = {record.source for record in records} - {*desired.sources.values()}
    ignored = frozenset(file for file in unread if file and tree.hides(root / file))
    # A function may be stored under its name, its former name, or one that was given by hand.
    live = ((address, row.spec) for address, row in state.rows.items())
    applied = ((record.address, record.spec) for record in records)
    stored = [pair for pair in chain(live, applied) if pair[1].withheld_files()]
    heirs = {Address(a.kind, former): a for a, former in desired.renamed_from.items()}
    kept = frozenset(
        (address, path)
        for stored_as, spec in stored
        for path in spec.withheld_files()
        for address in (stored_as, heirs.get(stored_as, stored_as))
        if address in desired.checkout.folders
        and tree.brings_back(Path(desired.checkout.folders[address], path))
    )
    return MissingFiles(ignored, kept)
