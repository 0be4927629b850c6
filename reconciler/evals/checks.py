"""What a turn of a case expects, held against what the agent did. No model is needed here."""

import json
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from reconciler.model.evals import Assertion, CaseTurn
from reconciler.model.output_schema import UnfitReplyError, fitted
from reconciler.model.secrets import mask_data

_EXPECTATIONS = {
    "equals": "equal",
    "contains": "contain",
    "icontains": "contain, in any case,",
    "regex": "match",
    "is-json": "be JSON",
    "llm-rubric": "meet the rubric",
}


class MadeCall(NamedTuple):
    name: str
    arguments: dict[str, Any]
    is_skill: bool = False


class Answered(NamedTuple):
    """What an agent did about one message."""

    calls: Sequence[MadeCall]  # at any depth, in the order in which models asked for them
    reply: str


def spelled_call(name: str, arguments: Mapping[str, Any]) -> str:
    return f"{name}({_json(dict(arguments)) if arguments else ''})"


def includes(given: Any, wanted: Any) -> bool:
    """Whether a value is the wanted one. A mapping may have further keys, at any depth."""
    if isinstance(wanted, dict):
        return isinstance(given, dict) and all(
            key in given and includes(given[key], value) for key, value in wanted.items()
        )
    if isinstance(wanted, list):
        same_length = isinstance(given, list) and len(given) == len(wanted)
        return same_length and all(map(includes, given, wanted))
    return bool(given == wanted) and isinstance(given, bool) == isinstance(wanted, bool)


def forbidden_calls(
    turn: CaseTurn, calls: Sequence[MadeCall], as_called: Callable[[str], str]
) -> Iterator[str]:
    """`as_called` turns a name in the case into the one that a model calls."""
    for name in turn.not_calls:
        if any(call.name == as_called(name) for call in calls):
            yield f"{name} was called, which not_calls forbids."


def missing_call(
    turn: CaseTurn, calls: Sequence[MadeCall], as_called: Callable[[str], str]
) -> Iterator[str]:
    """The first of the expected calls that was not made in its place."""
    remaining, after = iter(calls), ""
    for expected in turn.calls:
        name, args = as_called(expected.tool), expected.args
        if not any(call.name == name and includes(call.arguments, args) for call in remaining):
            arguments = f" with {_json(args)}" if args else ""
            yield f"{expected.tool} was not called{arguments}{after}."
            return
        after = f" after {expected.tool}"


def holds(assertion: Assertion, reply: str) -> bool:
    """Whether the reply passes a test that needs no judge, before any `not-` is applied."""
    value = assertion.value
    match assertion.test:
        case "contains":
            return value in reply
        case "icontains":
            return value.casefold() in reply.casefold()
        case "regex":
            return bool(re.search(value, reply))
        case "equals" if isinstance(value, str):
            return reply.strip() == value.strip()
        case "equals":
            return _is_json(reply, {"const": value})
    return _is_json(reply, value or {})


def unmet(assertion: Assertion) -> str:
    """The sentence for an assertion that has failed."""
    should = "should not" if assertion.is_negated else "should"
    value = "" if assertion.value is None else f" {_json(assertion.value)}"
    fitting = " that fits" if value and assertion.test == "is-json" else ""
    return f"The reply {should} {_EXPECTATIONS[assertion.test]}{fitting}{value}."


def _is_json(reply: str, schema: dict[str, Any]) -> bool:
    """A program could not read JSON in a code fence, so that does not count."""
    try:
        return fitted(reply, schema) == reply.strip()
    except UnfitReplyError:
        return False


def _json(value: Any) -> str:
    # Masked first, since a secret is harder to find once its quotes are escaped.
    return json.dumps(mask_data(value), ensure_ascii=False, sort_keys=True)
