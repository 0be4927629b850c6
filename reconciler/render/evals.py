"""An eval's report as text, as Markdown and as JUnit XML."""

from collections.abc import Iterator, Sequence
from math import inf
from xml.etree import ElementTree

from reconciler.model.wording import first_few, plural
from reconciler.render.diffs import Line, diff_lines, one_by_one
from reconciler.render.lines import plain, visible
from reconciler.render.markup import alert, blocks, bullets, code, fenced, folded, listed, size
from reconciler.render.text import paint
from reconciler.reporting.evals import CaseReport, EvalReport, Tally, TrialReport

_COLOURS = {"regressed": "1;31", "failed": "1;31", "not_run": "1;33", "flaky": "1;33"}
_SIGN_COLOURS = {"+": "32", "-": "31", "!": "31", "#": "2"}
_ALERTS = {"regressed": "CAUTION", "failed": "WARNING", "not_run": "WARNING"}
_LARGEST_CASE = 8000  # bytes of Markdown, so that one case leaves room for the others
_SMALLEST_CASE = 1000


def eval_text(report: EvalReport, *, colour: bool) -> str:
    lines = []
    for case in _affected(report):
        style = _COLOURS.get(case.verdict, "32")
        verdict = paint(f"{_spelled(case.verdict):<10}", style, colour=colour)
        lines.append(verdict + visible(f"{case.name} ({case.agent}){_tallies(case, ': ')}"))
        if details := list(_details(case)) if _needs_a_look(case) else ():
            for line in details:
                style = _SIGN_COLOURS.get(line.sign, "")
                lines.append("    " + paint(_spelled_line(line), style, colour=colour))
            lines.append("")
    if lines and lines[-1]:
        lines.append("")
    if names := report.agents_without_cases:
        lines.append(visible(f"Affected, but without a case: {first_few(names, 50)}."))
    lines += map(visible, report.notes)
    closing = f"{_counts(report)}. {_calls(report)}" if report.cases else "No eval case was found."
    return "\n".join([*lines, paint(closing, "1", colour=colour), ""])


def eval_markdown(
    report: EvalReport, *, title: str = "### Evals", budget: float = inf, rest: str = ""
) -> str:
    """In at most `budget` bytes, with the sentence `rest` if a case had to be left out.

    All text from the report stands in code spans and blocks, where it cannot act as markup.
    """
    small = min(budget / 16, 20_000)
    cases = _affected(report)
    opening = blocks(
        f"{title}: {_counts(report)}",
        *_alerts(cases, small),
        _without_cases(report, small),
        fenced(report.notes, "text", small) if report.notes else None,
    )
    against = f"Compared with {code(report.against)}. " if report.against else ""
    quiet = [case for case in cases if not _needs_a_look(case)]
    closing = blocks(
        folded(f"{len(quiet):,} passed", bullets(list(map(_heading, quiet)), small))
        if quiet
        else None,
        f"<sub>{against}{_calls(report)}</sub>",
    )
    sections, room = [], budget - size(opening + closing + rest) - 100
    shown = [case for case in cases if _needs_a_look(case)]
    for number, case in enumerate(shown):
        if room < _SMALLEST_CASE + size(_heading(case)):
            sections.append(f"{plural(len(shown) - number, 'more case')} did not fit. {rest}")
            break
        sections.append(_section(case, room if budget == inf else min(room, _LARGEST_CASE)))
        room -= size(sections[-1]) + 2
    return blocks(opening, *sections, closing) + "\n"


