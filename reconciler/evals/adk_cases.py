"""One of ADK's eval sets as cases, read by ADK's own models."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import reconciler.runtime.agents  # noqa: F401  (it has to come before ADK; see its docstring)

# isort: split
from google.adk.evaluation.eval_case import (
    EvalCase,
    Invocation,
    get_all_tool_calls,
    get_all_tool_responses,
)
from google.adk.evaluation.eval_config import (
    EvalConfig,
    get_eval_metrics_from_config,
    get_evaluation_criteria_or_default,
)
from google.adk.evaluation.eval_metrics import EvalMetric
from google.adk.evaluation.eval_set import EvalSet
from google.adk.evaluation.local_eval_sets_manager import convert_eval_set_to_pydantic_schema
from google.adk.evaluation.trajectory_evaluator import TrajectoryEvaluator
from pydantic import ValidationError
from pydantic.alias_generators import to_snake

from reconciler.evals.adk_scoring import RESPONSE_MATCH, TRAJECTORY, expected_calls
from reconciler.model.errors import Diagnostic, Invalid, Place
from reconciler.model.evals import AdkScoring, Case, CaseTurn, ExpectedCall, Mock, key_count
from reconciler.runtime.agents.blueprint import identifier
from reconciler.runtime.agents.steps import text_of

_SCORED = {"user_content", "final_response", "intermediate_data"}  # the rest are ids and times


def read_eval_set(
    file: Path, name: str, data: Any, config: Any, agents: Sequence[str]
) -> Iterator[Case]:
    """`name` is the file's path in the project, without its ending."""
    try:
        metrics = _metrics(config)
    except ValueError as error:
        raise _unreadable(file.with_name("test_config.json"), error) from None
    try:
        eval_set = _eval_set(data)
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise _unreadable(file, error) from None
    for theirs in eval_set.eval_cases:
        session, turns = theirs.session_input, theirs.conversation or []
        agent = _agent([*([session.app_name] if session else ()), *name.split("/")[::-1]], agents)
        yield Case(
            name=f"{name}:{theirs.eval_id}" if theirs.eval_id else name,
            agent=agent or "unknown",
            turns=tuple(map(_turn, turns)),
            mocks=_mocks(turns),
            user=session.user_id if session and session.user_id else "user",
            state=session.state if session else {},
            adk=AdkScoring(
                [turn.model_dump(mode="json", include=_SCORED) for turn in turns],
                [metric.model_dump(mode="json", serialize_as_any=True) for metric in metrics],
            ),
            unsupported=next(_unsupported(theirs, metrics, agent), None),
        )


def _eval_set(data: Any) -> EvalSet:
    if isinstance(data, dict):  # ADK's model takes camelCase at every level but this one
        return EvalSet.model_validate({to_snake(key): value for key, value in data.items()})
    cases = [{"name": "", "data": data}] if "query" in data[0] else data
    return convert_eval_set_to_pydantic_schema("", cases)


def _metrics(config: Any) -> list[EvalMetric]:
    default = config is None
    settings = (
        get_evaluation_criteria_or_default(None) if default else EvalConfig.model_validate(config)
    )
    metrics = [
        m for m in get_eval_metrics_from_config(settings) if m.metric_name in settings.criteria
    ]
    for metric in metrics:
        if metric.metric_name == TRAJECTORY:
            TrajectoryEvaluator(eval_metric=metric)  # it refuses an unknown match_type
    return metrics


def _unreadable(file: Path, error: Exception) -> Invalid:
    cause = f"it lacks the key {error}" if isinstance(error, KeyError) else str(error)
    if isinstance(error, ValidationError):  # its own message quotes the values
        first = error.errors()[0]
        cause = f"{'.'.join(map(str, first['loc']))}: {first['msg']}"
    message = f"ADK cannot read this file: {cause.rstrip('.')}."
    return Invalid([Diagnostic("bad-eval-set", message, Place(file))])


def _agent(hints: Sequence[str], agents: Sequence[str]) -> str | None:
    """The first agent that a hint names, or else the only one."""
    named = {identifier(agent): agent for agent in agents} | {agent: agent for agent in agents}
    only = agents[0] if len(agents) == 1 else None
    return next((named[hint] for hint in hints if hint in named), only)


def _turn(turn: Invocation) -> CaseTurn:
    """Its calls only tell which tools to offer. `AdkScoring` decides whether the case passes."""
    calls = (ExpectedCall(call.name or "", call.args or {}) for call in expected_calls(turn))
    return CaseTurn(text_of(turn.user_content), tuple(calls))


def _mocks(turns: Sequence[Invocation]) -> dict[str, tuple[Mock, ...]]:
    """A stored response answers its call. Other calls get one without arguments, or the first."""
    mocks: dict[str, list[Mock]] = defaultdict(list)
    for turn in turns:
        responses = list(get_all_tool_responses(turn.intermediate_data))
        for call in get_all_tool_calls(turn.intermediate_data):
            named = [response for response in responses if response.name == call.name]
            if call.name and named:
                response = next((r for r in named if r.id == call.id), named[0])
                responses.remove(response)
                mocks[call.name].append(Mock(call.args or {}, response.response))
    for own in mocks.values():
        if all(mock.args for mock in own):
            own.append(Mock(result=own[0].result))
        own.sort(key=lambda mock: -key_count(mock.args))
    return {name: tuple(own) for name, own in mocks.items()}


def _unsupported(case: EvalCase, metrics: Sequence[EvalMetric], agent: str | None) -> Iterator[str]:
    if case.conversation_scenario:
        yield "A conversation_scenario, with its simulated user, is not supported."
    if not case.conversation:
        yield "Its conversation is empty."
    if case.session_input and case.session_input.events:
        yield "Earlier events in session_input are not supported."
    if others := {metric.metric_name for metric in metrics} - {TRAJECTORY, RESPONSE_MATCH}:
        yield (
            f"Its test_config.json asks for {', '.join(sorted(others))}. "
            f"Only {TRAJECTORY} and {RESPONSE_MATCH} are supported."
        )
    if agent is None:
        yield (
            "It names none of the project's agents. Give the agent's name to its app_name, "
            "to its file, or to a folder that the file is in."
        )
