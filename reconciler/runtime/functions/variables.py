"""The environment variables that a worker gets, and the secrets among them."""

import json
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote

from reconciler.model.digests import canonical
from reconciler.model.errors import WowbitsError
from reconciler.model.kinds import Connector
from reconciler.model.secrets import ENV_REFERENCE, MASK, is_secret_name, mask_urls
from reconciler.runtime.environment import TOKEN_VARIABLE
from reconciler.runtime.functions.weni import NO_ADDRESSES, variable_name
from reconciler.store.location import VARIABLE, Location, locate

_DATABASE_URL = re.compile(r"(?:postgres|sqlite)[\w+]*://[^\s\"']+")
_SHORTEST_SECRET = 6  # masking anything shorter would garble ordinary words
_NOT_SECRETS = {"PWD", "OLDPWD"}  # their names only look like those of passwords


@dataclass(frozen=True, repr=False)
class Variables:
    values: Mapping[str, str]
    absent: Mapping[str, str]  # why a variable that a function may look for is not there
    secrets: frozenset[str]

    def mask(self, text: str, secrets: Iterable[Any] = ()) -> str:
        """The text with these variables' secrets masked, and the further ones given."""
        spellings = {s for secret in (*self.secrets, *secrets) for s in _spellings(str(secret))}
        for spelling in sorted(spellings, key=len, reverse=True):
            text = text.replace(spelling, MASK)
        return text

    def explain(self, message: str, secrets: Iterable[Any] = ()) -> str:
        """An error on one line, with secrets masked, and why any variable it names is absent."""
        message = self.mask(message, secrets)
        notes = [self.absent[word] for word in re.findall(r"\w+", message) if word in self.absent]
        return " ".join((*mask_urls(message).split(), *dict.fromkeys(notes)))


def _spellings(secret: str) -> Iterator[str]:
    """A secret and each of its lines: as they are, and as a URL, Python or JSON quotes them."""
    for text in {secret, *map(str.strip, secret.splitlines())}:
        if len(text) >= _SHORTEST_SECRET:
            raw = text.encode(errors="replace")
            yield from (text, quote(raw, safe=""), repr(text)[1:-1], repr(raw)[2:-1])
            yield from (json.dumps(text, ensure_ascii=only)[1:-1] for only in (True, False))


def worker_variables(
    environ: Mapping[str, str],
    connectors: Mapping[str, Connector],
    database: Location | None,
    warn: Callable[[str], None],
) -> Variables:
    """The environment and the connectors' settings, without what opens the database or the API."""
    environ = dict(environ)
    secrets = {environ.pop(TOKEN_VARIABLE, "")}
    values = dict(environ)
    absent = {
        TOKEN_VARIABLE: f"Functions do not get {TOKEN_VARIABLE}, as it opens the agents' API."
    }
    for connector, name, setting in _settings(connectors):
        if unset := [v for v in ENV_REFERENCE.findall(setting) if v not in environ]:
            values.pop(name, None)
            absent[name] = f"{name} is absent: connector.{connector} needs {unset[0]} to be set."
            warn(absent[name])
        else:
            values[name] = ENV_REFERENCE.sub(lambda found: environ[found[1]], setting)
            secrets.add(values[name])
    databases = [*filter(None, [database]), *_databases_in(environ.get(VARIABLE, ""))]
    for name, value in list(values.items()):
        if name == VARIABLE or any(_opens(known, name, value) for known in databases):
            del values[name]
            absent[name] = f"Functions do not get {name}, as it opens the wowbits database."
    for name in NO_ADDRESSES:
        if not values.get(name):
            absent[name] = f"Weni's hosts are called only when {name} is set."
    secrets.update(
        value
        for name, value in values.items()
        if name not in _NOT_SECRETS and (is_secret_name(name) or mask_urls(value) == MASK)
    )
    return Variables(values, absent, frozenset(secrets))


def _settings(connectors: Mapping[str, Connector]) -> Iterator[tuple[str, str, str]]:
    """Each setting as NAME_KEY, and as PROVIDER_KEY where the provider has one connector."""
    providers = Counter(spec.provider for spec in connectors.values())
    prefixes = [
        (name, spec.provider)
        for name, spec in connectors.items()
        if providers[spec.provider] == 1 and spec.provider not in ("", "custom")
    ]
    for name, prefix in (*prefixes, *((name, name) for name in connectors)):
        if isinstance(config := connectors[name].config, dict):
            for key, value in config.items():
                text = value if isinstance(value, str) else canonical(value)
                yield name, variable_name(prefix, key), text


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
