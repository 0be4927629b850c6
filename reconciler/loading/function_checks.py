"""What can be told of a function without running it."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from reconciler.loading.checked import Checked
from reconciler.loading.functions import FunctionSource
from reconciler.loading.text import not_text
from reconciler.model.address import Address
from reconciler.model.code import outline
from reconciler.model.digests import canonical
from reconciler.model.errors import Diagnostic, Place
from reconciler.model.kinds.function import REQUIREMENTS


class Fault(NamedTuple):
    diagnostic: Diagnostic
    storable: bool = True  # whether the function could still deploy, were nothing to use it


def check_function(
    address: Address, function: FunctionSource, contents: Mapping[str, bytes], checked: Checked
) -> list[Fault]:
    wants_class = bool(function.declared and function.declared.is_class)
    facts = [function.entry_file, function.entry_name, wants_class, function.files]
    digest = checked.digest(canonical(facts).encode())
    if checked.is_known(digest):
        faults = []
    else:
        faults = list(_faults(address, function, contents, wants_class))
    if not faults:
        checked.passed.add(digest)
    return faults


def _faults(
    address: Address, function: FunctionSource, contents: Mapping[str, bytes], wants_class: bool
) -> Iterator[Fault]:
    if function.entry_file not in function.files:
        place = function.declared.spot.at("entrypoint") if function.declared else function.at()
        message = f"{address} has no file {function.entry_file}, or that file is ignored."
        yield Fault(Diagnostic("no-entry-file", message, place), storable=False)
    for path, digest in function.files.items():
        is_entry = path == function.entry_file
        must_be_text = is_entry or path == REQUIREMENTS
        if must_be_text and (unreadable := not_text(contents[digest], function.file(path))):
            yield Fault(unreadable, storable=False)
        elif path.endswith(".py"):
            found = outline(contents[digest], function.entry_name if is_entry else None)
            problem = found.problem
            if is_entry and wants_class and not found.is_class and not problem:
                problem = f'has no class "{function.entry_name}" of its own'
            if problem:
                place = Place(Path(function.file(path)), found.line, found.column)
                yield Fault(Diagnostic("bad-code", f"{address} {problem}.", place))
