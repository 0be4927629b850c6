"""A finished message as a row of the run log."""

from reconciler.model.address import Address
from reconciler.model.errors import WowbitsError
from reconciler.model.release import Release
from reconciler.model.runs import TOOL_OUTCOMES, Run, ToolUse
from reconciler.runtime.agents.prices import cost_of
from reconciler.runtime.agents.report import RunReport


def failure_code(failure: BaseException) -> str:
    return failure.code if isinstance(failure, WowbitsError) else "internal-error"


def failure_text(failure: BaseException) -> str:
    return str(failure) if isinstance(failure, WowbitsError) else repr(failure)


def as_logged(
    release: Release, agent: Address, user: str, conversation: str, report: RunReport
) -> Run:
    answered_uncounted = report.answer is not None and not report.tokens
    return Run(
        id=report.id,
        time=report.began,
        agent=agent.name,
        agent_id=release.ids[agent],
        revision=release.revisions.get(agent),
        user=user,
        conversation=conversation,
        invocation=report.invocation,
        error=failure_code(report.failure) if report.failure else None,
        duration_ms=round(report.seconds * 1000),
        input_tokens=sum(count.input for count in report.tokens),
        output_tokens=sum(count.output for count in report.tokens),
        cost=None if answered_uncounted else cost_of(report.tokens),
        tools=tuple(
            ToolUse(call.name, TOOL_OUTCOMES[call.outcome], round(call.seconds * 1000))
            for call in report.calls
            if not call.is_skill
        ),
    )
