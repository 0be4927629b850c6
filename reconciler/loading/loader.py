"""Reads what a scope covers: first the YAML, then the functions that it names or lies beside."""

import shlex
from collections.abc import Collection, Iterator
from pathlib import Path

from reconciler.loading.checked import Checked
from reconciler.loading.checkout import Needs
from reconciler.loading.definitions import Definition, Header, merge_copies
from reconciler.loading.discovery import (
    STUDIO,
    Scope,
    enclosing_project,
    is_ours,
    is_searched,
    yaml_files,
)
from reconciler.loading.documents import Reading, read_file
from reconciler.loading.function_checks import FunctionChecks
from reconciler.loading.function_set import FunctionSet
from reconciler.loading.functions import FunctionReader, source_folder
from reconciler.loading.project import Project
from reconciler.loading.prompts import Prompts
from reconciler.loading.shared import read_shared
from reconciler.loading.tree import Tree
from reconciler.loading.yaml_source import Parsed, Spot, YamlFile
from reconciler.model.errors import Diagnostic, Place, WowbitsError, raise_errors, warning
from reconciler.model.outlines import outlining

_SHARED_DEFINITION = (
    "This definition lies in a shared folder, whose files are shipped as code and define nothing. "
    "Move it out, or share a folder below this one."
)


def load_project(
    scope: Scope,
    known_valid: Collection[str] = (),
    *,
    trusts_code: bool = False,
    parsed: Parsed | None = None,
) -> Project:
    """`known_valid` holds digests that an earlier apply recorded; see `Checked`."""
    tree, checked = Tree(scope.root, scope.database), Checked(known_valid, trusts_code=trusts_code)
    problems: list[Diagnostic] = []
    reader = FunctionReader(tree, scope.functions or scope.root / "functions", problems)
    # What needs no YAML comes first, as helper processes may still be parsing that.
    checks_all_code = not (known_valid or trusts_code)
    lone_files = list(reader.lone_files()) if scope.whole and (checks_all_code or parsed) else []
    with outlining(lone_files if checks_all_code else []):
        readings, skipped = _read_yaml(scope, tree, checked, parsed)
    problems += (problem for reading in readings for problem in reading.problems)
    prompts = Prompts(tree, problems, checked)
    written = [prompts.in_definition(d) for reading in readings for d in reading.definitions]
    header = prompts.in_header(_one_header(readings, problems))
    if scope.functions:
        written += _said_of_functions(tree, scope.functions)
    elif scope.whole and header.spot:
        problems += _misplaced(header.spot, scope.root)
    elif not scope.whole and header.spot:
        written += _env_said_elsewhere(scope, tree, written)

    unread = tuple(text for reading in readings for text in reading.unread)
    shared = read_shared(header, reader)
    shared.has_errors |= any(b"shared" in text for text in unread)
    functions = FunctionSet(scope, reader, shared, written)
    others = [definition for definition in written if definition.address.kind != "function"]
    definitions = merge_copies([*functions.definitions(), *others], problems)
    checks = FunctionChecks(reader, shared, checked)
    checks.check_shared()
    faults = checks.check(functions.sources)
    for address, uninstallable in functions.uninstallable.items():
        faults[address] = [*uninstallable, *faults.get(address, ())]
    for reading in readings:
        tree.note_read(str(reading.file.path))
    needed = [reader.folder] if scope.whole or scope.functions else []
    needed += {f.folder for f in functions.sources.values() if not f.single}
    needs = Needs(tree, [*needed, *(scope.files or ())], searches=scope.whole)
    problems[:0] = needs.flaws(skipped)
    if scope.whole and not (readings or problems or tree.problems):
        raise WowbitsError(
            f"{scope.root} holds no definition: no agents.yaml, no agent_studio/, and no YAML "
            "with `kind:` or `agents:`. Pass the project's folder as PATH, or start a project "
            f"there with `wowbits setup --root-dir {shlex.quote(str(scope.root))}`.",
            code="no-definition",
        )
    return Project(
        scope=scope,
        tree=tree,
        header=header,
        definitions=definitions,
        cases=tuple(case for reading in readings for case in reading.cases),
        function_folders=functions.sources,
        function_faults=faults,
        shared=shared,
        if_missing=frozenset(functions.if_missing),
        contents=reader.contents,
        skipped=tuple(map(tree.relative, skipped)),
        unread=unread,
        problems=(*problems, *tree.problems),
        checked=checked,
        adopts=_is_part_of_whole(scope, tree, header),
        dirty=needs.differ_from_commit(),
    )


