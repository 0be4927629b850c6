"""Weni's active agents: a payload is preprocessed, and the first rule to match picks a template."""

import base64
import pickle
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from enum import IntEnum
from typing import Any, NamedTuple

from reconciler.model.address import Address
from reconciler.model.errors import WowbitsError
from reconciler.model.specs import REQUIREMENTS, is_active_weni
from reconciler.model.state import State
from reconciler.runtime.functions.errors import ToolError
from reconciler.runtime.functions.runner import FunctionRunner
from reconciler.runtime.functions.tools import Function, find, find_function
from reconciler.runtime.functions.weni import WeniAgent, weni_agent


class Status(IntEnum):
    """Numbered as Weni numbers them."""

    MATCHED = 0
    NO_MATCH = 1
    PREPROCESSING_FAILED = 2
    PROJECT_RULE_FAILED = 3
    RULE_FAILED = 4
    GLOBAL_RULE_FAILED = 5
    GLOBAL_RULE_UNMATCHED = 6


@dataclass(frozen=True)
class Outcome:
    status: Status
    rule: str | None = None  # the key of the rule that matched or failed
    template: str | None = None
    template_variables: Any = field(default_factory=dict)
    contact_urn: Any = None
    error: str | None = None


class Rule(NamedTuple):
    key: str | None
    template: str
    function: Function
    source: str | None = None  # a project rule comes as text, and borrows the function's worker


@dataclass(frozen=True)
class ActiveAgent:
    settings: WeniAgent
    preprocessor: Function | None
    rules: tuple[Rule, ...]

    @property
    def first_function(self) -> Function:
        return self.preprocessor or self.rules[0].function


def active_agent(state: State, address: Address) -> ActiveAgent:
    spec = find(state, address)
    if not is_active_weni(spec):
        raise WowbitsError(
            f"{address} has no rules, so a payload cannot trigger it. "
            f"Talk to it with `wowbits chat` or `wowbits run agent {address.name}`."
        )
    step = spec["weni"].get("pre_processing")
    first = find_function(state, step["function"], weni=True) if step else None
    rules = (
        Rule(rule["key"], rule["template"], _rule_function(state, rule["function"], first))
        for rule in spec["weni"]["rules"]
    )
    return ActiveAgent(weni_agent(state, address), first, tuple(rules))


def _rule_function(state: State, name: str, preprocessor: Function | None) -> Function:
    """On Weni the rules run beside the preprocessor, so they may count on its requirements."""
    rule = find_function(state, name, weni=True)
    if preprocessor is None or REQUIREMENTS not in preprocessor.spec["files"]:
        return rule
    files = {REQUIREMENTS: preprocessor.spec["files"][REQUIREMENTS]} | rule.spec["files"]
    return replace(rule, spec=rule.spec | {"files": files})


async def trigger(runner: FunctionRunner, agent: ActiveAgent, event: Mapping[str, Any]) -> Outcome:
    """Run the agent on an event: a `payload`, and whatever else a test case may give."""
    context = runner.context(agent.first_function, agent.settings, event)
    try:
        processed = await _preprocess(runner, agent, event, context)
    except ToolError as error:
        return Outcome(Status.PREPROCESSING_FAILED, error=str(error))
    urn = processed["urn"]

    async def ask(function: Function, what: str, source: str | None) -> Any:
        message = {"do": what, "source": source, "context": context, **processed}
        return await runner.request(function, message)

    try:
        source = event.get("global_rule")
        if source and not await ask(agent.first_function, "global_rule", source):
            return Outcome(Status.GLOBAL_RULE_UNMATCHED, contact_urn=urn)
    except ToolError as error:
        return Outcome(Status.GLOBAL_RULE_FAILED, contact_urn=urn, error=str(error))
    for rule in _in_order(agent, event):
        try:
            if match := await ask(rule.function, "rule", rule.source):
                return Outcome(Status.MATCHED, rule.key, rule.template, match["variables"], urn)
        except ToolError as error:
            status = Status.RULE_FAILED if rule.source is None else Status.PROJECT_RULE_FAILED
            return Outcome(status, rule.key, contact_urn=urn, error=str(error))
    return Outcome(Status.NO_MATCH, contact_urn=urn)


async def _preprocess(
    runner: FunctionRunner, agent: ActiveAgent, event: Mapping[str, Any], context: dict[str, Any]
) -> Any:
    payload, params = event["payload"], event.get("params", {})
    if agent.preprocessor is None:
        return {"urn": None, "data": base64.b64encode(pickle.dumps(payload)).decode()}
    message = {"do": "preprocess", "payload": payload, "params": params, "context": context}
    return await runner.request(agent.preprocessor, message)


def _in_order(agent: ActiveAgent, event: Mapping[str, Any]) -> Iterator[Rule]:
    for rule in event.get("project_rules", ()):
        yield Rule(None, rule["template"], agent.first_function, rule["source"])
    ignored = event.get("ignored_official_rules", ())
    yield from (rule for rule in agent.rules if rule.key not in ignored)
