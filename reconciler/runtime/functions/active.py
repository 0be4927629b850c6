"""Weni's active agents: a payload is preprocessed, and the first rule to match picks a template."""

import base64
import pickle
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from enum import IntEnum
from typing import Any, NamedTuple

from msgspec import structs

from reconciler.model.errors import WowbitsError
from reconciler.model.kinds import Agent
from reconciler.model.kinds.function import REQUIREMENTS
from reconciler.model.release import Release
from reconciler.runtime.functions.errors import ToolError
from reconciler.runtime.functions.runner import FunctionRunner
from reconciler.runtime.functions.tools import RunnableFunction, runnable_function
from reconciler.runtime.functions.weni import WeniSettings, settings_for_agent


class TriggerStatus(IntEnum):
    """Numbered as Weni numbers them."""

    MATCHED = 0
    NO_MATCH = 1
    PREPROCESSING_FAILED = 2
    PROJECT_RULE_FAILED = 3
    RULE_FAILED = 4
    GLOBAL_RULE_FAILED = 5
    GLOBAL_RULE_UNMATCHED = 6


@dataclass(frozen=True)
class TriggerResult:
    status: TriggerStatus
    rule: str | None = None  # the key of the rule that matched or failed
    template: str | None = None
    template_variables: Any = field(default_factory=dict)
    contact_urn: Any = None
    error: str | None = None


class RunnableRule(NamedTuple):
    key: str | None
    template: str | None
    function: RunnableFunction
    source: str | None = None  # a project rule comes as text, and runs in the function's worker


@dataclass(frozen=True)
class ActiveAgent:
    settings: WeniSettings
    preprocessor: RunnableFunction | None
    rules: tuple[RunnableRule, ...]

    @property
    def functions(self) -> list[RunnableFunction]:
        return [*filter(None, [self.preprocessor]), *(rule.function for rule in self.rules)]

    @property
    def first_function(self) -> RunnableFunction:
        return self.functions[0]


def active_agent(release: Release, name: str) -> ActiveAgent:
    spec = release.get(Agent, name)
    if not spec.has_rules:
        raise WowbitsError(
            f"agent.{name} has no rules, so a payload cannot trigger it. "
            f"Talk to it with `wowbits chat` or `wowbits run agent {name}`.",
            code="agent-has-no-rules",
        )
    step = spec.weni.pre_processing
    preprocessor = runnable_function(release, step.function, is_weni=True) if step else None
    rules = (
        RunnableRule(rule.key, rule.template, _rule_function(release, rule.function, preprocessor))
        for rule in spec.weni.rules
    )
    return ActiveAgent(settings_for_agent(release, name), preprocessor, tuple(rules))


def _rule_function(
    release: Release, name: str, preprocessor: RunnableFunction | None
) -> RunnableFunction:
    """On Weni the rules run beside the preprocessor, so they may rely on its requirements."""
    rule = runnable_function(release, name, is_weni=True)
    if preprocessor is None or REQUIREMENTS not in preprocessor.spec.files:
        return rule
    files = {REQUIREMENTS: preprocessor.spec.files[REQUIREMENTS]} | rule.spec.files
    return replace(rule, spec=structs.replace(rule.spec, files=files))


async def trigger(
    runner: FunctionRunner, agent: ActiveAgent, event: Mapping[str, Any]
) -> TriggerResult:
    """Run the agent on an event: a `payload`, and whatever else a test case may give."""
    result = await _try_rules(runner, agent, event)
    # The preprocessor's data reaches the rules as it is, so a rule may return another's secret.
    shown = [result.template_variables, result.contact_urn, result.error]
    for function in agent.functions:
        shown = runner.masked(function, shown)
    return replace(result, template_variables=shown[0], contact_urn=shown[1], error=shown[2])


async def _try_rules(
    runner: FunctionRunner, agent: ActiveAgent, event: Mapping[str, Any]
) -> TriggerResult:
    context = runner.context(agent.first_function, agent.settings, event)
    try:
        processed = await _preprocess(runner, agent, event, context)
    except ToolError as error:
        return TriggerResult(TriggerStatus.PREPROCESSING_FAILED, error=str(error))
    urn = processed["urn"]

    async def ask(function: RunnableFunction, what: str, source: str | None) -> Any:
        message = {"do": what, "source": source, "context": context, **processed}
        return await runner.request(function, message)

    try:
        source = event.get("global_rule")
        if source and not await ask(agent.first_function, "global_rule", source):
            return TriggerResult(TriggerStatus.GLOBAL_RULE_UNMATCHED, contact_urn=urn)
    except ToolError as error:
        return TriggerResult(TriggerStatus.GLOBAL_RULE_FAILED, contact_urn=urn, error=str(error))
    for rule in _in_order(agent, event):
        try:
            if match := await ask(rule.function, "rule", rule.source):
                return TriggerResult(
                    TriggerStatus.MATCHED, rule.key, rule.template, match["variables"], urn
                )
        except ToolError as error:
            status = (
                TriggerStatus.RULE_FAILED
                if rule.source is None
                else TriggerStatus.PROJECT_RULE_FAILED
            )
            return TriggerResult(status, rule.key, contact_urn=urn, error=str(error))
    return TriggerResult(TriggerStatus.NO_MATCH, contact_urn=urn)


async def _preprocess(
    runner: FunctionRunner, agent: ActiveAgent, event: Mapping[str, Any], context: dict[str, Any]
) -> Any:
    payload, params = event["payload"], event.get("params", {})
    if agent.preprocessor is None:
        return {"urn": None, "data": base64.b64encode(pickle.dumps(payload)).decode()}
    message = {"do": "preprocess", "payload": payload, "params": params, "context": context}
    return await runner.request(agent.preprocessor, message)


def _in_order(agent: ActiveAgent, event: Mapping[str, Any]) -> Iterator[RunnableRule]:
    for rule in event.get("project_rules", ()):
        yield RunnableRule(None, rule["template"], agent.first_function, rule["source"])
    ignored = event.get("ignored_official_rules", ())
    yield from (rule for rule in agent.rules if rule.key not in ignored)
