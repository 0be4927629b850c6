"""A plan for a reviewer: counts and dangers first, then a graph, then a folded diff of each."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from math import inf

from reconciler.model.kinds import in_order
from reconciler.model.plan import ACTIONS, Gain
from reconciler.model.wording import plural
from reconciler.render import mermaid
from reconciler.render.diffs import Line
from reconciler.render.lines import counts, headline, item_lines, plain, upload_size
from reconciler.render.markup import (
    alert,
    blocks,
    bullets,
    code,
    fenced,
    folded,
    html_code,
    listed,
    size,
)
from reconciler.render.text import diagnostic_text
from reconciler.reporting.report import Item, Report

_FEW = 20  # more changes than this get a table of counts, and one fold around their diffs
_SKIMMED = 600  # bytes of a list that a reader takes in
_WIDE = 100  # characters of a line in which the changed words take some finding
_STYLES = {
    "created": "fill:#dafbe1,stroke:#1a7f37,color:#1f2328",
    "changed": "fill:#fff8c5,stroke:#9a6700,color:#1f2328",
    "deleted": "fill:#ffebe9,stroke:#cf222e,color:#1f2328",
}


def plan_markdown(
    report: Report, *, budget: float = inf, opening: str | None = None, full_plan: str = ""
) -> str:
    """The whole plan, or as much of it as `budget` bytes hold.

    Diffs are what gives way, and `full_plan` is then the sentence that says where they are.
    `opening` takes the place of the title.
    """
    opening = opening or title("Plan", report.project, report.environment)
    remarks = _remarks(report, budget / 20)
    if not report.items:
        return blocks(opening, "**No changes.** The database matches the files.", remarks) + "\n"
    overview = blocks(opening, *_overview(report, budget / 20))
    upload = f"Uploads {upload_size(report.uploads)}. " if report.uploads.files else ""
    closing = blocks(remarks, f"<sub>{upload}Digest `{report.digest}`</sub>")
    whole = blocks(overview, _together([_section(item, inf) for item in report.items]), closing)
    if size(whole) < budget:
        return whole + "\n"
    room = budget - size(overview + closing + full_plan) - 300
    sections = _sections_within(report.items, room)
    shown = f"{len(sections):,} of {plural(len(report.items), 'diff')}"
    notice = f"**Shortened to fit:** this has {shown}, and cuts long ones. {full_plan}".strip()
    return blocks(overview, notice, _together(sections), closing) + "\n"


def title(subject: str, project: str | None, environment: str | None) -> str:
    name = f" for {code(project)}" if project else ""
    return f"### {subject}{name}" + (f" in {code(environment)}" if environment else "")


def _overview(report: Report, share: float) -> Iterator[str]:
    """Each list keeps to a share of the budget, so that no list can crowd out another."""
    items = report.items
    yield f"**{counts(report.summary)}**"
    if len(items) > _FEW:
        yield _table(items)
    if losses := blocks(*_losses(items, share)):
        yield alert("CAUTION", losses)
    if risks := blocks(*_risks(report, share)):
        yield alert("WARNING", risks)
    if agents := sorted({agent.name for item in items for agent in item.affects}):
        yield _roll(f"**Affects {plural(len(agents), 'agent')}:** ", [*map(code, agents)], share)
    if len(report.drawing.nodes) > 1 and size(graph := _graph(report)) <= 2 * share:
        yield graph


def _table(items: Sequence[Item]) -> str:
    tally = Counter((item.address.kind, item.action) for item in items)
    actions = [action for action in ACTIONS if any(action == done for _, done in tally)]
    rows = [["", *actions], ["---", *["--:"] * len(actions)]]
    for kind in dict.fromkeys(kind for kind, _ in tally):
        rows.append([kind, *(f"{tally[kind, action]:,}" for action in actions)])
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def _losses(items: Sequence[Item], share: float) -> Iterator[str]:
    if blocked := [_name(item) for item in items if item.blocked]:
        yield _roll("**Blocked, so nothing can be applied:** ", blocked, share)
    # Agents first: where the list is cut, they are the ones to have seen.
    by_kind = sorted(items, key=lambda item: -in_order(item.address)[0])
    if deleted := [_name(item) for item in by_kind if item.action == "delete"]:
        yield _roll(f"**Deletes {plural(len(deleted), 'resource')}:** ", deleted, 6 * share)


def _risks(report: Report, share: float) -> Iterator[str]:
    if drifted := [_name(item) for item in report.items if item.drifted]:
        label = f"**Overwrites edits by hand in {plural(len(drifted), 'resource')}:** "
        yield _roll(label, drifted, share)
    yield from gains_markdown(report.gains, share)


def gains_markdown(gained: Sequence[Gain], share: float) -> Iterator[str]:
    gains = []
    # Secrets first, for the same reason as agents above.
    for agent, resources, secrets in sorted(gained, key=lambda gain: not gain.secrets):
        news = [*(f"the secret {code(s)}" for s in secrets), *(code(str(r)) for r in resources)]
        gains.append(f"{code(str(agent))} **gains** {listed(news, share / 4)}")
    if len(gains) == 1:
        yield gains[0]
    elif gains:
        label = f"**{len(gains):,} agents gain a tool or secret:**\n"
        yield _roll(label, gains, 2 * share, bullets)


def _roll(
    label: str,
    pieces: Sequence[str],
    budget: float,
    join: Callable[[Sequence[str], float], str] = listed,
) -> str:
    """A list, or if it is long its beginning, with as much of it as fits folded below."""
    whole = join(pieces, budget)
    if size(whole) <= _SKIMMED:
        return label + whole
    return blocks(label + join(pieces, _SKIMMED / 2), folded("The list", whole))


def _name(item: Item) -> str:
    return code(str(item.address))


def _graph(report: Report) -> str:
    styles = {"create": "created", "delete": "deleted"}
    classes = {item.address: styles.get(item.action, "changed") for item in report.items}
    lines = mermaid.flowchart(report.drawing, classes).splitlines()
    lines += [f"  classDef {name} {style}" for name, style in _STYLES.items()]
    return fenced(lines, "mermaid", inf)


def _section(item: Item, budget: float) -> str:
    words = html_code(headline(item)) if item.previous else headline(item)
    summary = f"{html_code(str(item.address))} {words}"
    lines = list(map(_diff_line, item_lines(item)))
    return folded(summary, fenced(lines or ["# no field changes"], "diff", budget))


def _diff_line(line: Line) -> str:
    sign = line.sign.replace("~", "!")  # a diff block has a colour for "!", and none for "~"
    text = "".join(line.parts)
    return f"{sign}{'   ' * (line.depth - 1)} {plain(line) if len(text) > _WIDE else text}"


def _sections_within(items: Sequence[Item], room: float) -> list[str]:
    """The diffs that matter most, none of them so long that it leaves no room for the others."""
    each = max(room / len(items) - 200, room / 12)
    sections = []
    for item in sorted(items, key=lambda i: (not i.blocked, not i.drifted, i.action == "delete")):
        section = _section(item, each)
        room -= size(section) + 1
        if room < 0:
            break
        sections.append(section)
    return sections


def _together(sections: Sequence[str]) -> str:
    text = "\n".join(sections)
    return folded(plural(len(sections), "diff"), text) if len(sections) > _FEW else text


def _remarks(report: Report, share: float) -> str:
    warnings = [diagnostic_text(found, colour=False).rstrip() for found in report.warnings]
    skipped = listed(list(map(code, report.skipped)), share / 2)
    return blocks(
        folded(plural(len(warnings), "warning"), fenced(warnings, "text", share))
        if warnings
        else None,
        skipped and f"Skipped, as they hold no definition: {skipped}",
    )
