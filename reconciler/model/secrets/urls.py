"""Masking in a value that is a URL, however badly it is written."""

import re

from reconciler.model.secrets.names import MASK, mask_literals

# After a scheme, or a value that has none, as when it starts with a host or with ${env:BASE}.
_URL_START = r"(?<=[\w}]://)|^(?!\S*://)(?=[^\s?]*\?[^\s=]*=|[^\s:]*:[^\s@]*@)"
_LOGIN = r"(?P<login>\S*|[^\s/:]*:[^/\n]*)@"
_URL = re.compile(rf"(?:{_URL_START})(?:{_LOGIN})?(?P<place>[^\s?#]*)(?P<query>[?#]\S*)?")


def mask_urls(text: str) -> str:
    """Hide the passwords and queries of any URLs in the text."""
    return _URL.sub(_mask_url, text)


def _mask_url(url: re.Match[str]) -> str:
    login, place, query = url.group("login", "place", "query")
    if login and re.search(r"[?#]", login):  # the @ may belong to the query or to the password
        return MASK
    if login and not re.fullmatch(r"[\w-]+(\.[\w-]+)+(:\d+)?/[^:]*", login):  # host/@scope
        user = re.match(r"[\w.%-]+:", login)
        name = user[0] if user else ""
        login = name + mask_literals(login.removeprefix(name))
    query = re.sub(r"([?&#](?:[\w.%-]+=(?=[^=&#]))?)([^&#]*)", _mask_parameter, query or "")
    return (place if login is None else f"{login}@{place}") + query


def _mask_parameter(parameter: re.Match[str]) -> str:
    return parameter[1] + mask_literals(parameter[2])
