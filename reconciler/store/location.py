"""Which database to use, and how to speak of it without giving its password away."""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path

from dotenv import dotenv_values
from sqlalchemy import URL, make_url
from sqlalchemy.exc import ArgumentError

from reconciler.model.errors import WowbitsError
from reconciler.model.secrets.names import MASK
from reconciler.model.secrets.urls import mask_urls

VARIABLE = "WOWBITS_DB_CONNECTION_STRING"
_FORMS = "Write postgresql://USER:PASSWORD@HOST:PORT/NAME or sqlite:///FILE."
# Supabase and Vercel put these in the URLs that they hand out. PostgreSQL's driver refuses them.
_FOR_OTHER_CLIENTS = ("pgbouncer", "supa", "connection_limit", "pool_timeout", "schema")


class BadUrl(WowbitsError):
    code = "bad-database-url"


@dataclass(frozen=True, repr=False)
class Location:
    url: URL
    is_fallback: bool = field(default=False, compare=False)  # nobody named it

    @property
    def file(self) -> Path | None:
        """The SQLite file, or None for PostgreSQL."""
        return Path(self.url.database or "") if self.url.drivername == "sqlite" else None

    @property
    def has_password(self) -> bool:
        return bool(self.url.password) or any("password" in key for key in self.url.query)

    def __str__(self) -> str:
        if self.file:
            return f"SQLite at {self.file}"
        host = self.url.host or self.url.query.get("host", "localhost")
        port = f":{self.url.port}" if self.url.port else ""
        return f"PostgreSQL at {host}{port}/{self.url.database or ''}"

    def redact(self, text: str) -> str:
        for secret in (self.url.password, *self.url.normalized_query.get("password", ())):
            if secret:
                text = text.replace(secret, MASK)
        return mask_urls(text)


def locate(option: str | None, root: Path | None) -> Location:
    """`--db`, else the variable from the environment or the root's `.env`, else SQLite."""
    if option is not None:
        return _parse(option, Path.cwd())
    if text := os.environ.get(VARIABLE, "").strip():
        return _parse(text, Path.cwd())
    if root and (text := read_dotenv(root).get(VARIABLE, "")):
        return _parse(text, root)
    if os.environ.get("GITHUB_ACTIONS") == "true":
        raise WowbitsError(
            f"{VARIABLE} is empty. Under GitHub Actions there is no SQLite fallback: "
            "set the repository secret and pass it to this step.",
            code="no-database",
        )
    if root is None:
        raise WowbitsError(
            f"No database is named. Pass --db URL, set {VARIABLE}, or run this in a project.",
            code="no-database",
        )
    return Location(
        URL.create("sqlite", database=str(root / "data" / "wowbits.db")), is_fallback=True
    )


def read_dotenv(root: Path) -> dict[str, str]:
    file = root / ".env"
    try:
        values = dotenv_values(file, encoding="utf-8-sig")
    except UnicodeDecodeError:
        values = None
    if values is None or "\0" in "".join(values):  # UTF-16 may decode, with a NUL by each letter
        raise WowbitsError(f"{file} is not UTF-8 text. Save it as UTF-8.", code="not-utf8")
    return {name: value for name, value in values.items() if value is not None}


def _parse(text: str, base: Path) -> Location:
    try:
        url = make_url(text.strip())
    except (ArgumentError, ValueError):
        raise BadUrl(f"The database URL cannot be read. {_FORMS}") from None
    backend = url.drivername.partition("+")[0]
    if backend == "sqlite":
        if url.database in (None, "", ":memory:"):
            raise BadUrl(f"The SQLite URL names no file. {_FORMS}")
        file = (base / os.path.expanduser(url.database or "")).resolve()
        return Location(URL.create("sqlite", database=str(file)))
    if backend not in ("postgres", "postgresql"):
        raise BadUrl(f"Only PostgreSQL and SQLite are supported. {_FORMS}")
    # With a bare @ in the password, the rest of the password would be taken for the host.
    after_login = text.partition("://")[2].partition(":")[2].partition("@")[2]
    if url.password is not None and "@" in after_login:
        raise BadUrl("The database URL has more than one @. Write each @ in it as %40.")
    if not all(re.fullmatch(r"[\d,]+", port) for port in url.normalized_query.get("port", ())):
        raise BadUrl(f"The database URL's port is not a number. {_FORMS}")
    if schema := url.normalized_query.get("schema"):  # as Prisma writes it
        options = " ".join([*url.normalized_query.get("options", ()), f"-csearch_path={schema[0]}"])
        url = url.update_query_dict({} if schema[0] == "public" else {"options": options})
    return Location(
        url.difference_update_query(_FOR_OTHER_CLIENTS).set(drivername="postgresql+psycopg2")
    )
