"""The words of a plan, as lines that the terminal and Markdown formats share."""

import json
import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from reconciler.model.plan import Uploads
from reconciler.model.wording import plural
from reconciler.render.diffs import Line, diff_lines
from reconciler.reporting.fields import Field
from reconciler.reporting.report import Item

SIGNS = {"create": "+", "delete": "-"}
_PROSE = (("instructions",), ("description",))
_ONE_LINE = 72
_PAST = {
    "create": "created",
    "update": "updated",
    "delete": "deleted",
    "adopt": "adopted",
    "rename": "renamed",
    "forget": "forgotten",
}
_encode_any = json.JSONEncoder(ensure_ascii=False).encode


def _encode(value: Any) -> str:
    is_number = type(value) is int or (type(value) is float and math.isfinite(value))
    return repr(value) if is_number else _encode_any(value)


def visible(text: str) -> str:
    """The text with each character that could hide, reorder or drive a terminal spelled out."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() or c == "\t" else ascii(c)[1:-1] for c in text)


def plain(line: Line) -> str:
    """A line's text without colour. In prose, changed words stand in [-...-] and {+...+}."""
    if len(line.parts) == 1 or not line.prose:
        return visible("".join(line.parts))
    mark = "[-{}-]" if line.sign == "-" else "{{+{}+}}"
    return visible("".join(mark.format(p) if i % 2 else p for i, p in enumerate(line.parts)))


def counts(summary: Mapping[str, int], *, past: bool = False) -> str:
    """Such as "1 to create, 0 to update, 0 to delete". The rarer actions appear when they occur."""
    shown = [(a, n) for a, n in summary.items() if n or a in ("create", "update", "delete")]
    return ", ".join(f"{n:,} {_PAST[a]}" if past else f"{n:,} to {a}" for a, n in shown)


def upload_size(uploads: Uploads) -> str:
    return f"{plural(uploads.files, 'file')} ({plural(uploads.bytes, 'byte')})"


def headline(item: Item) -> str:
    """What happens to a resource, such as "rename from agent.old, drifted: edited by hand"."""
    words: str = "accept an edit by hand" if item.action == "accept" else item.action
    if item.previous:
        words += f" from {item.previous}" if item.action == "rename" else f", was {item.previous}"
    if item.drifted:
        deed = {"create": "deleted", "adopt": "replaced"}.get(item.action, "edited")
        words += f", drifted: {deed} by hand"
    return words


def item_lines(item: Item) -> Iterator[Line]:
    """What is said of one resource between its headline and its fields."""
    for reason in item.blocked:
        yield Line("!", 1, (f"Blocked. {reason}",))
    if item.affects and item.affects != (item.address,):
        yield Line("#", 1, (f"affects {', '.join(map(str, item.affects))}",))
    if item.note:
        yield Line("#", 1, (item.note,))
    if item.signature and item.signature[0]:
        yield Line("~", 1, ("signature:",))
        yield from diff_lines(item.signature[0], item.signature[1] or "", 2, prose=False)
    elif item.signature:
        yield Line("+", 1, (f"signature: {item.signature[1]}",))


def field_lines(field: Field, *, deleting: bool = False) -> Iterator[Line]:
    # Of a resource that is being deleted, only the hand edits that go with it are shown.
    before, after = (field.applied, field.before) if deleting else (field.before, field.after)
    sign = "+" if before is None and not field.drops_null else "-" if after is None else "~"
    remark = "  (the edit by hand that is lost)" if deleting else _remark(field)
    if field.is_file:
        withheld = f" ({field.code.withheld})" if field.code and field.code.withheld else ""
        yield Line(sign, 1, (f"{label(field)}{withheld}{remark}",))
        if field.code:
            yield from diff_lines(field.code.before, field.code.after, 2, prose=False)
    elif field.hidden_change and before == after and not _is_long(after):
        yield Line("~", 1, (f"{field.name}: {_encode(after)}, a hidden value changes{remark}",))
        return
    elif _is_text(field, before, after):
        yield Line(sign, 1, (f"{field.name}:{remark}",))
        yield from diff_lines(_as_text(before), _as_text(after), 2, prose=True)
    else:
        values = [before] if after is None else [after] if before is None else [before, after]
        yield Line(sign, 1, (f"{field.name}: {' -> '.join(map(_encode, values))}{remark}",))
    if field.hidden_change:
        yield Line("#", 2, ("a hidden value changes",))


def label(field: Field) -> str:
    if not field.is_file:
        return field.name
    return f"{'shared file' if field.path[0] == 'shared' else 'file'} {field.path[1]}"


def _remark(field: Field) -> str:
    if not field.drifted:
        return ""
    if not field.changed_in_git:
        return "  (edited by hand, and will be overwritten)"
    last = _encode(field.applied)
    was = f"; last applied: {last}" if len(last) <= _ONE_LINE and not field.code else ""
    return f"  (edited by hand and changed in Git{was})"


def _is_text(field: Field, before: Any, after: Any) -> bool:
    """Whether values read better as a diff of lines than side by side."""
    if before is None or after is None:
        return _is_long(after or before)
    if type(before) is not type(after) or not isinstance(before, str | list):
        return False
    return field.path in _PROSE or isinstance(before, list) or _is_long(before) or _is_long(after)


def _is_long(value: Any) -> bool:
    return isinstance(value, (str, list)) and ("\n" in value or len(_encode(value)) > _ONE_LINE)


def _as_text(value: str | Sequence[Any] | None) -> str:
    if value is None or isinstance(value, str):
        return value or ""
    return "\n".join(map(_encode, value))
