"""One run of a case's conversation on one version, and the check of what came of it."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from google.genai import types

from reconciler.evals import checks
from reconciler.evals.checks import Answered, MadeCall
from reconciler.evals.errors import NotRun, Unrunnable
from reconciler.evals.judge import Judge
from reconciler.evals.offers import CaseTools
from reconciler.evals.recordings import RecordedModel, Recordings
from reconciler.evals.stand_ins import StandIns
from reconciler.evals.version import Version
from reconciler.model.errors import WowbitsError
from reconciler.model.evals import JUDGED, Case, CaseTurn
from reconciler.model.secrets import mask_text
from reconciler.reporting.evals import TrialReport
from reconciler.runtime.agents.blueprint import Blueprint
from reconciler.runtime.agents.dialogue import OneSession
from reconciler.runtime.agents.host import Host
from reconciler.runtime.agents.message import Message
from reconciler.runtime.agents.model import Model
from reconciler.runtime.agents.prices import cost_of
from reconciler.runtime.agents.report import TokenCount
from reconciler.runtime.agents.run import LiveRun
from reconciler.runtime.agents.settings import ModelSettings
from reconciler.runtime.agents.steps import Steps

# The codes of the failures for which the agent is to blame, so that they fail the trial.
_AGENT_FAILED = ("model-failed", "too-many-model-calls", "too-many-tools")


@dataclass(frozen=True)
class Setup:
    """What all trials of a case on one version share."""

    case: Case
    version: Version
    blueprint: Blueprint
    tools: CaseTools
    judge: Judge
    host: Host
    recordings: Recordings


class TrialResult(NamedTuple):
    report: TrialReport
    obstacle: WowbitsError | None  # what kept it from passing or failing


class Trial:
    def __init__(self, setup: Setup, number: int) -> None:
        self._setup, self._case, self._number = setup, setup.case, number
        self._stand_ins = StandIns(setup.case, setup.tools, self._stop)
        self._sessions = OneSession(user=setup.case.user)
        self._sessions.session.state.update(setup.case.state)
        self._run: LiveRun | None = None
        self._answers: list[Answered] = []
        self._failures: list[str] = []
        self._transcript: list[str] = []
        self._tokens: list[TokenCount] = []

    async def run(self) -> TrialResult:
        obstacle = None
        try:
            await self._converse()
        except WowbitsError as error:
            obstacle = error
        report = TrialReport(
            tuple(self._failures),
            tuple(self._transcript),
            input_tokens=sum(count.input for count in self._tokens),
            output_tokens=sum(count.output for count in self._tokens),
            cost=cost_of(self._tokens),
        )
        return TrialResult(report, obstacle)

    async def _converse(self) -> None:
        case = self._case
        contents: list[types.Content] = [types.UserContent(turn.say) for turn in case.turns]
        if case.adk:
            from reconciler.evals import adk_scoring  # slow to import

            contents = adk_scoring.messages_of(case.adk)
        for turn, content in zip(case.turns, contents, strict=True):
            answered, failure = await self._say(turn, content)
            self._answers.append(answered)
            forbidden = list(checks.forbidden_calls(turn, answered.calls, self._as_called))
            self._fail(*forbidden)
            if failure:
                self._end_with(failure, has_failed=bool(forbidden))
                return
            if not case.adk:
                self._fail(*checks.missing_call(turn, answered.calls, self._as_called))
                await self._check_reply(turn, answered.reply)
        if case.adk:
            self._failures += adk_scoring.unmet_criteria(case.adk, self._answers)

    async def _say(
        self, turn: CaseTurn, content: types.Content
    ) -> tuple[Answered, BaseException | None]:
        setup, events = self._setup, self._sessions.session.events
        earlier = len(events)
        self._stand_ins.forbidden = set(map(self._as_called, turn.not_calls))
        self._run = setup.host.send(
            setup.blueprint,
            Message(content, user=self._case.user),
            self._sessions,
            make_model=self._model,
            open_tools=self._stand_ins.opened,
        )
        report = await self._run.finished()
        self._tokens += report.tokens
        made = Steps.of(events[earlier:]).calls()
        calls = [MadeCall(call.name, call.arguments, call.runs_a_skill) for call in made]
        self._transcript += _lines("user", turn.say)
        for call in calls:
            label = "skill" if call.is_skill else "tool"
            self._transcript += _lines(label, checks.spelled_call(call.name, call.arguments))
        if report.answer is not None:
            self._transcript += _lines("reply", report.answer)
        return Answered(calls, report.answer or ""), report.failure

    def _end_with(self, failure: BaseException, *, has_failed: bool) -> None:
        """Raises whatever leaves the trial with no result."""
        if not isinstance(failure, WowbitsError):
            raise NotRun(f"The run failed unexpectedly: {type(failure).__name__}: {failure}")
        if failure.code in _AGENT_FAILED:
            self._fail(str(failure))
        elif not (has_failed and isinstance(failure, Unrunnable)):
            raise failure

    async def _check_reply(self, turn: CaseTurn, reply: str) -> None:
        for assertion in sorted(turn.assertions, key=lambda each: each.test == JUDGED):
            reason = ""
            if assertion.test != JUDGED:
                held = checks.holds(assertion, reply)
            elif self._failures:  # no ruling could save the trial
                continue
            else:
                said = [earlier.say for earlier in self._case.turns[: len(self._answers)]]
                held, why = await self._setup.judge.rule(assertion.value, said, reply, self._number)
                reason = f" The judge: {why}"
            if held == assertion.is_negated:
                self._fail(checks.unmet(assertion) + reason)

    def _fail(self, *failures: str) -> None:
        turn = f"Turn {len(self._answers)}: " if len(self._case.turns) > 1 else ""
        self._failures += (turn + failure for failure in failures)

    def _stop(self, reason: WowbitsError) -> None:
        assert self._run
        self._run.stop(reason)

    def _as_called(self, name: str) -> str:
        return self._setup.tools.as_called(name)

    def _model(self, settings: ModelSettings, *others: Any) -> Model:
        written = self._setup.version.written(settings.node)
        return RecordedModel(self._setup.recordings, written, self._number, settings, *others)


def _lines(label: str, text: str) -> Iterator[str]:
    # Masked as a whole, since a secret may take several lines.
    for number, line in enumerate(mask_text(text).strip().splitlines() or [""]):
        yield f"{'' if number else f'{label}:':<7}{line}".rstrip()
