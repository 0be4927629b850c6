"""Where each edit of a plan is shown: among the risks, once for many resources, or under its own.

Edits are the same if their added and removed lines are, wherever they came from.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

from reconciler.model.address import Address
from reconciler.model.wording import first_few, plural
from reconciler.render.diffs import Line
from reconciler.render.lines import field_lines, item_lines, label
from reconciler.reporting.fields import Field
from reconciler.reporting.report import Item
from reconciler.reporting.risks import Risk


@dataclass(eq=False, slots=True)
class Edit:
    """One edit of one field, and the resources that have it."""

    label: str
    lines: Sequence[Line]
    risk: Risk | None
    items: list[Item] = field(default_factory=list)

    @property
    def addresses(self) -> list[Address]:
        return [item.address for item in self.items]

    @property
    def stands_apart(self) -> bool:
        return self.risk is not None or len(self.items) > 1

    def agents_line(self) -> Iterator[Line]:
        """Whom it affects, unless the resources' names say so already."""
        agents = {agent for item in self.items for agent in item.affects}
        if len(self.items) > 1 and agents and agents != set(self.addresses):
            yield Line("#", 1, (f"affects {', '.join(map(str, sorted(agents)))}",))


class Section(NamedTuple):
    """What is said under one resource. Its lines are made when needed, as there may be millions."""

    item: Item
    parts: Sequence[Edit | Field | Line]

    @property
    def is_needed(self) -> bool:
        """False if all that changes is shown elsewhere, together with other resources."""
        item = self.item
        if item.action != "update" or item.drifted or item.blocked or item.note or item.signature:
            return True
        return not (self.parts and all(isinstance(p, Edit) and p.items[1:2] for p in self.parts))

    def lines(self) -> list[Line]:
        lines, apart = list(item_lines(self.item)), []
        for part in self.parts:
            if not isinstance(part, Edit):
                lines += field_lines(part) if isinstance(part, Field) else [part]
            elif part.stands_apart:
                apart.append(part.label)
            else:
                lines += part.lines
        if apart:
            lines.append(Line("#", 1, (f"shown above: {first_few(apart, 5)}",)))
        return lines


class Layout(NamedTuple):
    risks: dict[Risk, list[Edit]]
    repeated: list[Edit]
    sections: list[Section]  # without the resources of which all has been said


def lay_out(items: Sequence[Item]) -> Layout:
    edits = _Edits()
    sections = [Section(item, tuple(edits.of(item))) for item in items]
    risks: dict[Risk, list[Edit]] = defaultdict(list)
    for edit in edits.all:
        if edit.risk:
            risks[edit.risk].append(edit)
    return Layout(
        {risk: risks[risk] for risk in Risk if risk in risks},
        [edit for edit in edits.all if edit.stands_apart and not edit.risk],
        [section for section in sections if section.is_needed],
    )


class _Edits:
    def __init__(self) -> None:
        self._by_lines: dict[Hashable, Edit] = {}
        self._file_edit = cache(self._edit)  # many functions may have the very same file

    @property
    def all(self) -> list[Edit]:
        return list(self._by_lines.values())

    def of(self, item: Item) -> Iterator[Edit | Field | Line]:
        """The item's edits, and as fields or lines whatever is never shown apart from it."""
        deployed, is_new = 0, item.action == "create"
        for one in item.fields:
            is_file = one.is_file
            if item.action == "delete":
                yield from field_lines(one, deleting=True) if one.drifted else ()
            elif is_new and not (is_file or one.risk):
                yield one
            elif is_new and is_file and one.code is None:
                deployed += 1
            else:
                edit = self._file_edit(one) if is_file else self._edit(one)
                edit.items.append(item)
                yield edit
        if deployed:
            yield Line("#", 1, (f"and {plural(deployed, 'shared file')}, already deployed",))

    def _edit(self, one: Field) -> Edit:
        lines = list(field_lines(one))
        changed = [line for line in lines if not _is_context(line)]
        # A file that is not printed is told from another by its digests.
        unseen = (one.before, one.after) if one.is_file and len(lines) == 1 else None
        # The blank line that parts a new paragraph from the others may fall on either side of it.
        telling = (line for line in changed if any(line.parts) or not line.prose)
        key = one.risk, unseen, *((line.sign, "".join(line.parts)) for line in telling)
        edit = self._by_lines.setdefault(key, Edit(label(one), lines, one.risk))
        if edit.lines != lines:  # the same edit stands among other lines here
            edit.lines = changed
        return edit


def _is_context(line: Line) -> bool:
    return line.sign == " " or (line.sign == "#" and line.parts[0].startswith("line "))
