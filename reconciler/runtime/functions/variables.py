"""The environment variables that a worker gets, and the secrets among them."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, Self

from reconciler.model.errors import WowbitsError
from reconciler.model.grants import connector_variables, is_secret_variable
from reconciler.model.kinds import Connector, Spec
from reconciler.model.secrets import ENV_REFERENCE, MASK, find_secrets, mask_urls
from reconciler.model.secrets.names import holds_secret, is_plainly_secret, names_secrets
from reconciler.runtime.environment import TOKEN_VARIABLE
from reconciler.runtime.functions.masks import Mask
from reconciler.runtime.functions.weni import NO_ADDRESSES
from reconciler.store.location import VARIABLE, Location, locate

HOW_TO_GRANT = "name it in the function's code, or list it under `env` on the function or its tool"

_DATABASE_URL = re.compile(r"(?:postgres|sqlite)[\w+]*://[^\s\"']+")
_IN_REQUIREMENTS = re.compile(rb"\$\{(\w+)\}")
_ONLY_A_REFERENCE = re.compile(rf"(?:\w+ )?{ENV_REFERENCE.pattern}")  # perhaps after `Bearer`
_ORDINARY = re.compile(r"[A-Za-z_]{,11}|\d{,11}")  # a word or a number, which any result may hold
_URL_WITH_ID = re.compile(r"://[^/\s]+/\S*\d")
_SHORTEST_PART = 12  # a shorter password inside a URL may be a word such as "postgres"


@dataclass(frozen=True, repr=False)
class Variables:
    values: Mapping[str, str]
    absent: Mapping[str, str]  # why a variable that a function may look for is not there
    secrets: frozenset[str]  # to mask in errors, where masking too much does no harm
    guarded: frozenset[str]  # the variables that a function gets only if it is granted them
    # For a connector's variable, the secrets that ${env:NAME} put into it.
    filled_with: Mapping[str, list[str]]
    declared: Collection[str]  # the variables that a definition uses as secrets
    # To mask in every result: a function that reads `.env` itself finds what was withheld too.
    distinctive: frozenset[str]
    withheld: tuple[str, ...] = ()

    def limited_to(self, is_granted: Callable[[str], bool]) -> Self:
        withheld = sorted(name for name in self.guarded if not is_granted(name))
        notes = {name: f"{name} was withheld. To grant it, {HOW_TO_GRANT}." for name in withheld}
        values = {name: value for name, value in self.values.items() if name not in notes}
        return replace(self, values=values, absent={**self.absent, **notes}, withheld=(*withheld,))

    @property
    def given_secrets(self) -> Iterator[str]:
        """What to mask in results, where a host or a region has to stay as it is."""
        yield from secrets_among(self.values, self.declared)
        for name in self.values:
            yield from self.filled_with.get(name, ())

    def for_installer(self, files: Mapping[str, bytes]) -> dict[str, str]:
        """uv's own settings, and the variables that requirements name, such as an index's token."""
        texts = (content for path, content in files.items() if path.endswith((".txt", ".in")))
        named = {name.decode() for text in texts for name in _IN_REQUIREMENTS.findall(text)}
        return {n: value for n, value in self.values.items() if n.startswith("UV_") or n in named}

    def explain(self, message: str, secrets: Iterable[Any] = ()) -> str:
        """An error on one line, with secrets masked, and why any variable it names is absent."""
        message = Mask((*self.secrets, *secrets)).text(message)
        notes = [self.absent[word] for word in re.findall(r"\w+", message) if word in self.absent]
        return " ".join((*mask_urls(message).split(), *dict.fromkeys(notes)))


def worker_variables(
    environ: Mapping[str, str],
    connectors: Mapping[str, Connector],
    database: Location | None,
    warn: Callable[[str], None],
    declared: Collection[str] = (),
) -> Variables:
    """The environment and the connectors' settings, without what opens the database or the API."""
    certain = {n: value for n, value in environ.items() if n in declared or _is_certain(n, value)}
    found = secrets_among(certain, declared)
    distinctive = frozenset(secret for secret in found if not _ORDINARY.fullmatch(secret))
    environ = dict(environ)
    secrets = {environ.pop(TOKEN_VARIABLE, "")}
    values = dict(environ)
    absent = {
        TOKEN_VARIABLE: f"Functions do not get {TOKEN_VARIABLE}, as it opens the agents' API."
    }
    filled_with = {}
    for name, (connector, _, setting) in connector_variables(connectors).items():
        sources = ENV_REFERENCE.findall(setting)
        if unset := [source for source in sources if source not in environ]:
            values.pop(name, None)
            absent[name] = f"{name} is absent: connector.{connector} needs {unset[0]} to be set."
            warn(absent[name])
        else:
            values[name] = ENV_REFERENCE.sub(lambda match: environ[match[1]], setting)
            secrets.add(values[name])
            filled_with[name] = [environ[s] for s in sources if holds_secret(s) or s in declared]
    databases = [*filter(None, [database]), *_databases_in(environ.get(VARIABLE, ""))]
    for name, value in list(values.items()):
        if name == VARIABLE or any(_opens(known, name, value) for known in databases):
            del values[name]
            absent[name] = f"Functions do not get {name}, as it opens the wowbits database."
    for name in NO_ADDRESSES:
        if not values.get(name):
            absent[name] = f"Weni's hosts are called only when {name} is set."
    secrets.update(v for n, v in values.items() if is_secret_variable(n) or mask_urls(v) == MASK)
    guarded = frozenset(
        name
        for name, value in values.items()
        if name in filled_with
        or is_secret_variable(name)
        # Every HTTP library reads the proxy's URL by itself, password and all.
        or (any(_secrets_in(name, value, declared)) and not name.lower().endswith("_proxy"))
    )
    return Variables(
        values, absent, frozenset(secrets), guarded, filled_with, declared, distinctive
    )


