"""Secrets in a resource: in its settings, where a value's place says much, and in its texts."""

import re
from collections.abc import Callable
from typing import Any

from reconciler.model.data import Data, to_data
from reconciler.model.digests import canonical
from reconciler.model.kinds import Spec
from reconciler.model.kinds.spec import FieldPath, with_value_at
from reconciler.model.secrets.commands import LOGIN, SUBSTITUTION, computed_value, is_command
from reconciler.model.secrets.names import (
    ENV_REFERENCE,
    KEEP,
    MASK,
    describes_secret,
    holds_secret,
    holds_secret_value,
    is_as_promised,
    mask_literals,
)
from reconciler.model.secrets.text import mask_data, mask_text, with_masks
from reconciler.model.secrets.urls import mask_urls

# Called with a value that holds a secret, its masked form and its path; returns what to put there.
Hider = Callable[[Any, str, FieldPath], Any]

_PATHS = ("entrypoint", "files", "private_files", "shared")  # names of files are not masked
_PLAIN_HEADERS = ("accept", "content-type", "user-agent")
_SMALL_NUMBER_OR_SWITCH = re.compile(r"-?\d{1,5}(\.\d+)?|true|false", re.IGNORECASE)
_SIGN_IN = re.compile(r"auth|authori[sz]ation|credentials?", re.IGNORECASE)
_TRACKER_KEY = re.compile(r"(?i:(project|space|issue)[-_]?key)=[A-Z]{2,10}(-\d+)?")  # as in Jira
_WORD = re.compile(r"""(?:"[^"]*"|'[^']*'|\S)+""")
_ASSIGNMENT = re.compile(r"""(["']?([\w.-]+)(?:=|: ?(?!//)))(.+)""", re.DOTALL)
_HEADER_OR_VARIABLE_FLAGS = ("-H", "--header", "--headers", "-e", "--env")
_IMAGE = r"[a-z][a-z\d._-]*:(latest|stable|main|dev|v\d\d?|v?\d{1,4}(\.\d{1,3}){1,2})(-[a-z]+)?"
# A key after its scheme belongs to the value even without quotes. A flag or a program does not.
_SCHEME = r"(?:(?:[Bb]earer|Basic|Token) (?=\S*\d)(?!python)(?=\w[\w+/.-]{7,}+=*+(?!\S)))?"
# A variable that a shell sets, unless it is set to another variable.
_SHELL_VARIABLE = (
    r"""(?P<start>(?<![^\s;&|("'])"""
    r"""(?P<flag>(-e|--env)[ =](?P<quote>["'])?(?=[A-Z_]{2}))?(?P<name>\w+)=)"""
    r"""(?!"?\$[A-Za-z_]|"?`|"?\$\(\S*+(?! ))"""
    rf"""(?P<value>{_SCHEME}(?:{SUBSTITUTION}|\\.|(?(quote)(?!(?P=quote)).|"""
    rf"""(?:"(?:{SUBSTITUTION}|[^"])*+"|'[^']*'|[^\s;&|"'])))*)"""
)
_SHELL_HEADER = (
    r"""(?P<start>\s(?P<flag>-H|--headers?)[ =](?P<quote>\\?["'])?(?P<name>[\w-]+): ?+)"""
    r"""(?!//|(\w+ )?\$\{?[A-Za-z_]\w*\}?[\s"'\\])"""
    rf"""(?P<value>{_SCHEME}(?:{SUBSTITUTION}|(?(quote)(?!(?P=quote)).|[^\s;&|"']))++)"""
)


def masked(spec: Spec) -> Data:
    """The spec as data, with every literal secret hidden. Each field keeps its type."""
    data = {
        key: value if key in _PATHS else mask_data(value)
        for key, value in with_masked_settings(spec, to_data(spec)).items()
    }
    for path in spec.withheld_files():  # a digest would let a guess at the file be confirmed
        data["files"][path] = MASK
    return data


def with_masked_settings(spec: Spec, data: Data) -> Data:
    """The spec's data with its settings masked. Its other texts still need `mask_data`."""
    return _with_hidden(spec, data, lambda _value, shown, _path: shown)


def hide(spec: Spec, hider: Hider) -> Data:
    """The spec as data, with each setting that holds a literal secret replaced as `hider` says."""
    return _with_hidden(spec, to_data(spec), hider)


def _with_hidden(spec: Spec, data: Data, hider: Hider) -> Data:
    for setting in spec.settings():
        secret = holds_secret_value(setting.name, setting.value)
        hidden = hide_setting(setting.value, setting.path, hider, secret)
        data = with_value_at(data, setting.path, hidden)
    return data


