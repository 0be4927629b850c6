"""What came of running eval cases. Its JSON is `eval --format json`, and can be read back."""

from collections import Counter
from collections.abc import Callable, Iterable
from typing import Annotated, Any, Literal, get_args

import msgspec
from msgspec import Meta, Struct

from reconciler.model.errors import WowbitsError
from reconciler.model.secrets import mask_text

# In the order in which they are shown.
Verdict = Literal["regressed", "failed", "not_run", "flaky", "improved", "passed", "unaffected"]
VERDICTS: tuple[Verdict, ...] = get_args(Verdict)

_Count = Annotated[int, Meta(ge=0, le=10**12)]
_LONGEST_TEXT = 4000  # characters
_MOST_TEXTS = 200


class Tally(Struct, frozen=True):
    passed: _Count
    trials: _Count


class TrialReport(Struct, frozen=True):
    """One run of a case's conversation."""

    failures: tuple[str, ...]  # none if it passed
    transcript: tuple[str, ...]  # the messages, tool calls and replies
    input_tokens: _Count
    output_tokens: _Count
    cost: Annotated[float, Meta(ge=0, le=10**6)] | None  # in dollars; None if a price is unknown


class CaseReport(Struct, frozen=True):
    name: str
    agent: str
    verdict: Verdict
    base: Tally | None = None
    head: Tally | None = None
    blocks: bool = False  # whether it makes the command exit with 1
    note: str | None = None  # why it was not run, or was not compared
    has_checks: bool = True
    base_trial: TrialReport | None = None  # one trial of each side, to show how they differ
    head_trial: TrialReport | None = None


class EvalReport(Struct, frozen=True):
    cases: tuple[CaseReport, ...] = ()
    against: str | None = None
    agents_without_cases: tuple[str, ...] = ()  # that the change affects
    notes: tuple[str, ...] = ()
    model_calls: _Count = 0  # made to providers
    replayed_calls: _Count = 0  # answered from recordings
    format_version: Literal[1] = 1

    @property
    def summary(self) -> dict[Verdict, int]:
        counts = Counter(case.verdict for case in self.cases)
        return {verdict: counts[verdict] for verdict in VERDICTS if counts[verdict]}

    @property
    def blocks(self) -> bool:
        return any(case.blocks for case in self.cases)


def showable(report: EvalReport, mask_known: Callable[[str], str] = str) -> EvalReport:
    """The report with its worst cases first, its secrets masked, and its long texts cut."""
    cases = sorted(report.cases, key=lambda case: (VERDICTS.index(case.verdict), case.name))
    data = msgspec.to_builtins(msgspec.structs.replace(report, cases=tuple(cases)))
    return msgspec.convert(_showable(data, mask_known), EvalReport)


def report_data(report: EvalReport) -> dict[str, Any]:
    return {"format_version": 1, "summary": report.summary, **msgspec.to_builtins(report)}


def read_report(content: bytes) -> EvalReport:
    """A report that a pull request's code may have written, so nothing in it is taken on trust."""
    try:
        return showable(msgspec.json.decode(content, type=EvalReport))
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        message = "The results are not what this version of `wowbits eval` writes."
        raise WowbitsError(message, code="bad-results") from None


def _showable(value: Any, mask_known: Callable[[str], str], key: str = "") -> Any:
    if isinstance(value, dict):
        return {key: _showable(item, mask_known, key) for key, item in value.items()}
    if isinstance(value, tuple):
        items = _first_texts(value) if key in ("failures", "transcript", "notes") else value
        return [_showable(item, mask_known) for item in items]
    if not isinstance(value, str):
        return value
    text = mask_text(mask_known(value))  # before the cut, as half a secret would not be found
    return text if len(text) <= _LONGEST_TEXT else text[: _LONGEST_TEXT - 1] + "…"


def _first_texts(texts: tuple[str, ...]) -> Iterable[str]:
    return texts if len(texts) <= _MOST_TEXTS else (*texts[: _MOST_TEXTS - 1], "…")
