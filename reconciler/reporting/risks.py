"""The edits that a reviewer has to see before any other."""

import re
from collections.abc import Iterable, Iterator, Mapping
from enum import Enum
from typing import Any

from reconciler.model.address import Address
from reconciler.model.digests import canonical
from reconciler.model.kinds import Mcp, Node, Spec
from reconciler.model.kinds.spec import FieldPath
from reconciler.model.plan import Change


class Risk(Enum):
    """In the order in which they are shown. The names, in small letters, are codes in JSON."""

    GUARDRAIL = "A guardrail is reworded or removed"
    CONFIRMATION = "Calls no longer need confirmation"
    TOOL_FILTER = "A tool filter is widened or removed"
    ENV = "More secret variables are granted"
    HOST = "A host or a command changes"
    REQUIREMENT = "A requirement is new"
    MODEL = "The model changes"
    SAFETY = "The safety settings change"
    OUTPUT_SCHEMA = "The output schema may accept more"
    OPTIONAL = "A server is made optional"
    TIMEOUT = "A timeout is raised or removed"
    PROTECTION = "Protection from deletion is removed"


_LONG_TIMEOUT = 60  # seconds; a first timeout up to this shortens the wait
_ADDRESS_KEY = re.compile(r"(^|_)(url|uri|host|hostname|server|domain|endpoint|api_base)$", re.I)
_HOST = re.compile(r"://(?:[^/\s]*@)?([^/\s?#\"]+)")
_ANNOTATIONS = ("title", "description", "examples", "default")


def risk_in(path: FieldPath, before: Any, after: Any) -> Risk | None:
    """The risk in a field that goes from one value to another. None stands for no value."""
    match path:
        case ("guardrails",) if _has_more(before, after):
            return Risk.GUARDRAIL
        case ("require_confirmation",) if not after:
            return Risk.CONFIRMATION
        case ("tool_filter",) if before and (not after or _has_more(after, before)):
            return Risk.TOOL_FILTER
        case ("env",) if _has_more(after, before):
            return Risk.ENV
        case ("config", "model"):
            return Risk.MODEL
        case ("config", "safety_settings", *_):
            return Risk.SAFETY
        case ("config", "output_schema", *_):
            return Risk.OUTPUT_SCHEMA if _may_loosen(path, before, after) else None
        case ("optional",) if after:
            return Risk.OPTIONAL
        case ("timeout",) | ("config", "timeout") if _is_longer(before, after):
            return Risk.TIMEOUT
        case ("protect",) if not after:
            return Risk.PROTECTION
        case ("url" | "mcp_config_name",) | ("config", "command" | "args" | "cwd"):
            return Risk.HOST
        case ("config", *_, key) if _ADDRESS_KEY.search(key) or _hosts(before) != _hosts(after):
            return Risk.HOST
    return None


def risk_beside(live: Mapping[Address, Spec], change: Change, path: FieldPath) -> Risk | None:
    """A risk that only the resources which exist already can tell of."""
    before, after = change.before, change.after
    if before is None and isinstance(after, Mcp):
        return Risk.HOST if path in (("url",), ("config", "command"), ("config", "args")) else None
    if path == ("skills",) and isinstance(before, Node) and isinstance(after, Node):
        old, new = ({*node.skills} for node in (before, after))
        lost, kept = (_guardrails(live, names) for names in (old - new, new))
        return Risk.GUARDRAIL if new - old and lost - kept else None
    return None


def _guardrails(live: Mapping[Address, Spec], skills: Iterable[str]) -> set[str]:
    specs = (live.get(Address("skill", name)) for name in skills)
    return {rule for spec in specs if isinstance(spec, Node) for rule in spec.guardrails}


def risk_in_requirements(before: str, after: str) -> Risk | None:
    is_new = set(_requirements(after)) - set(_requirements(before))
    return Risk.REQUIREMENT if is_new else None


def _requirements(text: str) -> Iterator[str]:
    lines = (re.sub(r"(^|\s)#.*", "", line).strip() for line in text.splitlines())
    return filter(None, lines)


def _has_more(these: Any, those: Any) -> bool:
    """Whether the first list has an item that the second lacks."""
    return not set(map(canonical, these or ())) <= set(map(canonical, those or ()))


def _is_longer(before: Any, after: Any) -> bool:
    if not isinstance(after, int | float):
        return True
    return after > (before if isinstance(before, int | float) else _LONG_TIMEOUT)


def _hosts(value: Any) -> list[str]:
    return _HOST.findall(canonical(value))


def _may_loosen(path: FieldPath, before: Any, after: Any) -> bool:
    """True unless the edit plainly narrows the schema, or only describes it."""
    keyword = path[-1]
    if len(path) == 2:
        return before is not None
    if path[-2] == "properties" or "not" in path:
        return True
    if keyword in _ANNOTATIONS:
        return False
    if before is None:
        return keyword == "patternProperties"
    if isinstance(before, list) and isinstance(after, list) and keyword in ("required", "enum"):
        return _has_more(before, after) if keyword == "required" else _has_more(after, before)
    if type(before) in (int, float) and type(after) in (int, float):
        if keyword.startswith(("min", "max")):
            return bool(after < before if keyword.startswith("min") else after > before)
    return not (keyword == "additionalProperties" and after is False)
