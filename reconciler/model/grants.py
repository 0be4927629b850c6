"""Which secret variables a function gets. The plan shows them, and its worker gets no others.

The code is only searched, with no syntax tree, because a first plan reads every function.
"""

import re
import sys
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import lru_cache
from typing import NamedTuple

from reconciler.model.digests import canonical
from reconciler.model.kinds import Connector, Function
from reconciler.model.secrets import is_secret_name

_NOT_SECRETS = {"PWD", "OLDPWD"}  # their names only look like those of passwords

_COMMENT_LINE = re.compile(r"\n[ \t]*#.*")
_QUOTED = re.compile(r"""["']([A-Za-z_][\w.]*)(?=["'])""")
_EXPANDED = re.compile(r"\$\{?([A-Z_][A-Z0-9_]*)\b")
_READ = re.compile(r"""(?:environ\[|environ\.get\(|getenv\()\s*["'](\w+)["']\s*[\]),=]""")
_SETTINGS_FIELD = re.compile(r"\n[ \t]+(\w+):[ \t]*\w")  # pydantic-settings reads it in any case
_IMPORT = re.compile(
    r"[\n;:][ \t]*(?:from[ \t]+([\w.]+)[ \t]+)?import\b[ \t]*"
    r"(\([^()]*\)|(?:[\w., \t*]|\\\r?\n)+)"
)
_IMPORTED_NAME = re.compile(r"(?:^|[,(])[\s\\]*([\w.]+)(?:\s+as\s+\w+)?\s*(?=[,)]|$)")
# Their clients come in other packages too, as `langchain_openai` or `browser_use.ChatOpenAI`.
MODEL_PROVIDER = re.compile("OPENAI|ANTHROPIC|GEMINI|GROQ|MISTRAL|COHERE|DEEPSEEK|OPENROUTER")


@dataclass(frozen=True)
class Grants:
    """What a function's code and its `env` ask for."""

    names: frozenset[str]  # the variables that its code names, secret or not
    packages: frozenset[str]  # a pattern for each package that it imports, such as OPENAI_*
    env: frozenset[str]  # the names and patterns that its definition lists
    strings: frozenset[str]  # every word that it has in quotes, such as a Weni credential's key

    def allows(self, variable: str) -> bool:
        """Whether it gets the variable, given that this is a secret or a connector's."""
        patterns = self.packages | self.env
        return variable in self.names or any(fnmatchcase(variable, p) for p in patterns)

    def listed(self, of_connectors: Collection[str] = ()) -> list[str]:
        """The names and patterns to show. `of_connectors` are the connectors' variables."""
        named = {name for name in self.names if name in of_connectors or is_secret_variable(name)}
        return sorted(named | self.packages | self.env)


def is_secret_variable(name: str) -> bool:
    return name not in _NOT_SECRETS and is_secret_name(name)


def grants_of(function: Function, contents: Mapping[str, bytes]) -> Grants:
    """`contents` are by digest. A file that is not among them asks for nothing."""
    own = [
        _search(contents[digest])
        for path, digest in function.files.items()
        if path.endswith((".py", ".sh")) and digest in contents
    ]
    files = own
    if function.shared:
        library = tuple((path, contents.get(d, b"")) for path, d in function.shared.items())
        imported = frozenset().union(*(_paths_imported("", file.modules) for file in own))
        files = [*own, _search_shared(library, imported.intersection(function.shared))]
    imports = frozenset().union(*(file.packages for file in files))
    ours = _top_names(tuple(function.shared))
    local = {part.removesuffix(".py") for path in function.files for part in path.split("/")}
    if function.files.keys() & {f"{function.entry_name}.py"}:
        local.discard(function.entry_name)  # a lone stripe.py imports the library of that name
    prefixes = (imports - ours - local).union(*(file.providers for file in files))
    return Grants(
        names=frozenset().union(*(file.names for file in files)),
        packages=frozenset(f"{prefix.upper()}_*" for prefix in prefixes),
        env=frozenset(function.env),
        strings=frozenset().union(*(file.strings for file in own)),
    )


def python_sources(function: Function, contents: Mapping[str, bytes]) -> list[bytes]:
    """Its own Python files, and the shared ones that they lead to."""
    own = [contents.get(d, b"") for path, d in function.files.items() if path.endswith(".py")]
    library = {path: contents.get(digest, b"") for path, digest in function.shared.items()}
    imported = frozenset().union(*(_paths_imported("", _search(file).modules) for file in own))
    return [*own, *_reached(library, imported)]


