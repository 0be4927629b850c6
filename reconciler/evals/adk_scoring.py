"""ADK's two default criteria, each of which is a mean over the turns."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from statistics import fmean

import snowballstemmer  # type: ignore[import-untyped]
from google.adk.evaluation.eval_case import IntermediateData, Invocation, get_all_tool_calls
from google.adk.evaluation.eval_metrics import EvalMetric
from google.adk.evaluation.trajectory_evaluator import TrajectoryEvaluator
from google.genai import types

from reconciler.evals.checks import Answered, spelled_call
from reconciler.model.evals import AdkScoring
from reconciler.runtime.agents.steps import text_of

TRAJECTORY = "tool_trajectory_avg_score"
RESPONSE_MATCH = "response_match_score"

_HANDOVER = "transfer_to_agent"  # how ADK's agents reach a sub-agent, where ours call a skill
_UNSPACED = re.compile(
    "[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u4e00-\u9fff\uac00-\ud7af]"
)
_STEMMER = snowballstemmer.stemmer("porter")


def messages_of(scoring: AdkScoring) -> list[types.Content]:
    """The user's messages, which may have attachments."""
    contents = (Invocation.model_validate(turn).user_content for turn in scoring.invocations)
    return [types.Content(role="user", parts=content.parts) for content in contents]


def unmet_criteria(scoring: AdkScoring, answers: Sequence[Answered]) -> Iterator[str]:
    turns = list(zip(map(Invocation.model_validate, scoring.invocations), answers, strict=True))
    for data in scoring.metrics:
        metric, threshold = EvalMetric.model_validate(data), data["criterion"]["threshold"]
        if metric.metric_name == TRAJECTORY:
            scores = [_trajectory_score(metric, expected, answer) for expected, answer in turns]
            calls = expected_calls(turns[scores.index(min(scores))][0])
            wanted = ", ".join(spelled_call(c.name or "", c.args or {}) for c in calls) or "no call"
        else:
            references = [text_of(expected.final_response) for expected, _ in turns]
            scores = [rouge_1(r, a.reply) for r, a in zip(references, answers, strict=True)]
            wanted = references[scores.index(min(scores))]
        if (score := fmean(scores)) < threshold:
            worst = f"Turn {scores.index(min(scores)) + 1} expects: {wanted}"
            yield f"{metric.metric_name} is {score:.2f}, and has to be {threshold:g}. {worst}"


def expected_calls(turn: Invocation) -> list[types.FunctionCall]:
    return [call for call in get_all_tool_calls(turn.intermediate_data) if call.name != _HANDOVER]


def _trajectory_score(metric: EvalMetric, expected: Invocation, answer: Answered) -> float:
    """The call of a skill counts only if the turn expects that skill."""
    wanted = expected_calls(expected)
    made = [
        types.FunctionCall(name=call.name, args=call.arguments)
        for call in answer.calls
        if not call.is_skill or any(call.name == other.name for other in wanted)
    ]
    actual, ideal = (
        [expected.model_copy(update={"intermediate_data": IntermediateData(tool_uses=calls)})]
        for calls in (made, wanted)
    )
    result = TrajectoryEvaluator(eval_metric=metric).evaluate_invocations(actual, ideal)
    return result.overall_score or 0.0


def rouge_1(reference: str, reply: str) -> float:
    """The F-measure of the word stems that two texts share. ADK's own needs its `[eval]` extra."""
    wanted, given = _stems(reference), _stems(reply)
    shared = (wanted & given).total()
    return 2 * shared / (wanted.total() + given.total()) if shared else 0.0


def _stems(text: str) -> Counter[str]:
    letters = unicodedata.normalize("NFKC", text).lower()
    spaced = "".join(
        c if c.isalnum() or unicodedata.category(c)[0] == "M" else " " for c in letters
    )
    words = _UNSPACED.sub(r" \g<0> ", spaced).split()
    return Counter(_STEMMER.stemWord(w) if w.isascii() and len(w) > 3 else w for w in words)