def read_header(file: Path) -> Header:
    """The `kind: project` of a file, for commands that need no more than the project's name."""
    reading = read_file(YamlFile(file), Checked(), only=["project"])
    if not reading.headers:
        raise_errors(reading.problems)
    return _one_header([reading], [])


def _read_yaml(
    scope: Scope, tree: Tree, checked: Checked, parsed: Parsed | None
) -> tuple[list[Reading], list[Path]]:
    """The files that are ours or do not parse, and the paths of the others."""
    if scope.files is not None:
        readings = [read_file(YamlFile(path), checked) for path in scope.files]
        if scope.project_file and scope.project_file not in scope.files:
            readings.append(read_file(YamlFile(scope.project_file), checked, only=["project"]))
        return readings, []
    readings, skipped = [], []
    for path in yaml_files(tree):
        file = YamlFile(path, parsed)
        if file.fault or is_ours(file, scope.root):
            readings.append(read_file(file, checked))
        else:
            skipped.append(path)
    # Which folders are functions is known only now. YAML in them is their data, or their tests.
    declared = [(d.source, d.file) for r in readings for d in r.definitions if d.source]
    folders = {source_folder(source) for source, _ in declared}
    shared = {tree.find(*named) for r in readings for h in r.headers for named in h.shared_paths}
    if folders := (folders | shared) - {scope.root}:
        declaring = {file for _, file in declared} | {r.file.path for r in readings if r.headers}
        skipped = [path for path in skipped if folders.isdisjoint(path.parents)]
        kept = []
        for reading in readings:
            path = reading.file.path
            within = folders.intersection(path.parents)
            if path in declaring or not within:
                kept.append(reading)
            elif within <= shared and reading.definitions and not reading.problems:
                tree.problems.append(Diagnostic("bad-shared", _SHARED_DEFINITION, Place(path)))
        readings = kept
    return readings, skipped


def _said_of_functions(tree: Tree, folder: Path) -> list[Definition]:
    """What the project's YAML says of the functions in a folder. Its errors are not reported."""
    files = (file for file in map(YamlFile, yaml_files(tree)) if is_ours(file, tree.root))
    written = (d for file in files for d in read_file(file, Checked()).definitions)
    functions = [definition for definition in written if definition.address.kind == "function"]

    def lies_inside(function: Definition) -> bool:
        if function.source:
            return folder in (source_folder(function.source) or folder).parents
        return any((folder / f"{function.address.name}{end}").exists() for end in (".py", ""))

    inside = {function.address for function in functions if lies_inside(function)}
    return [function for function in functions if function.address in inside]


def _env_said_elsewhere(scope: Scope, tree: Tree, written: list[Definition]) -> list[Definition]:
    """The `env` that other files give to the functions which a run of one file defines."""
    defined = {d.address for d in written if d.address.kind == "function"}
    own = scope.files or ()
    paths = (path for path in (yaml_files(tree) if defined else ()) if path not in own)
    files = (YamlFile(path) for path in paths if b"env" in path.read_bytes())
    others = (
        d for f in files if is_ours(f, tree.root) for d in read_file(f, Checked()).definitions
    )
    return [
        Definition(d.address, {"env": d.fields["env"]}, d.locator, d.file)
        for d in others
        if d.address in defined and d.fields.get("env")
    ]


def _is_part_of_whole(scope: Scope, tree: Tree, header: Header) -> bool:
    """Whether a run of the whole project would read the files that this run reads."""
    return header.name is None or all(is_searched(tree, path) for path in scope.files or ())


def _misplaced(header: Spot, root: Path) -> Iterator[Diagnostic]:
    """A `kind: project` from which other commands would take another folder for the root."""
    folder = header.file.path.parent
    if folder in (root, root / STUDIO):
        return
    if (folder / "functions").is_dir():
        message = f"This project's functions lie beside this file. Give {folder} as the PATH."
        yield Diagnostic("misplaced-project", message, header.at())
    elif enclosing_project(root)[1] is None:
        message = f"A run of one file would not find this `kind: project`. Move it to {root}."
        yield warning("misplaced-project", message, header.at())


def _one_header(readings: list[Reading], problems: list[Diagnostic]) -> Header:
    first, *others = [header for reading in readings for header in reading.headers] or [Header()]
    for other in others:
        message = f"There can be only one `kind: project`, and {first.at()} has another."
        problems.append(Diagnostic("second-project", message, other.at()))
    return first
