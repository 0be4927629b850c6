"""The variables that a library reads for the code: settings classes, and model providers' keys."""

import ast
import re
from collections.abc import Iterator
from typing import NamedTuple

from reconciler.model.grants import MODEL_PROVIDER, is_secret_variable
from reconciler.model.syntax import last_name


class Read(NamedTuple):
    names: tuple[str, ...]  # any one of them will do
    required: bool
    any_case: bool = False


def client_reads(tree: ast.Module) -> Iterator[Read]:
    """A client that is named after its provider, and is given no key, reads PROVIDER_API_KEY."""
    imported: dict[str, str] = {}
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            imported |= {alias.asname or alias.name: alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom) and not node.level:
            imported |= {a.asname or a.name: f"{node.module}.{a.name}" for a in node.names}
    unused = set(MODEL_PROVIDER.findall(" ".join(imported.values()).upper()))
    for call in _calls(tree):
        first, dot, rest = ast.unparse(call.func).partition(".")
        called = f"{imported[first]}{dot}{rest}".rpartition(".")[2] if first in imported else ""
        provider = re.sub("^(Async|Chat)", "", called).upper()
        if MODEL_PROVIDER.fullmatch(provider) and called[0].isupper():
            unused.discard(provider)
            if not any(is_secret_variable(keyword.arg or "") for keyword in call.keywords):
                may_hold_key = call.args or any(not keyword.arg for keyword in call.keywords)
                yield Read(_keys_of(provider), not may_hold_key)
    yield from (Read(_keys_of(provider), False) for provider in sorted(unused))


def _keys_of(provider: str) -> tuple[str, ...]:
    return f"{provider}_API_KEY", *(["GOOGLE_API_KEY"] if provider == "GEMINI" else [])


def settings_reads(tree: ast.Module) -> Iterator[Read]:
    """The fields of each `BaseSettings` class, named as pydantic-settings names their variables."""
    bodies: dict[str, list[ast.AST]] = {"BaseSettings": []}  # each with what it inherits
    parents: set[str] = set()
    for node in ast.walk(tree):
        if isinstance(node, ast.ClassDef) and (bases := bodies.keys() & map(last_name, node.bases)):
            inherited = (part for base in sorted(bases) for part in bodies[base])
            bodies[node.name] = [*inherited, *node.keywords, *node.body]
            parents |= bases
    for name, body in bodies.items():
        calls = [call for call in _calls(tree) if last_name(call.func) == name]
        if calls or name not in parents:
            given = {keyword.arg for call in calls for keyword in call.keywords}
            yield from _fields(body, given)


def _fields(body: list[ast.AST], given: set[str | None]) -> Iterator[Read]:
    options = {key: value for part in body for key, value in _options(part)}
    prefix, any_case = options.get("env_prefix", ""), not options.get("case_sensitive")
    # With these, the values may come from other variables, from files or from the caller.
    is_open = None in given or bool(options.keys() & {"env_nested_delimiter", "secrets_dir"})
    fields = {last_name(part.target): part for part in body if isinstance(part, ast.AnnAssign)}
    for name, field in fields.items():
        if name.startswith(("_", "model_config")) or "ClassVar" in ast.unparse(field.annotation):
            continue
        described = [call for call in _calls(field) if last_name(call.func) == "Field"]
        keywords = {keyword.arg: keyword.value for call in described for keyword in call.keywords}
        defaults = [
            *([] if field.value is None or field.value in described else [field.value]),
            *(argument for call in described for argument in call.args[:1]),
            *(keywords[key] for key in ("default", "default_factory") if key in keywords),
        ]
        alias = keywords.get("validation_alias") or keywords.get("alias")
        constants = (n for n in (ast.walk(alias) if alias else ()) if isinstance(n, ast.Constant))
        names = [str(constant.value) for constant in constants] or [f"{prefix}{name}"]
        has_value = name in given or any(ast.unparse(default) != "..." for default in defaults)
        spelled = tuple(each.upper() if any_case else each for each in names)
        yield Read(spelled, not (has_value or is_open), any_case)


def _options(part: ast.AST) -> Iterator[tuple[str, object]]:
    """The constants in `model_config`, in `class Config` or among the class's own keywords."""
    if isinstance(part, ast.AnnAssign) and last_name(part.target) != "model_config":
        return
    for node in ast.walk(part):
        match node:
            case ast.keyword(arg=str(key), value=ast.Constant(value=value)):
                yield key, value
            case ast.Assign(targets=[ast.Name(id=key)], value=ast.Constant(value=value)):
                yield key, value
            case ast.Dict(keys=keys, values=values):
                for label, item in zip(keys, values, strict=True):
                    if isinstance(label, ast.Constant) and isinstance(item, ast.Constant):
                        yield str(label.value), item.value


def _calls(tree: ast.AST) -> Iterator[ast.Call]:
    return (node for node in ast.walk(tree) if isinstance(node, ast.Call))