def secrets_among(variables: Mapping[str, str], declared: Collection[str]) -> Iterator[str]:
    for name, value in variables.items():
        yield from _secrets_in(name, value, declared)


def declared_secrets(specs: Iterable[Spec]) -> frozenset[str]:
    """The variables that settings use as secrets, as `api_key: ${env:MARKET}` does."""
    settings = (setting for spec in specs for setting in spec.settings())
    return frozenset(name for each in settings for name in _under_secret_keys("", each.value))


def _under_secret_keys(key: str, value: Any) -> Iterator[str]:
    if isinstance(value, dict):
        for inner, item in value.items():
            yield from _under_secret_keys(inner, item)
    elif isinstance(value, str) and (reference := _ONLY_A_REFERENCE.fullmatch(value)):
        yield from [reference[1]] if holds_secret(key) else []


def _secrets_in(name: str, value: str, declared: Collection[str]) -> Iterator[str]:
    """A variable's value if that is a secret, and any part of it that is one by itself."""
    parts = [value[start:end] for start, end, certain in find_secrets(value) if certain]
    if parts or name in declared or _is_secret_by_name(name, value):
        yield value
    yield from (part for part in parts if len(part) >= _SHORTEST_PART)


def _is_certain(name: str, value: str) -> bool:
    """A name that only hints at a secret, as COOKIE_DOMAIN does, may hold what any result has."""
    if "WEBHOOK" in name.upper() and _URL_WITH_ID.search(value):
        return True
    return names_secrets(name) or any(certain for _, _, certain in find_secrets(value))


def _is_secret_by_name(name: str, value: str) -> bool:
    if "WEBHOOK" in name.upper() and "://" in value:
        return True  # whoever has such a URL can post to it
    if name.upper().endswith("KEY") and not is_plainly_secret(name):
        if value.isalpha() and _ORDINARY.fullmatch(value):
            return False  # as in JIRA_PROJECT_KEY=SUPPORT
    return is_secret_variable(name) and holds_secret(name)


def _databases_in(text: str) -> Iterator[Location]:
    for candidate in dict.fromkeys((text, *_DATABASE_URL.findall(text))):
        with suppress(WowbitsError):
            yield locate(candidate, None)


def _opens(database: Location, name: str, value: str) -> bool:
    """Whether a variable holds the database's URL, in any spelling, or its password."""
    if any(_login(other) == _login(database) for other in _databases_in(value)):
        return True
    if not (password := _password(database)):
        return False
    return (
        (value == password and "PASS" in name.upper())
        or re.search(rf"password='?{re.escape(password)}(?!\w)", value) is not None
        or password in map(_password, _databases_in(value))
    )


def _login(location: Location) -> tuple[object, ...]:
    url = location.url
    return url.username, url.host or url.query.get("host"), url.port or 5432, url.database


def _password(location: Location) -> str:
    return location.url.password or location.url.normalized_query.get("password", ("",))[0]
