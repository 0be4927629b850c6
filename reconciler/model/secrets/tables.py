"""Secrets in CSV, TSV and Markdown tables: the column under a name, and the cell beside one."""

import re
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import pairwise

from reconciler.model.secrets.literals import Source, is_key_like, literals
from reconciler.model.secrets.names import is_as_promised, is_reference, is_sentence, is_topic
from reconciler.model.secrets.shapes import Found, Span
from reconciler.model.secrets.strictness import Strictness, is_password, strictness_of

_DELIMITERS = "\t|,;"
_CELL_END = re.compile(r"""( ?\([\w ]{1,20}\))?["`* ]{0,40}([\t|,;]|\r?\n)""")
_LABEL = re.compile(r"[\w .()/#%?'-]{0,60}")
_ANY_LABEL = re.compile(r"[^{}=\"]{0,200}")
_REMARK = re.compile(r" ?\(.*\)$")
_RULER = re.compile(r"[|: ]*-[-|: ]*\r?\n")
_CODE = re.compile(r"""^[\w.]*[(\[{"']|^\w+=[^=]|[)\]}]$""")  # arguments, and not cells
_LONGEST_HEADER = 10_000

Cell = tuple[int, str]  # where its text starts, and the text without quotes and spaces around it


def table_values(source: Source, names: Iterable[Span]) -> Iterator[Found]:
    text, line_end, table_end = source.text, 0, 0
    for start, end in names:
        if start < line_end or not _CELL_END.match(text, end) or source.is_code(start):
            continue
        line_start = text.rfind("\n", 0, start) + 1
        line_end = text.find("\n", start) + 1 or len(text)
        line = text[line_start:line_end]
        delimiter = max(_DELIMITERS, key=line.count)
        if len(line) > _LONGEST_HEADER or delimiter not in line:
            continue
        if source.script or source.is_code(line_start + line.index(delimiter)):
            continue  # the arguments of a call, or the items of a list
        cells, _ = _row(line, 0, delimiter)
        is_first = line_start == 0 or bool(_RULER.match(text, line_end))
        for found in _beside_names(cells, may_be_header=is_first):
            yield found._replace(start=line_start + found.start, end=line_start + found.end)
        labels = [label for _, label in cells]
        is_header = sum(map(bool, labels)) > 1 and all(map(_is_label, labels))
        if is_header and line_start >= table_end:
            if not all(map(_LABEL.fullmatch, labels)):  # it could be a sentence or a line of code
                is_even = len(_row(text, line_end, delimiter)[0]) == len(labels)
                if not (is_even or is_first):
                    continue
                is_first &= is_even and (delimiter == "|" or f"{delimiter} " not in line)
            secrets, table_end = _in_columns(text, line_end, delimiter, labels, is_first)
            yield from (found for found in secrets if not source.has_code(found.start, found.end))


def _is_label(cell: str) -> bool:
    return bool(_ANY_LABEL.fullmatch(cell)) and not Strictness.HINT.is_key(cell)


def _name(label: str) -> str:
    """A cell's text as a name, or nothing if it is no label."""
    is_name = _LABEL.fullmatch(label) and label.count(" ") < 4 and not is_sentence(label)
    return _REMARK.sub("", label).replace(" ", "_") if is_name else ""


def _beside_names(cells: list[Cell], *, may_be_header: bool) -> Iterator[Found]:
    """A row such as `api_key,...`. A plain word counts only in a row of two, beside a password."""
    for (_, label), (start, value) in pairwise(cells):
        if (rule := strictness_of(name := _name(label))) and not _CODE.search(value):
            if is_reference(name, value) or is_as_promised(name, value):
                continue
            is_pair = len(cells) == 2 and start == cells[0][0] + len(label) + 1
            if rule.is_key(value):
                yield from literals(value, start, rule is not Strictness.HINT and is_pair)
            elif is_topic(name) and value.replace(" ", "").isalpha():
                continue  # as in `reset password,helpdesk`
            elif is_pair and not may_be_header and is_password(name):
                yield from literals(value, start, certain=False, name=name)


def _in_columns(
    text: str, position: int, delimiter: str, labels: list[str], is_table: bool
) -> tuple[list[Found], int]:
    """`is_table` says that the labels are surely a header, and not a line with commas in it."""
    names = enumerate(map(_name, labels))
    columns = {index: (name, rule) for index, name in names if (rule := strictness_of(name))}
    found: list[Found] = []
    while columns and position < len(text):
        cells, end = _row(text, position, delimiter)
        if len(cells) == 1 and not (is_table and delimiter != "|" and not cells[0][1]):
            break
        position = end
        for index, (start, value) in enumerate(cells):
            if index in columns and (is_table or not _CODE.search(value)):
                name, rule = columns[index]
                if rule.is_key(value):
                    found += literals(value, start, is_table and rule is not Strictness.HINT)
                elif is_table and _is_secret_cell(name, rule, value):
                    found += literals(value, start, certain=False, name=name)
    return found, position


def _is_secret_cell(name: str, rule: Strictness, value: str) -> bool:
    """A column of tokens may list words or currencies, and one of keys the names of settings."""
    if is_as_promised(name, value):
        return False
    if name.lower() == "pin":
        return value.isdigit() and len(value) > 3
    if rule is not Strictness.SECRET:
        return rule is Strictness.PASSWORDS
    if name.lower().endswith(("token", "authorization", "authorisation")):
        return is_key_like(value) or (value.isdigit() and len(value) >= 8)
    return is_password(name) or not is_sentence(value)


def _row(text: str, position: int, delimiter: str) -> tuple[list[Cell], int]:
    """The cells of one row, and where the next row starts."""
    cells = []
    while cell := _cell_pattern(delimiter).match(text, position):
        group = "plain" if cell["quoted"] is None else "quoted"
        around = " \r\ufeff`*" if delimiter == "|" else " \r\ufeff"
        value = cell[group].lstrip(around)
        cells.append((cell.end(group) - len(value), value.rstrip(around)))
        position = cell.end()
        if cell["end"] != delimiter:
            break
    return cells, position


@cache
def _cell_pattern(delimiter: str) -> re.Pattern[str]:
    quoted = r'\ufeff? *+"(?P<quoted>(?:[^"]|""){0,4000}+)" *\r?'
    return re.compile(rf"(?:{quoted}|(?P<plain>[^{delimiter}\n]*))(?P<end>[{delimiter}\n]|\Z)")
