"""Which values are secrets, and how they are hidden.

`${env:NAME}` is not a secret: it names one, and is resolved only at run time.
"""

import re
from collections.abc import Callable
from typing import Any

from reconciler.model.data import Data, to_data, with_value
from reconciler.model.digests import canonical
from reconciler.model.kinds import Spec
from reconciler.model.kinds.spec import FieldPath

MASK = "(sensitive)"
KEEP = "${keep}"
SAVED_PLAN_START = b'{"saved_by": "wowbits plan", '  # such a file holds secrets, whatever its name
ENV_REFERENCE = re.compile(r"\$\{env:([^}\s]+)\}")

_SECRET_KEY = re.compile(
    r"secret|passw|pwd|passphrase|credential|authori[sz]ation|cookie|bearer|signature"
    r"|token(?!s|i[sz])|(api|access|auth|refresh)[-_ ]?tokens"
    r"|(api|access|private)[-_ ]?key|(?<![a-z])(keys?|auth|dsn|pass|pat)$"
    r"|(?-i:[a-z]Key)$|headers$|^env$|^args$",
    re.IGNORECASE,
)
_AROUND_REFERENCES = re.compile(r"(\$\{env:[^}\s]+\})")
_HARMLESS = re.compile(r"\s*(bearer|basic|token|apikey)?[\s:]*", re.IGNORECASE)
# After a scheme, or a value that has none, as when it starts with a host or with ${env:BASE}.
_URL_START = r"(?<=[\w}]://)|^(?!\S*://)(?=[^\s?]*\?[^\s=]*=|[^\s:]*:[^\s@]*@)"
_LOGIN = r"(?P<login>\S*|[^\s/:]*:[^/\n]*)@"
_URL = re.compile(rf"(?:{_URL_START})(?:{_LOGIN})?(?P<place>[^\s?#]*)(?P<query>[?#]\S*)?")

# Called with a value that holds a secret, its masked form and its path; returns what to put there.
Hider = Callable[[Any, str, FieldPath], Any]


def masked(spec: Spec) -> Data:
    """The spec as data, with every literal secret hidden."""
    data = hide(spec, lambda _value, shown, _path: shown)
    for path in spec.withheld_files():  # a digest would let a guess at the file be confirmed
        data["files"][path] = MASK
    return data


def hide(spec: Spec, hider: Hider) -> Data:
    """The spec as data, with each value that holds a literal secret replaced as `hider` says."""
    data = to_data(spec)
    for path, value in _hidden_settings(spec, hider):
        data = with_value(data, path, value)
    return data


def _hidden_settings(spec: Spec, hider: Hider) -> list[tuple[FieldPath, Any]]:
    return [
        (path, _hide(value, path, all_secret or is_secret_name(name), hider))
        for path, value, name, all_secret in spec.settings()
    ]


def is_secret_name(name: str) -> bool:
    return _SECRET_KEY.search(name) is not None


def _hide(value: Any, path: FieldPath, secret: bool, hider: Hider) -> Any:
    if isinstance(value, dict):
        return {
            key: _hide(item, (*path, key), secret or is_secret_name(key), hider)
            for key, item in value.items()
        }
    if isinstance(value, list):
        return [_hide(item, path, secret, hider) for item in value]
    if isinstance(value, str):
        # Settings that are no mapping at all come from a broken row, and could hold anything.
        broken = path in (("config",), ("config", "model_config"))
        shown = _mask_literals(value) if secret or broken else mask_urls(value)
        if path[-1] == "command":  # arguments written into it are as secret as `args`
            shown = re.sub(r"(?<=\s)-.*", lambda found: _mask_literals(found[0]), shown)
        return value if shown == value else hider(value, shown, path)
    return hider(value, MASK, path) if secret and value is not None else value


def _mask_literals(text: str) -> str:
    """Hide all but the `${env:NAME}` references and a scheme such as `Bearer` beside them."""
    if not ENV_REFERENCE.search(text):
        return MASK if text else text
    return "".join(
        part if ENV_REFERENCE.fullmatch(part) or _HARMLESS.fullmatch(part) else MASK
        for part in _AROUND_REFERENCES.split(text)
    )


def mask_urls(text: str) -> str:
    """Hide the passwords and queries of any URLs in the text."""
    return _URL.sub(_mask_url, text)


def _mask_url(url: re.Match[str]) -> str:
    login, place, query = url.group("login", "place", "query")
    if login and re.search(r"[?#]", login):  # the @ may belong to the query or to the password
        return MASK
    if login:
        user = re.match(r"[\w.%-]+:", login)
        name = user[0] if user else ""
        place = f"{name}{_mask_literals(login.removeprefix(name))}@{place}"
    return place + re.sub(r"([?&#](?:[\w.%-]+=(?=[^=&#]))?)([^&#]*)", _mask_parameter, query or "")


def _mask_parameter(parameter: re.Match[str]) -> str:
    return parameter[1] + _mask_literals(parameter[2])


def secret_names(name: str, spec: Spec) -> set[str]:
    """The secrets that a resource holds or names, in words that are safe to show."""
    found = {
        f"${{env:{variable}}}"
        for setting in spec.settings()
        for variable in ENV_REFERENCE.findall(canonical(setting.value))
    }
    _hidden_settings(spec, lambda _v, _s, path: found.add(f"{spec.kind}.{name} {'.'.join(path)}"))
    return found.union(spec.named_secrets(name))