class _Found(NamedTuple):
    """What one file has."""

    names: frozenset[str]
    strings: frozenset[str]
    packages: frozenset[str]  # the top-level names that it imports, but for the standard library's
    providers: frozenset[str]
    modules: frozenset[str]  # all that it may import, as written: `lib.http`, `.money`


@lru_cache(maxsize=4096)
def _search(source: bytes) -> _Found:
    text = "\n" + source.decode(errors="replace").removeprefix("\ufeff")
    text = _COMMENT_LINE.sub("", text) if "#" in text else text
    strings = frozenset(_QUOTED.findall(text))
    reads = _READ.findall(text) if "env" in text else []
    names = {word for word in strings if word.isupper() and "." not in word}
    names.update(_EXPANDED.findall(text) if "$" in text else (), reads)
    if "BaseSettings" in text:
        names.update(map(str.upper, _SETTINGS_FIELD.findall(text)))
    imports = _IMPORT.findall(text) if "import" in text else []
    modules = {
        f"{parent}.{name}" if parent.strip(".") else parent + name
        for parent, listed in imports
        for name in _IMPORTED_NAME.findall(re.sub("#.*", "", listed).strip())
        or ["*"] * bool(parent)
    }
    # ADK is imported for a type hint, which must not grant the model's GOOGLE_API_KEY.
    tops = {m.partition(".")[0] for m in modules if not f"{m}.".startswith("google.adk.")}
    packages = tops - {""} - sys.stdlib_module_names
    foreign = " ".join(module for module in modules if module.partition(".")[0] in packages)
    return _Found(
        names=frozenset(names),
        strings=strings,
        packages=frozenset(packages),
        providers=frozenset(MODEL_PROVIDER.findall(foreign.upper())),
        modules=frozenset(modules | strings if "import_module" in text else modules),
    )


@lru_cache(maxsize=16)
def _top_names(paths: tuple[str, ...]) -> frozenset[str]:
    return frozenset(path.partition("/")[0].removesuffix(".py") for path in paths)


@lru_cache(maxsize=256)
def _search_shared(library: tuple[tuple[str, bytes], ...], imported: frozenset[str]) -> _Found:
    reached = map(_search, (b"", *_reached(dict(library), imported)))
    return _Found(*(frozenset().union(*parts) for parts in zip(*reached, strict=True)))


def _reached(library: Mapping[str, bytes], imported: frozenset[str]) -> Iterator[bytes]:
    """The imported shared files, and those that they import in turn."""
    unseen, pending = dict(library), list(imported)
    while pending:
        if (path := pending.pop()) in unseen:
            yield (source := unseen.pop(path))
            pending += _paths_imported(path, _search(source).modules)


@lru_cache(maxsize=4096)
def _paths_imported(importer: str, modules: frozenset[str]) -> frozenset[str]:
    """Each file that the imports may run: `a.b` runs a/__init__.py, and a/b.py or its package."""
    paths: set[str] = set()
    for module in modules:
        level = len(module) - len(module.lstrip("."))
        parts = [*(importer.split("/")[:-level] if level else ()), *module[level:].split(".")]
        for end in range(1, len(parts) + 1):
            stem = "/".join(parts[:end])
            paths.update((f"{stem}.py", f"{stem}/__init__.py"))
    return frozenset(paths)


class ConnectorVariable(NamedTuple):
    connector: str
    key: str  # in the connector's config
    setting: str  # as text, with any ${env:NAME} still in it


def connector_variables(connectors: Mapping[str, Connector]) -> dict[str, ConnectorVariable]:
    """Each setting of the active connectors by its variable's name.

    That is NAME_KEY, and also PROVIDER_KEY where the provider has one connector.
    """
    active = {name: spec for name, spec in connectors.items() if spec.is_active}
    providers = Counter(spec.provider for spec in active.values())
    prefixes = [
        (name, spec.provider)
        for name, spec in active.items()
        if providers[spec.provider] == 1 and spec.provider not in ("", "custom")
    ]
    return {
        variable_name(prefix, key): ConnectorVariable(
            name, key, value if isinstance(value, str) else canonical(value)
        )
        for name, prefix in (*prefixes, *((name, name) for name in active))
        if isinstance(config := active[name].config, dict)
        for key, value in config.items()
    }


def variable_name(*words: str) -> str:
    return re.sub(r"\W", "_", "_".join(words)).upper()
