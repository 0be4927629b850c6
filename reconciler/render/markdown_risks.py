"""The risks of a plan in Markdown. Nothing here is folded."""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import partial
from math import inf

from reconciler.model.address import Address
from reconciler.model.plan import Gain
from reconciler.model.wording import first_few
from reconciler.render.alerts import Alert, alerts, gains, rollback_alerts
from reconciler.render.diffs import Line, one_by_one
from reconciler.render.layout import Edit, Layout
from reconciler.render.markup import (
    Part,
    alert,
    blocks,
    bullets,
    code,
    diff_block,
    listed,
    shares,
    size,
)
from reconciler.reporting.report import Report
from reconciler.reporting.risks import Risk

_LEAST = 500  # bytes in which an edit can still be read
_QUOTING = 0.9  # the part of an alert's size that is left for its text


def rollbacks_markdown(report: Report, budget: float) -> str:
    undone = [partial(_listing, found) for found in rollback_alerts(report.items)]
    return alert("CAUTION", blocks(*shares(undone, budget * _QUOTING))) if undone else ""


def risks_markdown(report: Report, layout: Layout, budget: float) -> str:
    """Each kind of risk gets an equal share of the budget, so that none can crowd out another."""
    found = list(alerts(report.items))
    grave: list[Part] = [partial(_listing, one) for one in found if one.grave]
    others: list[Part] = [partial(_listing, one) for one in found if not one.grave]
    others += [partial(_gains, report.gains)] if report.gains else []
    edits: list[Part] = [partial(_edits, *pair) for pair in layout.risks.items()]
    texts = iter(shares([*grave, *others, *edits], budget * _QUOTING))
    caution, warning = (blocks(*(next(texts) for _ in parts)) for parts in (grave, others))
    warning = blocks(warning, *texts)
    return blocks(caution and alert("CAUTION", caution), warning and alert("WARNING", warning))


def _listing(found: Alert, budget: float) -> str:
    return f"**{found.words}:** {_names(found.addresses, budget - 100)}"


def _gains(gained: Sequence[Gain], budget: float) -> str:
    shared = gains(gained)
    each = max(budget / len(shared), budget / 8)
    sentences = []
    for gain in shared:
        verb = "gains" if len(gain.agents) == 1 else "gain"
        news = listed(gain.phrases(code), each / 2)
        sentences.append(f"{_names(gain.agents, each / 3)} **{verb}** {news}")
    if len(sentences) == 1:
        return sentences[0]
    return f"**{len(gained):,} agents gain a tool or secret:**\n{bullets(sentences, budget - 60)}"


def _edits(risk: Risk, edits: Sequence[Edit], budget: float) -> str:
    """The resources are named first, because more names fit than edits."""
    names = _names(dict.fromkeys(a for edit in edits for a in edit.addresses), budget / 3)
    room = budget - size(names) - 200
    whole = [line for edit in edits for line in _edit_lines(edit, named=len(edits) > 1)]
    if size(block := diff_block(whole, inf)) > room * _QUOTING:
        kept = sorted(edits, key=_removed_lines, reverse=True)[: max(int(room / _LEAST), 1)]
        parts = [partial(diff_block, _edit_lines(edit, named=True)) for edit in kept]
        left_out = f"{len(edits) - len(kept):,} more such edits are left out for size."
        block = blocks(
            *shares(parts, room * _QUOTING), left_out if len(kept) < len(edits) else None
        )
    return blocks(f"**{risk.value}:** {names}", block)


def _removed_lines(edit: Edit) -> int:
    """How many more lines it removes than it adds. A removal is graver than a rewording."""
    signs = Counter(line.sign for line in one_by_one(edit.lines) if line.depth > 1)
    return max(signs["-"] - signs["+"], 0)


def _edit_lines(edit: Edit, *, named: bool) -> list[Line]:
    names = Line("#", 1, (f"in {first_few(list(map(str, edit.addresses)), 5)}",))
    return [names, *edit.lines] if named else list(edit.lines)


def _names(addresses: Iterable[Address], budget: float) -> str:
    return listed([code(str(address)) for address in addresses], budget)
