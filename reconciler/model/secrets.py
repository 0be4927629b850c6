"""Which values are secrets, and how they are hidden.

`${env:NAME}` is not a secret: it names one, and is resolved only at run time.
"""

import re
from collections.abc import Callable, Iterator
from typing import Any

from reconciler.model.specs import FieldPath, Spec, canonical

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


def masked(kind: str, spec: Spec) -> Spec:
    """The spec with every literal secret hidden. Its shape is unchanged."""
    if kind == "function":  # a digest would let a guess at a git-ignored file be confirmed
        return spec | {"files": spec["files"] | dict.fromkeys(spec["private_files"], MASK)}
    return hide(kind, spec, lambda _value, shown, _path: shown)


def hide(kind: str, spec: Spec, hider: Hider) -> Spec:
    """The spec with each value that holds a literal secret replaced as `hider` says."""
    for path, value in settings(kind, spec):
        hidden = _hide(value, path, kind == "connector" or _is_weni_secret(path), hider)
        spec = replaced(spec, path, hidden)
    return spec


def settings(kind: str, spec: Spec) -> Iterator[tuple[FieldPath, Any]]:
    """The parts of a spec in which users may write secrets."""
    if kind == "mcp":
        yield ("url",), spec["url"]
    if kind in ("mcp", "connector"):
        yield ("config",), spec["config"]
    if kind in ("skill", "agent") and spec["config"]["model_config"]:
        yield ("config", "model_config"), spec["config"]["model_config"]
    if group := {"agent": "constants", "tool": "parameters"}.get(kind):
        for name, setting in (spec["weni"].get(group) or {}).items():
            for key in setting.keys() & {"default", "options"}:
                yield ("weni", group, name, key), setting[key]


def replaced(mapping: Spec, path: FieldPath, value: Any) -> Spec:
    """A copy of the mapping with another value at the path."""
    key, *rest = path
    return mapping | {key: replaced(mapping[key], tuple(rest), value) if rest else value}


def _is_weni_secret(path: FieldPath) -> bool:
    return path[0] == "weni" and bool(_SECRET_KEY.search(path[2]))


def _hide(value: Any, path: FieldPath, secret: bool, hider: Hider) -> Any:
    if isinstance(value, dict):
        return {
            key: _hide(item, (*path, key), secret or bool(_SECRET_KEY.search(key)), hider)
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


def secret_names(kind: str, name: str, spec: Spec) -> set[str]:
    """The secrets that a resource holds or names, in words that are safe to show."""
    found = {
        f"${{env:{variable}}}"
        for _, value in settings(kind, spec)
        for variable in ENV_REFERENCE.findall(canonical(value))
    }
    hide(kind, spec, lambda _value, _shown, path: found.add(f"{kind}.{name} {'.'.join(path)}"))
    if kind == "agent":
        found.update(f"credential {key}" for key in spec["weni"].get("credentials", ()))
    if kind == "function":
        found.update(f"{kind}.{name} file {path}" for path in spec["private_files"])
    return found