def hide_setting(value: Any, path: FieldPath, hider: Hider, secret: bool = False) -> Any:
    """`secret` says that the value stands under a name that marks it as one."""
    if isinstance(value, dict):
        return {
            key: hide_setting(item, (*path, key), hider, _is_secret(path, key, item, below=secret))
            for key, item in value.items()
        }
    # Settings that should be a mapping and are not come from a broken row, and could hold anything.
    secret = secret or path in (("config",), ("config", "model_config")) or _lists_secrets(path)
    if isinstance(value, list) and path[-1] == "args" and not secret:
        flags = ["", *map(str, value)]
        return [_hide_argument(flags[i], item, path, hider) for i, item in enumerate(value)]
    if isinstance(value, list):
        return [hide_setting(item, path, hider, secret) for item in value]
    if not isinstance(value, str):
        is_hidden = secret and value is not None and not isinstance(value, bool)
        return hider(value, MASK, path) if is_hidden else value
    if value == KEEP:  # it stands for a stored secret
        return hider(value, KEEP, path)
    if secret:
        shown = mask_literals(value)
    else:
        shown = _mask_command(value) if path[-1] in ("command", "args") else _mask_value(value)
    return value if shown == value else hider(value, shown, path)


def _lists_secrets(path: FieldPath) -> bool:
    """Whether this is where headers or a server's variables go."""
    return path[-1].lower().endswith("headers") or path[-2:] == ("config", "env")


def _is_secret(path: FieldPath, key: str, value: Any, *, below: bool) -> bool:
    """All below a secret's name is secret, but for what describes a sign-in, as its `type` does."""
    if below and not (_SIGN_IN.fullmatch(path[-1]) and describes_secret(key, value)):
        return True
    return _marks_secret(path, key, value)


def _marks_secret(path: FieldPath, key: str, value: Any) -> bool:
    if _lists_secrets(path):
        harmless = key.lower() in _PLAIN_HEADERS or _SMALL_NUMBER_OR_SWITCH.fullmatch(str(value))
        return not harmless or (holds_secret(key) and not is_as_promised(key, value))
    if _TRACKER_KEY.fullmatch(f"{key}={value}"):
        return False
    return holds_secret_value(key, value) and not _lists_secrets((*path, key))


def _mask_value(text: str) -> str:
    return mask_text(mask_urls(text))


def _hide_argument(previous: str, value: Any, path: FieldPath, hider: Hider) -> Any:
    if isinstance(value, dict | list):
        return hide_setting(value, path, hider, secret=True)
    if value == KEEP:
        return hider(value, KEEP, path)
    shown = _mask_argument(previous, str(value))
    return value if shown == str(value) else hider(value, shown, path)


def _mask_argument(previous: str, word: str) -> str:
    if re.fullmatch(r"--?[\w.-]+", previous) and word[:2] != "--":
        if holds_secret_value(previous, word):
            return mask_literals(word)
    if " " in word and _is_shell_line(previous, word.lstrip("\"'")):
        line = re.sub(_SHELL_HEADER, _mask_in_shell, re.sub(_SHELL_VARIABLE, _mask_in_shell, word))
        return mask_text(mask_urls(re.sub(LOGIN, rf"\1{MASK}", line)), script=True)
    is_image = previous not in ("-u", "--user") and re.fullmatch(_IMAGE, word)
    if not is_image and (assignment := _ASSIGNMENT.fullmatch(word)):
        start, name, value = assignment.groups()
        if name in _HEADER_OR_VARIABLE_FLAGS:
            return start + _mask_argument(name, value)
        place = ("headers",) if previous in _HEADER_OR_VARIABLE_FLAGS else ("args",)
        if _marks_secret(place, name, value) or (previous in ("-u", "--user") and ":" in start):
            return start + mask_literals(value)
    return _mask_value(word)


def _is_shell_line(previous: str, line: str) -> bool:
    """Other programs have a `-c` too, which takes one setting such as `password=two words`."""
    if re.fullmatch(r"-[a-z]{0,3}c|/c|--call", previous):
        return not re.match(r"[\w.-]+:|[\w.-]*[a-z][\w.-]*=", line) or is_command("", line)
    return previous not in _HEADER_OR_VARIABLE_FLAGS and is_command("", line)


def _mask_in_shell(setting: re.Match[str]) -> str:
    """A variable or a header in a shell's line, by the rules for one that is an argument."""
    start, name, value = setting.group("start", "name", "value")
    if not value:
        return setting[0]
    quote = value[0] if value[0] == value[-1] and value[0] in "\"'" else ""
    value = value.strip(quote)
    if not _marks_secret(("headers" if setting["flag"] else "args",), name, value):
        return setting[0]
    if quote != "'" and re.search(SUBSTITUTION, value):
        return start + quote + with_masks(value, sorted(computed_value(value, 0))) + quote
    return start + quote + mask_literals(value) + quote


def _mask_command(command: str) -> str:
    flags = iter(["", *_WORD.findall(command)])
    return _WORD.sub(lambda word: _mask_argument(next(flags), word[0]), command)


def secret_names(name: str, spec: Spec) -> set[str]:
    """The secrets that a resource holds or names, in words that are safe to show."""
    found = set(spec.named_secrets(name))

    def note(_value: Any, _shown: str, path: FieldPath) -> None:
        found.add(f"{spec.kind}.{name} {'.'.join(path)}")

    for setting in spec.settings():
        variables = ENV_REFERENCE.findall(canonical(setting.value))
        found.update(f"${{env:{variable}}}" for variable in variables)
        secret = holds_secret_value(setting.name, setting.value)
        hide_setting(setting.value, setting.path, note, secret)
    return found
