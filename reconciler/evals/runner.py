"""Runs a suite's cases, several at once, each until its verdict is clear."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cache

from reconciler.evals import verdict
from reconciler.evals.errors import NotRun, Unrunnable
from reconciler.evals.judge import Judge
from reconciler.evals.offers import CaseTools
from reconciler.evals.recordings import Recordings
from reconciler.evals.suite import Suite
from reconciler.evals.trial import Setup, Trial, TrialResult
from reconciler.evals.version import Version
from reconciler.model.address import Address
from reconciler.model.errors import WowbitsError
from reconciler.model.evals import Case
from reconciler.model.kinds.skill import Config
from reconciler.model.release import WORKING_TREE
from reconciler.reporting.evals import CaseReport, Tally, TrialReport
from reconciler.runtime.agents.host import Host

_CASES_AT_ONCE = 4  # few, so that a spent budget leaves few cases half done
_TRIALS_AT_ONCE = 8


@dataclass
class _Side:
    """The trials of a case on one version."""

    setup: Setup | None = None
    obstacle: WowbitsError | None = None  # the first reason why a trial gave no result
    results: list[TrialResult] = field(default_factory=list)

    @property
    def tally(self) -> Tally | None:
        passed = sum(not result.report.failures for result in self.results)
        return Tally(passed, len(self.results)) if self.results and not self.obstacle else None

    def example(self, *, failing: bool) -> TrialReport | None:
        """A trial that met the obstacle, else one that failed or passed as asked, else any."""
        ranked = sorted(
            self.results, key=lambda r: (not r.obstacle, bool(r.report.failures) != failing)
        )
        return ranked[0].report if ranked else None


class CaseRunner:
    def __init__(self, suite: Suite, host: Host, recordings: Recordings) -> None:
        self._suite, self._host, self._recordings = suite, host, recordings
        self._head = Version(suite.head, WORKING_TREE)
        self._base = suite.base and Version(suite.base.desired, suite.base.commit)
        self._warn_once = cache(host.warn)
        self._cases = asyncio.Semaphore(_CASES_AT_ONCE)
        self._trials = asyncio.Semaphore(_TRIALS_AT_ONCE)

    async def run(self, cases: Sequence[Case], progress: Callable[[str], None]) -> list[CaseReport]:
        reports: list[CaseReport] = []

        async def run_one(case: Case) -> None:
            async with self._cases:
                reports.append(await self._report(case))
            progress(f"Ran {len(reports):,} of {len(cases):,} cases")

        await asyncio.gather(*map(run_one, cases))
        return reports

    async def _report(self, case: Case) -> CaseReport:
        head, base = self._side(case, self._head), _Side()
        if self._base and head.setup and self._base.defines(Address("agent", case.agent)):
            base = self._side(case, self._base, head.setup.tools)
        await self._grow([head, base], verdict.FIRST_TRIALS if case.has_checks else 1)
        if (tally := head.tally) and not isinstance(base.obstacle, NotRun):
            if case.has_checks and verdict.is_in_doubt(tally, base.tally):
                await self._grow([head, base], verdict.MOST_TRIALS)
        return self._judged(case, head, base)

    def _side(self, case: Case, version: Version, head: CaseTools | None = None) -> _Side:
        try:
            if case.unsupported:
                raise Unrunnable(case.unsupported)
            blueprint = version.blueprint(case.agent)
            tools = CaseTools(case, blueprint.release, head)
            for name in tools.started:
                version.check_can_run(name)
        except WowbitsError as error:
            return _Side(obstacle=error)
        judge = Judge(self._judge_of(case), self._recordings, self._warn_once)
        return _Side(Setup(case, version, blueprint, tools, judge, self._host, self._recordings))

    def _judge_of(self, case: Case) -> Config:
        """One judge for both versions. By default it is the working tree's model of the agent."""
        if case.judge:
            return Config(model=case.judge)
        blueprint = self._head.blueprint(case.agent)
        nodes = blueprint.llm_nodes
        return self._head.written(blueprint.agent if blueprint.agent in nodes else nodes[0]).config

    async def _grow(self, sides: Sequence[_Side], trials: int) -> None:
        async def run_trial(side: _Side, setup: Setup, number: int) -> TrialResult | None:
            async with self._trials:
                if side.obstacle:  # the side can have no result, so spend nothing more on it
                    return None
                result = await Trial(setup, number).run()
            side.obstacle = side.obstacle or result.obstacle
            return result

        async def grow(side: _Side, setup: Setup) -> None:
            numbers = range(len(side.results), trials)
            results = await asyncio.gather(*(run_trial(side, setup, n) for n in numbers))
            side.results += filter(None, results)

        await asyncio.gather(*(grow(side, side.setup) for side in sides if side.setup))

    def _judged(self, case: Case, head: _Side, base: _Side) -> CaseReport:
        # A change may remove a tool together with its mock, so a base that cannot run is no bar
        # to a case that now always passes or always fails. Any other result needs the comparison.
        needs_base = bool(head.tally and verdict.is_in_doubt(head.tally, None))
        if (
            head.tally is None
            or isinstance(base.obstacle, NotRun)
            or (base.obstacle and needs_base)
        ):
            note = str(head.obstacle or f"On {self._suite.against}: {base.obstacle}")
            trial = head.example(failing=True) if isinstance(head.obstacle, Unrunnable) else None
            return CaseReport(
                case.name, case.agent, "not_run", blocks=True, note=note, head_trial=trial
            )
        found = verdict.verdict_of(head.tally, base.tally)
        is_better = found == "improved"
        alone = f"Not compared, as it cannot run on {self._suite.against}: {base.obstacle}"
        return CaseReport(
            case.name,
            case.agent,
            found,
            base=base.tally,
            head=head.tally,
            blocks=verdict.blocks(found, base.tally, case_changed=self._suite.has_changed(case)),
            note=alone if base.obstacle else None,
            has_checks=case.has_checks,
            base_trial=base.example(failing=is_better) if base.tally else None,
            head_trial=head.example(failing=not is_better),
        )
