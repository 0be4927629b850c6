"""A plan for the terminal."""

from collections.abc import Iterable, Iterator
from itertools import chain, groupby, islice

from reconciler.model.address import Address
from reconciler.model.errors import Diagnostic
from reconciler.model.secrets import mask_text
from reconciler.model.wording import plural
from reconciler.render.alerts import alerts, gains, rollback_alerts
from reconciler.render.diffs import Line, one_by_one
from reconciler.render.layout import Edit, Layout, lay_out
from reconciler.render.lines import SIGNS, counts, headline, plain, upload_size, visible
from reconciler.reporting.report import Report

_SCREEN = 40  # lines
_LINES_IN_A_PIECE = 5000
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
    return "".join(f"{line}\n" for line in _changes(lay_out(report.items), colour))


def plan_text(report: Report, *, colour: bool) -> Iterator[str]:
    """The plan below its heading, down to the closing count, in pieces that end with a line."""
    lines = _plan_lines(report, colour)
    while piece := list(islice(lines, _LINES_IN_A_PIECE)):
        yield "\n".join(piece) + "\n"


def _plan_lines(report: Report, colour: bool) -> Iterator[str]:
    if not report.items:
        other = f"The project at {visible(report.against)}" if report.against else "The database"
        yield "\n" + paint(f"No changes. {other} matches.", _BOLD, _COLOURS["+"], colour=colour)
        return
    layout = lay_out(report.items)
    risks = list(_risks(report, layout, colour))
    lines = chain([""] if risks else [], risks, _changes(layout, colour), [""])
    first = list(islice(lines, _SCREEN + 1))
    yield from chain(first, lines)
    if risks and sum(line.count("\n") + 1 for line in first) > _SCREEN:
        yield paint("! This plan has risks. They are at its top.", _WARNING, colour=colour)
    if report.uploads.files and not report.against:
        yield f"Upload: {upload_size(report.uploads)}."
    yield paint(f"Plan: {counts(report.summary)}.", _BOLD, colour=colour)


def diagnostic_text(diagnostic: Diagnostic, *, colour: bool) -> str:
    style = _COLOURS["!"] if diagnostic.severity == "error" else _WARNING
    place = f"{visible(str(diagnostic.place))}: " if diagnostic.place else ""
    label = paint(f"{diagnostic.severity}:", style, colour=colour)
    return f"{place}{label} {visible(mask_text(diagnostic.message))} [{diagnostic.code}]\n"


def _risks(report: Report, layout: Layout, colour: bool) -> Iterator[str]:
    def called_out(text: str) -> str:
        return paint(visible(f"! {text}"), _WARNING, colour=colour)

    for alert in (*rollback_alerts(report.items), *alerts(report.items)):
        yield called_out(f"{alert.words}: {_names(alert.addresses)}")
    for gain in gains(report.gains):
        verb = "gains" if len(gain.agents) == 1 else "gain"
        yield called_out(f"{_names(gain.agents)} {verb} {', '.join(gain.phrases(str))}")
    for risk, edits in layout.risks.items():
        for edit in edits:
            yield called_out(f"{risk.value}: {_names(edit.addresses)}")
            yield from _indented(chain(edit.agents_line(), edit.lines), colour)


def _changes(layout: Layout, colour: bool) -> Iterator[str]:
    for _, (edit, *others) in groupby(layout.repeated, lambda edit: edit.items):
        yield _title("~", f"The same change in {plural(len(edit.items), 'resource')}", colour)
        lines = (line for each in (edit, *others) for line in each.lines)
        yield from _indented(chain([_members(edit)], edit.agents_line(), lines), colour)
    for section in layout.sections:
        item = section.item
        title = _title(SIGNS.get(item.action, "~"), str(item.address), colour)
        yield f"{title} ({visible(headline(item))})"
        yield from _indented(section.lines(), colour)


def _title(sign: str, text: str, colour: bool) -> str:
    return "\n" + paint(f"{sign} {visible(text)}", _BOLD, _COLOURS[sign], colour=colour)


def _members(edit: Edit) -> Line:
    return Line("#", 1, (f"in {_names(edit.addresses)}",))


def _names(addresses: Iterable[Address]) -> str:
    return ", ".join(map(str, addresses))


def _indented(lines: Iterable[Line], colour: bool) -> Iterator[str]:
    for line in one_by_one(lines) if colour else lines:
        indent = "    " * line.depth
        if colour:
            yield indent + _painted(line)
        elif line.several:
            start, texts = f"{indent}{line.sign} ", line.parts[0].split("\n")
            yield start + f"\n{start}".join(map(visible, texts))
        else:
            yield f"{indent}{line.sign} {plain(line)}"


def _painted(line: Line) -> str:
    code = _COLOURS.get(line.sign, "")
    if line.depth == 1 and line.sign in "+-~":  # a field: only its sign is coloured
        return f"{paint(line.sign, code, colour=True)} {plain(line)}"
    return paint(f"{line.sign} ", code, colour=True) + "".join(
        paint(visible(part), f"{code};{_REVERSE}" if index % 2 else code, colour=True)
        for index, part in enumerate(line.parts)
    )
