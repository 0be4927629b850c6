"""A plan for a reviewer: risks first, then a graph, then a folded diff of each change."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial
from math import inf

from reconciler.model.plan import ACTIONS
from reconciler.model.secrets import MASK
from reconciler.model.wording import plural
from reconciler.render import mermaid
from reconciler.render.layout import Edit, Layout, Section, lay_out
from reconciler.render.lines import counts, headline, upload_size
from reconciler.render.markdown_risks import risks_markdown, rollbacks_markdown
from reconciler.render.markup import (
    Part,
    blocks,
    code,
    diff_block,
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
_STYLES = {
    "created": "fill:#dafbe1,stroke:#1a7f37,color:#1f2328",
    "changed": "fill:#fff8c5,stroke:#9a6700,color:#1f2328",
    "deleted": "fill:#ffebe9,stroke:#cf222e,color:#1f2328",
}


def plan_markdown(
    report: Report, *, budget: float = inf, opening: str | None = None, full_plan: str = ""
) -> str:
    """The whole plan, or as much of it as `budget` bytes hold.

    Diffs give way first and risks last, and `full_plan` is then the sentence that says where they
    are. `opening` takes the place of the title.
    """
    opening = opening or title("Plan", report.project, report.environment)
    if not report.items:
        other = f"The project at {code(report.against)}" if report.against else "The database"
        top = blocks(opening, f"**No changes.** {other} matches the files.")
        if size(whole := blocks(top, _remarks(report, inf))) < budget:
            return whole + "\n"
        return blocks(top, _remarks(report, budget / 20), full_plan) + "\n"
    layout, digest = lay_out(report.items), report.digest()
    heading, _, notes = opening.partition("\n\n")
    against = f", compared with {code(report.against)}" if report.against else ""
    uploads = report.uploads.files and not report.against
    upload = f"Uploads {upload_size(report.uploads)}. " if uploads else ""
    graph = _graph(report) if len(report.drawing.nodes) > 1 else ""

    def frame(share: float) -> tuple[str, str, str]:
        """What stands around the risks and the diffs, with each list cut to about `share`."""
        total = f"**{counts(report.summary)}**{against}"
        return (
            blocks(heading, rollbacks_markdown(report, 2 * share), notes, total),
            blocks(*_overview(report, share), graph if size(graph) <= budget / 10 else None),
            blocks(_remarks(report, share), f"<sub>{upload}Digest `{digest}`</sub>"),
        )

    top, overview, closing = frame(inf)
    diffs = _diffs(layout)
    whole = blocks(
        top,
        risks_markdown(report, layout, inf),
        overview,
        _together([diff(inf) for diff in diffs]),
        closing,
    )
    if size(whole) < budget:
        return whole + "\n"
    top, overview, closing = frame(budget / 20)
    room = budget - size(top + overview + closing + full_plan) - 300
    risks = risks_markdown(report, layout, room)
    kept = _within(_diffs(_by_importance(layout)), room - size(risks))
    shown = f"{len(kept):,} of {plural(len(diffs), 'diff')}"
    notice = f"**Shortened to fit:** this has {shown}, and cuts long ones. {full_plan}".strip()
    return blocks(top, risks, overview, notice, _together(kept), closing) + "\n"


def title(subject: str, project: str | None, environment: str | None) -> str:
    name = f" for {code(project)}" if project else ""
    return f"### {subject}{name}" + (f" in {code(environment)}" if environment else "")


def _overview(report: Report, share: float) -> Iterator[str]:
    items = report.items
    if len(items) > _FEW:
        yield _table(items)
    if agents := sorted({agent.name for item in items for agent in item.affects}):
        yield _roll(f"**Affects {plural(len(agents), 'agent')}:** ", [*map(code, agents)], share)
    if files := list(dict.fromkeys(_unprinted_files(items))):
        yield _roll("**Not printed here, so read in Git:** ", files, share)


def _unprinted_files(items: Sequence[Item]) -> Iterator[str]:
    """Those whose new content is in Git and not in the plan, such as large or binary ones."""
    for item in items:
        for field in item.fields:
            is_from_git = field.changed_in_git and field.after not in (None, MASK)
            if is_from_git and field.code and field.code.withheld and not field.code.after:
                owner = "" if field.path[0] == "shared" else f" of {code(str(item.address))}"
                yield code(field.path[1]) + owner


def _table(items: Sequence[Item]) -> str:
    tally = Counter((item.address.kind, item.action) for item in items)
    actions = [action for action in ACTIONS if any(action == done for _, done in tally)]
    rows = [["", *actions], ["---", *["--:"] * len(actions)]]
    for kind in dict.fromkeys(kind for kind, _ in tally):
        rows.append([kind, *(f"{tally[kind, action]:,}" for action in actions)])
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def _roll(label: str, pieces: Sequence[str], budget: float) -> str:
    """A list, or if it is long its beginning, with as much of it as fits folded below."""
    whole = listed(pieces, budget)
    if size(whole) <= _SKIMMED:
        return label + whole
    return blocks(label + listed(pieces, _SKIMMED / 2), folded("The list", whole))


def _graph(report: Report) -> str:
    styles = {"create": "created", "delete": "deleted"}
    classes = {item.address: styles.get(item.action, "changed") for item in report.items}
    lines = mermaid.flowchart(report.drawing, classes).splitlines()
    lines += [f"  classDef {name} {style}" for name, style in _STYLES.items()]
    return fenced(lines, "mermaid", inf)


def _diffs(layout: Layout) -> list[Part]:
    repeated: list[Part] = [partial(_repeated, edit) for edit in layout.repeated]
    return repeated + [partial(_section, section) for section in layout.sections]


def _repeated(edit: Edit, budget: float) -> str:
    names = [code(str(address)) for address in edit.addresses]
    agents = sorted({agent for item in edit.items for agent in item.affects})
    affected = listed([code(agent.name) for agent in agents], budget / 8)
    return folded(
        f"{html_code(edit.label)} changes the same way in {plural(len(names), 'resource')}",
        blocks(
            diff_block(edit.lines, budget * 5 / 8),
            f"In {listed(names, budget / 4)}.",
            f"Affects {affected}." if agents and agents != edit.addresses else None,
        ),
    )


def _section(section: Section, budget: float) -> str:
    item, lines = section.item, section.lines()
    words = html_code(headline(item)) if item.previous else headline(item)
    block = diff_block(lines, budget) if lines else fenced(["# no field changes"], "diff", inf)
    return folded(f"{html_code(str(item.address))} {words}", block)


def _by_importance(layout: Layout) -> Layout:
    def rank(section: Section) -> tuple[bool, ...]:
        item = section.item
        overwrites = item.drifted or item.undoes_rollback or item.overwrites_applies
        is_code = item.address.kind == "function"
        return not item.blocked, not overwrites, item.action == "delete", not is_code

    return layout._replace(sections=sorted(layout.sections, key=rank))


def _within(diffs: Sequence[Part], room: float) -> list[str]:
    """The first diffs, none of them so long that it leaves no room for the others."""
    each = max(room / max(len(diffs), 1) - 200, room / 12)
    kept = []
    for diff in diffs:
        text = diff(each)
        room -= size(text) + 1
        if room < 0:
            break
        kept.append(text)
    return kept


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
