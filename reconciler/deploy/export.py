"""A database as the files of a project."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from pathlib import Path, PurePosixPath
from typing import Any

from reconciler.loading.discovery import Scope
from reconciler.loading.loader import load_project
from reconciler.loading.missing_files import find_missing_files
from reconciler.loading.secret_checks import secrets_in_file
from reconciler.loading.wowbits_format import field_keys
from reconciler.model.address import Address
from reconciler.model.data import sorted_keys, to_data
from reconciler.model.digests import digest
from reconciler.model.errors import Diagnostic, Invalid, WowbitsError, warning
from reconciler.model.kinds import Function, Node, Spec, Specs, files_of, in_order, of_type
from reconciler.model.kinds.function import REQUIREMENTS
from reconciler.model.secrets import KEEP, hide
from reconciler.model.state import State
from reconciler.planning.planner import plan_changes
from reconciler.render.documents import document, to_yaml
from reconciler.store.contents import read_contents
from reconciler.store.database import Database
from reconciler.store.reader import read_state


def export(
    database: Database, folder: Path, project: str | None
) -> tuple[list[Path], list[Diagnostic]]:
    """Write all the files or none. Returns them, and warnings of what they hold or cannot say.

    Only a setting can be `${keep}`. A key in a prompt or in code is written as it is, since the
    project would not work without it, and is warned of.
    """
    with database.snapshot() as transaction:
        state = read_state(transaction)
        groups = _projects(state, folder, project)
        specs = [spec for _, specs in groups.values() for spec in specs.values()]
        contents = read_contents(transaction, files_of(specs))
    files: dict[Path, bytes] = {}
    for root, (name, chosen) in groups.items():
        deployment = state.deployments.get(name)
        environment = deployment.environment if deployment else None
        files |= {root / p: c for p, c in _files(name, environment, chosen, contents).items()}
    create_all(files)
    found = (_mismatches(root, chosen, state) for root, (_, chosen) in groups.items())
    secrets = (secrets_in_file(path, content) for path, content in files.items())
    return list(files), [problem for problems in (*found, *secrets) for problem in problems]


def create_all(files: Mapping[Path, bytes]) -> None:
    folders = {folder for path in files for folder in path.parents if not folder.is_dir()}
    if taken := sorted(str(path) for path in (*files, *folders) if os.path.lexists(path)):
        raise WowbitsError(
            f"{taken[0]} exists, and export overwrites nothing. Choose an empty folder.",
            code="file-exists",
        )
    with ExitStack() as undo:
        for folder in sorted(folders):
            folder.mkdir()
            undo.callback(folder.rmdir)
        for path, content in files.items():
            with path.open("xb") as file:
                undo.callback(path.unlink)
                file.write(content)
        undo.pop_all()


def _projects(state: State, folder: Path, only: str | None) -> dict[Path, tuple[str, Specs]]:
    """One project if the database has at most one, and otherwise a folder for each."""
    owned: dict[str | None, dict[Address, Spec]] = defaultdict(dict)
    for address, row in state.rows.items():
        owned[row.owner][address] = row.spec
    if not state.rows or (only and only not in owned):
        whose = f' of the project "{only}"' if only else ""
        raise WowbitsError(
            f"The database holds no resource{whose}, so there is nothing to export.",
            code="nothing-owned",
        )
    if only:
        return {folder: (only, owned[only])}
    names = sorted(filter(None, owned))
    if len(names) <= 1:
        return {folder: (names[0] if names else folder.name, state.specs)}
    groups: dict[Path, tuple[str, Specs]] = {}
    for owner, specs in owned.items():
        name = owner or "unmanaged"
        while owner is None and name in names:
            name += "_"
        root = folder / _slug(name)
        if root in groups:
            root = root.with_name(f"{root.name}-{len(groups)}")
        groups[root] = name, specs
    return groups


def _files(
    name: str, environment: str | None, specs: Specs, contents: Mapping[str, bytes]
) -> dict[str, bytes]:
    used = {target for spec in specs.values() for _, target in spec.references()}
    header: dict[str, Any] = {"kind": "project", "name": name}
    if external := sorted(used - specs.keys(), key=in_order):
        header["external"] = list(map(str, external))
    functions = dict(of_type(Function, specs))
    shared = _shared_files(functions, contents)
    if shared:
        header["shared"] = sorted({"/".join(path.split("/")[:2]) for path in shared})
    if environment:
        header["environments"] = {environment: {}}
    documents = defaultdict(list, {"project.yaml": [header]})
    for address in sorted(specs, key=in_order):
        if not isinstance(spec := specs[address], Function):
            data = hide(spec, lambda *_: KEEP)
            data.pop("apm", None)  # a flag sets it, and no file can
            own_file = isinstance(spec, Node)
            file = f"{address.kind}s/{_slug(address.name)}" if own_file else f"{address.kind}s"
            documents[f"{file}.yaml"].append(document(address, sorted_keys(data)))
    code = _FunctionFiles(functions, contents)
    if code.documents:
        documents["functions.yaml"] = code.documents
    definitions = {path: to_yaml(docs).encode() for path, docs in documents.items()}
    return definitions | code.files | shared


def _shared_files(
    functions: Mapping[Address, Function], contents: Mapping[str, bytes]
) -> dict[str, bytes]:
    """A project has one version of its shared code. After a partial apply, take the commonest."""
    having = {address: spec.shared for address, spec in functions.items() if spec.shared}
    versions = {address: digest(files) for address, files in sorted(having.items())}
    counts = Counter(versions.values())
    if not (address := max(versions, key=lambda a: counts[versions[a]], default=None)):
        return {}
    return {_inside(address, f"shared/{p}"): contents[d] for p, d in having[address].items()}


class _FunctionFiles:
    """Lays functions out under functions/, with a document only where the layout cannot say all."""

    def __init__(self, specs: Mapping[Address, Function], contents: Mapping[str, bytes]) -> None:
        self.files: dict[str, bytes] = {}
        self.documents: list[dict[str, Any]] = []
        requirements = {spec.files.get(REQUIREMENTS) for spec in specs.values()}
        private = any(REQUIREMENTS in spec.private_files for spec in specs.values())
        shared = requirements.pop() if len(requirements) == 1 and not private else None
        if shared:
            self.files[f"functions/{REQUIREMENTS}"] = contents[shared]
        withheld = []
        for address in sorted(specs):
            spec = specs[address]
            own = {p: d for p, d in spec.files.items() if not (shared and p == REQUIREMENTS)}
            folder = self._place(address, spec, list(own))
            for path, file_digest in own.items():
                if path in spec.private_files:
                    withheld.append(re.sub(r"([*?\[\\ ])", r"\\\1", f"/{folder}/{path}"))
                else:
                    self.files[_inside(address, f"{folder}/{path}")] = contents[file_digest]
        if withheld:  # a checkout without these keeps the stored copies
            self.files[".gitignore"] = "".join(f"{path}\n" for path in withheld).encode()
            self.files[".wowbitsignore"] = "".join(f"!{path}\n" for path in withheld).encode()

    def _place(self, address: Address, spec: Function, paths: list[str]) -> str:
        file, name, folder = spec.entry_file, spec.entry_name, f"functions/{address.name}"
        settings: dict[str, Any] = {
            key: value
            for key, value in to_data(spec).items()
            if value and key in field_keys("function")
        }
        if name == address.name and paths == [f"{name}.py"]:
            folder = "functions"
        elif (file, name) != ("main.py", address.name):
            module = file.removesuffix(".py").replace("/", ".")
            settings["source"] = {"path": folder, "entrypoint": f"{module}.{name}"}
        if settings:
            self.documents.append({"kind": "function", "name": address.name} | settings)
        return folder


def _inside(address: Address, path: str) -> str:
    if ".." in PurePosixPath(path).parts or re.search(r"[/\\]", address.name) or "\\" in path:
        raise WowbitsError(
            f"{address} has a name or a path that no file can have. Rename it first.",
            code="bad-name",
        )
    return path


def _slug(name: str) -> str:
    """A safe file name. Resources whose names come to the same one share a file."""
    return re.sub(r"[^\w-]", "_", name.lower())[:60]


def _mismatches(root: Path, exported: Specs, state: State) -> Iterator[Diagnostic]:
    """Where the database holds what valid files cannot say, such as a cycle or a stray link."""
    try:
        project = load_project(Scope(root))
        desired = project.desired(next(iter(project.header.environments), None))
        changes = plan_changes(desired, state, find_missing_files(desired, state)).changes
    except Invalid as invalid:
        yield from (warning(d.code, d.message, d.place) for d in invalid.diagnostics)
        return
    for address in sorted(exported.keys() - desired.resources.keys()):
        yield warning(
            "bad-name",
            f"{address} has a name that a project cannot define, so it is not read back.",
        )
    for change in changes:
        before, after = change.before, change.after
        if (
            isinstance(before, Function)
            and isinstance(after, Function)
            and before.shared != after.shared
        ):
            yield warning(
                "mixed-shared",
                f"{change.address} has other shared code than the rest of the project, so the "
                "plan will give it theirs.",
            )
        elif change.damage or before != after:
            yield warning(
                "damaged-row", f"{change.address} is not stored cleanly, so the plan will mend it."
            )
