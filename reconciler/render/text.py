"""A plan for the terminal."""

from collections.abc import Iterable, Iterator

from reconciler.model.errors import Diagnostic
from reconciler.model.secrets import mask_text
from reconciler.render.diffs import Line
from reconciler.render.lines import (
    SIGNS,
    counts,
    gained,
    headline,
    item_lines,
    plain,
    upload_size,
    visible,
)
from reconciler.reporting.report import Report

_COLOURS = {"+": "32", "-": "31", "~": "33", "!": "1;31", "#": "2"}
_BOLD, _REVERSE, _WARNING = "1", "7", "1;33"


def paint(text: str, *codes: str, colour: bool) -> str:
    return f"\x1b[{';'.join(codes)}m{text}\x1b[0m" if colour and text and any(codes) else text


def heading(pairs: Iterable[tuple[str, str]]) -> str:
    return "".join(f"{f'{label}:':<10}{visible(value)}\n" for label, value in pairs)


def project_name(project: str | None, environment: str | None) -> str:
    name = project or "(unnamed: it owns nothing, and never deletes)"
    return f"{name}, environment {environment}" if environment else name


def changes_text(report: Report, *, colour: bool) -> str:
    return "".join(f"{line}\n" for line in _changes(report, colour))


def plan_text(report: Report, *, colour: bool) -> str:
    """The plan below its heading, down to the closing count."""
    if not report.items:
        closing = "No changes. The database matches."
        return f"\n{paint(closing, _BOLD, _COLOURS['+'], colour=colour)}\n"
    lines = [*_changes(report, colour), ""]
    for gain in report.gains:
        text = visible(f"! {gain.agent} gains {', '.join(gained(gain))}")
        lines.append(paint(text, _WARNING, colour=colour))
    if drifted := [str(item.address) for item in report.items if item.drifted]:
        text = visible(f"! Changes made by hand will be overwritten in {', '.join(drifted)}")
        lines.append(paint(text, _WARNING, colour=colour))
    if report.gains or drifted:
        lines.append("")
    if report.uploads.files:
        lines.append(f"Upload: {upload_size(report.uploads)}.")
    lines.append(paint(f"Plan: {counts(report.summary)}.", _BOLD, colour=colour))
    return "\n".join(lines) + "\n"


def diagnostic_text(diagnostic: Diagnostic, *, colour: bool) -> str:
    style = _COLOURS["!"] if diagnostic.severity == "error" else _WARNING
    place = f"{visible(str(diagnostic.place))}: " if diagnostic.place else ""
    label = paint(f"{diagnostic.severity}:", style, colour=colour)
    return f"{place}{label} {visible(mask_text(diagnostic.message))} [{diagnostic.code}]\n"


def _changes(report: Report, colour: bool) -> Iterator[str]:
    for item in report.items:
        sign = SIGNS.get(item.action, "~")
        title = paint(f"{sign} {visible(str(item.address))}", _BOLD, _COLOURS[sign], colour=colour)
        yield f"\n{title} ({visible(headline(item))})"
        for line in item_lines(item):
            yield "    " * line.depth + (_painted(line) if colour else f"{line.sign} {plain(line)}")


def _painted(line: Line) -> str:
    code = _COLOURS.get(line.sign, "")
    if line.depth == 1 and line.sign in "+-~":  # a field: only its sign is coloured
        return f"{paint(line.sign, code, colour=True)} {plain(line)}"
    return paint(f"{line.sign} ", code, colour=True) + "".join(
        paint(visible(part), f"{code};{_REVERSE}" if index % 2 else code, colour=True)
        for index, part in enumerate(line.parts)
    )
