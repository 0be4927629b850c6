"""A suite from start to report. The model libraries are imported only if a case has to run."""

import asyncio
import os
import sys
from collections.abc import Callable, Iterable, Sequence

from msgspec.structs import replace

from reconciler.evals.choices import Choices
from reconciler.evals.suite import Suite
from reconciler.model.desired import Desired
from reconciler.model.evals import Case
from reconciler.reporting.evals import CaseReport, EvalReport, showable
from reconciler.runtime.environment import cache_folder
from reconciler.runtime.functions.masks import Mask
from reconciler.runtime.functions.variables import declared_secrets, secrets_among


def evaluate(
    suite: Suite, choices: Choices, warn: Callable[[str], None], progress: Callable[[str], None]
) -> EvalReport:
    """The report, ready to be shown. The secrets of the environment are masked in it too."""
    due = [case for case in suite.cases if suite.must_run(case)]
    report = asyncio.run(_run(suite, due, choices, warn, progress)) if due else EvalReport()
    others = (
        CaseReport(c.name, c.agent, "unaffected") for c in suite.cases if not suite.must_run(c)
    )
    return showable(
        replace(
            report,
            cases=(*report.cases, *others),
            against=suite.against,
            agents_without_cases=suite.agents_without_cases,
            notes=suite.notes,
        ),
        known_secrets([suite.head, suite.base.desired] if suite.base else [suite.head]).text,
    )


def known_secrets(versions: Iterable[Desired]) -> Mask:
    """Masks the environment's secrets, and any variable that a version uses as a secret."""
    declared = declared_secrets(spec for each in versions for spec in each.resources.values())
    return Mask(secrets_among(os.environ, declared))


async def _run(
    suite: Suite,
    cases: Sequence[Case],
    choices: Choices,
    warn: Callable[[str], None],
    progress: Callable[[str], None],
) -> EvalReport:
    from reconciler.runtime.agents.host import Host  # first; see its package

    # isort: split
    from reconciler.evals.recordings import Recordings
    from reconciler.evals.runner import CaseRunner

    folder = choices.recordings or cache_folder(os.environ) / "recordings"
    recordings = Recordings(folder, offline=choices.offline, max_calls=choices.max_calls)
    async with Host(warn, sys.__stderr__) as host:
        runner = CaseRunner(suite, host, recordings)
        reports = await runner.run([_with(choices, case) for case in cases], progress)
    made, replayed = recordings.calls_made, recordings.calls_replayed
    return EvalReport(tuple(reports), model_calls=made, replayed_calls=replayed)


def _with(choices: Choices, case: Case) -> Case:
    if case.adk:
        mocks = {name: mocks for name, mocks in case.mocks.items() if name not in choices.live}
        return replace(case, live=tuple(choices.live), mocks=mocks)
    return replace(case, judge=case.judge or choices.judge)
