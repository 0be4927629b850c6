"""Secrets in URLs: in a value that is one, however badly it is written, and in any text."""

import re
from collections.abc import Iterator

from reconciler.model.secrets.literals import PUNCTUATION, literals
from reconciler.model.secrets.names import MASK, holds_secret, is_as_promised, mask_literals
from reconciler.model.secrets.shapes import Found

# After a scheme, or a value that has none, as when it starts with a host or with ${env:BASE}.
_URL_START = r"(?<=[\w}]://)|^(?!\S*://)(?=[^\s?]*\?[^\s=]*=|[^\s:]*:[^\s@]*@)"
_LOGIN = r"(?P<login>\S*|[^\s/:]*:[^/\n]*)@"
_URL = re.compile(rf"(?:{_URL_START})(?:{_LOGIN})?(?P<place>[^\s?#]*)(?P<query>[?#]\S*)?")
_URL_IN_TEXT = re.compile(
    r"""://(?:(?![\w-]+\.[\w.-]+(:\d+)?\?[\w.%-]+=)"""  # an @ in this query ends no login
    r"""(?P<login>[^\s/"'`<>]{1,500}|[\w.%-]{1,99}:(?!\d+/)[^\s"'`<>@]{1,500})@)?"""
    r"""[^\s?"'`<>]{0,2000}(?P<query>\?[^\s"'`<>]*)?"""
)
# These two are compiled when first used, as few values have an @ in them.
_PACKAGE = (  # an image with its digest, or a package with its registry and version
    r"([\w-]+=)?([\w.-]+(:\d+)?/)*[\w.-]+(:[\w.-]+)?@sha\d+:[\da-f]{32,}"
    r"|([\w-]+=)?[a-z]+:(@[a-z\d.-]+/)?[a-z][a-z\d./_-]*@([v^~]?\d+(\.\d+){1,2}(-[a-z][\w.]*)?|latest)"
    r"|([\w-]+=)?(npm|jsr):(@[a-z\d.-]+/[a-z\d._-]+|(@[a-z\d.-]+/)?[a-z\d._-]+@[v^~]?\d\d?)"
)
_UP_TO_QUERY = (  # a host, and a path or a dot that tells it from the start of a password
    r"([^?#]*@)?(([\w-]+(\.[\w-]+)+|localhost|\$\{env:\w+\})(:\d+)?(/[^?#@]*)?|[\w-]+/[^?#@:]*)"
    r"(?=\?[\w.%-]+=)"
)
_PARAMETER = re.compile(r"[?&#](?:(?P<name>[\w.%\[\]-]+)=(?!=))?(?P<value>[^&#]*)")
_SMALL_NUMBER_OR_SWITCH = re.compile(r"[\d.]{1,5}|true|false", re.IGNORECASE)


def mask_urls(text: str) -> str:
    """Hide the passwords and queries of any URLs in the text."""
    return _URL.sub(_mask_url, text)


def _mask_url(url: re.Match[str]) -> str:
    login, place, query = url.group("login", "place", "query")
    if login and re.fullmatch(_PACKAGE, url[0]) and (url.start() == 0 or "@sha" in url[0]):
        return url[0]
    if login and re.search(r"[?#]", login):
        if not (start := re.match(_UP_TO_QUERY, url[0])):
            return MASK  # the @ may belong to the query or to the password
        login, place, query = start[1] and start[1][:-1], start[2], url[0][start.end() :]
    if login and not re.fullmatch(r"[\w-]+(\.[\w-]+)+(:\d+)?/[^:]*", login):  # host/@scope
        user = re.match(r"[\w.%-]+:", login)
        name = user[0] if user else ""
        login = name + mask_literals(login.removeprefix(name))
    query = re.sub(r"([?&#](?:[\w.%-]+=(?=[^=&#]))?)([^&#]*)", _mask_parameter, query or "")
    return (place if login is None else f"{login}@{place}") + query


def _mask_parameter(parameter: re.Match[str]) -> str:
    start, value = parameter.groups()
    return start + (value if _is_harmless(start[1:-1], value) else mask_literals(value))


def _is_harmless(name: str, value: str) -> bool:
    is_small = bool(_SMALL_NUMBER_OR_SWITCH.fullmatch(value))
    return is_small and (not holds_secret(name) or is_as_promised(name, value))


def url_parts(text: str) -> Iterator[Found]:
    """The logins and queries of URLs, but for small numbers such as that of a page."""
    for url in _URL_IN_TEXT.finditer(text):
        if (login := url["login"]) and login != "git":
            user = re.match(r"[\w.%{}-]*:", login)
            skipped = user.end() if user else 0
            yield from literals(login[skipped:], url.start("login") + skipped, bool(user))
        for parameter in _PARAMETER.finditer((url["query"] or "").rstrip(PUNCTUATION)):
            name = parameter["name"] or ""
            if not _is_harmless(name, parameter["value"]):
                start = url.start("query") + parameter.start("value")
                yield from literals(parameter["value"], start, holds_secret(name))