def eval_junit(report: EvalReport) -> str:
    """A test fails here exactly if it makes the command exit with 1."""
    suite = ElementTree.Element("testsuite", name="wowbits eval", tests=str(len(report.cases)))
    for case in report.cases:
        test = ElementTree.SubElement(
            suite, "testcase", classname=visible(case.agent), name=visible(case.name)
        )
        message = _spelled(case.verdict) + _tallies(case, ": ")
        if case.verdict == "unaffected":
            ElementTree.SubElement(test, "skipped", message=message)
            continue
        details = "\n".join(map(_spelled_line, _details(case)))
        if case.blocks:
            tag = "error" if case.verdict == "not_run" else "failure"
            ElementTree.SubElement(test, tag, message=message).text = details
        else:
            ElementTree.SubElement(test, "system-out").text = f"{message}\n{details}"
    for attribute, tag in (("failures", "failure"), ("errors", "error"), ("skipped", "skipped")):
        suite.set(attribute, str(len(suite.findall(f"testcase/{tag}"))))
    suites = ElementTree.Element("testsuites")
    suites.append(suite)
    ElementTree.indent(suites)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{ElementTree.tostring(suites, "unicode")}\n'


def _affected(report: EvalReport) -> list[CaseReport]:
    return [case for case in report.cases if case.verdict != "unaffected"]


def _needs_a_look(case: CaseReport) -> bool:
    """A case that checks nothing is there to be read."""
    return case.verdict != "passed" or not case.has_checks or bool(case.note)


def _spelled(verdict: str) -> str:
    return verdict.replace("_", " ")


def _counts(report: EvalReport) -> str:
    counts = (f"{count:,} {_spelled(verdict)}" for verdict, count in report.summary.items())
    return ", ".join(counts) or "no cases"


def _calls(report: EvalReport) -> str:
    return f"{plural(report.model_calls, 'model call')} made, {report.replayed_calls:,} replayed."


def _tallies(case: CaseReport, before: str) -> str:
    def of(tally: Tally) -> str:
        return f"{tally.passed} of {tally.trials}"

    if not case.head:
        return ""
    if not case.has_checks:
        return f"{before}it checks nothing"
    if not case.base:
        return f"{before}{of(case.head)} trials passed"
    return f"{before}{of(case.base)} trials passed before, and {of(case.head)} now"


def _details(case: CaseReport) -> Iterator[Line]:
    """Why it failed, and one trial of each side as a diff."""
    base, head = case.base_trial, case.head_trial
    if case.note:
        yield Line("!" if case.verdict == "not_run" else "#", 0, (case.note,))
    if head is None:
        return
    yield from (Line("!", 0, (failure,)) for failure in head.failures)
    if base and not head.failures:
        yield from (Line("#", 0, (f"Before: {failure}",)) for failure in base.failures)
    before, after = ("\n".join(trial.transcript) for trial in (base or head, head))
    if before == after:
        yield from (Line(" ", 0, (text,)) for text in after.split("\n"))
    else:
        yield from one_by_one(diff_lines(before, after, 0, prose=True))
    if case.verdict != "not_run":
        usage = f"Before: {_usage(base)}. Now: {_usage(head)}." if base else f"{_usage(head)}."
        same = "Both versions did the same. " if base and before == after else ""
        yield Line("#", 0, (same + usage,))


def _usage(trial: TrialReport) -> str:
    cost = "price unknown" if trial.cost is None else f"${trial.cost:.4f}"
    return f"{trial.input_tokens:,} tokens in, {trial.output_tokens:,} out, {cost}"


def _spelled_line(line: Line) -> str:
    return f"{line.sign} {plain(line)}"


def _alerts(cases: Sequence[CaseReport], budget: float) -> Iterator[str]:
    for verdict, kind in _ALERTS.items():
        if names := [code(case.name) for case in cases if case.verdict == verdict]:
            yield alert(kind, f"**{_spelled(verdict).capitalize()}:** {listed(names, budget)}")


def _without_cases(report: EvalReport, budget: float) -> str | None:
    if not report.agents_without_cases:
        return None
    names = listed(list(map(code, report.agents_without_cases)), budget)
    return f"Affected, but without a case: {names}."


def _heading(case: CaseReport) -> str:
    return f"{code(case.name)} of {code(case.agent)}{_tallies(case, ': ')}"


def _section(case: CaseReport, budget: float) -> str:
    heading = f"**{_spelled(case.verdict).capitalize()}** {_heading(case)}"
    lines = map(_spelled_line, _details(case))
    return blocks(heading, fenced(lines, "diff", budget - size(heading) - 2))
