"""Secrets gathered under a name: a YAML list, block or mapping, or a section of an INI file."""

import re
from collections.abc import Iterator

from reconciler.model.secrets.literals import ANCHOR, SIGN, Source, is_key_like, literals
from reconciler.model.secrets.names import describes_secret, is_reference
from reconciler.model.secrets.shapes import Found
from reconciler.model.secrets.strictness import Strictness, is_long_key

_LINE_END = re.compile(rf"""["']?{SIGN}((?P<block>[|>][-+]?)|{ANCHOR})?([ \t]+#.*?)?(?=\r?\n)""")
_SECTION_END = re.compile(r"\]{1,2}[ \t]*(?=\r?\n)")
_LINE = re.compile(r"\r?\n(?P<indent>[ \t]*)(?P<rest>[^\r\n]*)")
_WORD_BELOW = re.compile(
    r"""\r?\n(?P<indent>[ \t]*)(- )?["'`]?(?P<value>[^\s"'`]*[^\s"'`:])["'`]?(?=[ \t]*\r?$)""",
    re.MULTILINE,
)
_GAP = re.compile(r"(\r?\n[ \t]*+(```\w*+|~~~\w*+)?(?=\r?\n)){0,3}")  # empty lines and a fence
_STATEMENT = re.compile(r"[($<]|=[^=]")
_ENTRY = re.compile(
    r"""(- +)?(["']?(?P<label>[\w.@ -]{1,80}?)["']?(: +| *= *))?(&[\w-]+ +|!![a-z]+ +)?"""
    r"""["'`]?(?P<value>[^\s"'`]*[^\s"'`:,])["'`]?,?([ \t]+#.*|[ \t]*)"""
)
_FLOW_START = re.compile(rf"""["']?(?=:){SIGN}(?=\[|\{{(?!\{{))""")
_FLOW_TOKEN = re.compile(
    r"""(?P<opens>[\[{])|(?P<closes>[\]}])|(?P<gives_up>\n\s*?\n|\()|"[^"\n]*"|'[^'\n]*'"""
    r"""|(?<=[\[{,])\s*+(["']?(?P<label>[\w.@-]{1,80})["']?: +)?"""
    r"""(?P<value>[^\s"'(\[\]{},]++)(?=\s*[,\]}])"""
)
_LONGEST_FLOW = 20_000  # characters, in case a bracket is never closed
_PLACE = re.compile(r"^[./~]|://|\.[a-z]{2,4}$")


def values_below(
    source: Source, name: str, line_before: str, name_end: int, rule: Strictness
) -> tuple[list[Found], int]:
    """The secrets among the lines that belong to the name, and where those lines end."""
    text = source.text
    is_section = line_before in ("[", "[[")
    if not (opening := (_SECTION_END if is_section else _LINE_END).match(text, name_end)):
        return _values_in_brackets(source, name, name_end, rule)
    found = [] if is_section else list(_words_below(text, opening, rule))
    is_block = not is_section and opening["block"] and rule is Strictness.SECRET
    depth, position = len(line_before) - len(line_before.lstrip(" \t-")), opening.end()
    if source.script:  # the lines below may be statements
        rule, is_block = Strictness.HINT, False
    while line := _LINE.match(text, position):
        rest, indent = line["rest"], len(line["indent"])
        is_outside = indent + 2 * rest.startswith("- ") <= depth and not rest.startswith("#")
        if rest and (rest.startswith("[") if is_section else is_outside):
            break
        position = line.end()
        if is_block and _is_words(rest):
            found += literals(rest.rstrip(), line.start("rest"), certain=False)
        elif entry := _ENTRY.fullmatch(text, *line.span("rest")):
            found += _secret_entry(entry, name, rule, rule.is_sure_of(entry["value"]))
    return [one for one in found if not source.has_code(one.start, one.end)], position


def _values_in_brackets(
    source: Source, name: str, name_end: int, rule: Strictness
) -> tuple[list[Found], int]:
    """Those without quotes, as in `api_keys: [..., ...]` and `api_keys: {prod: ...}`."""
    if source.script or not (opening := _FLOW_START.match(source.text, name_end)):
        return [], name_end
    found: list[Found] = []
    depth, position = 0, opening.end()
    for token in _FLOW_TOKEN.finditer(source.text, position, position + _LONGEST_FLOW):
        depth, position = depth + bool(token["opens"]) - bool(token["closes"]), token.end()
        if depth == 0 or token["gives_up"]:
            break
        if token["value"] and (token["label"] or source.text[token.start() - 1] != "{"):
            is_sure = rule.is_sure_of(token["value"]) and is_long_key(token["value"])
            found += _secret_entry(token, name, rule, is_sure)
    return [one for one in found if not source.has_code(one.start, one.end)], position


def _is_words(line: str) -> bool:
    return line.replace(" ", "").isalnum()


def _secret_entry(
    entry: re.Match[str], name: str, rule: Strictness, certain: bool
) -> Iterator[Found]:
    label, value = entry["label"] or "", entry["value"]
    if _PLACE.search(value) or rule.spares(label) or is_reference(f"{name} {label}", value):
        return
    if describes_secret(label, value):
        is_secret = is_long_key(value)
    else:
        is_small_number = value.isdigit() and len(value) < 4
        is_secret = (rule is Strictness.PASSWORDS and not is_small_number) or rule.is_key(value)
    if is_secret:
        own_name = name if rule is Strictness.PASSWORDS else ""
        yield from literals(value, entry.start("value"), certain, own_name)


def _words_below(text: str, line_end: re.Match[str], rule: Strictness) -> Iterator[Found]:
    """A value below the name, or a list or block of them. Markdown does not indent them."""
    position, is_hint = line_end.end(), rule is Strictness.HINT
    gap = _GAP.match(text, position)
    position = gap.end() if gap else position
    while word := _WORD_BELOW.match(text, position):
        position, value = word.end(), word["value"]
        if gap and gap[0] and (_PLACE.search(value) or _STATEMENT.search(value)):
            return
        is_key = is_key_like(value, 8) or (line_end["block"] and word["indent"])
        if not (is_long_key(value) if is_hint else is_key):
            return
        yield from literals(value, word.start("value"), certain=not is_hint)
