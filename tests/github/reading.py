"""Reads a comment as a reviewer does, to see that each change stands under its own resource."""

import re

_PASSAGE = re.compile(r"(?m)^(?=<details>|\*\*)")
_DIFF = re.compile(r"(?s)```diff\n(.*?)```")
_FIELD = re.compile(r"(?m)^(?=[-+!] \S)")


def assert_shown(lines, comment):
    """`lines` are the oracle's: (place, old, new) or (agent, "gains", what)."""
    text = re.sub(r"(?m)^> ?", "", comment)
    for line in lines:
        is_shown = _shows_gain if line[1] == "gains" else _shows_value
        assert is_shown(text, *line), f"{line} is not in the comment\n{comment}"


def _shows_gain(text, agent, _, gained):
    unfolded = text.partition("<details>")[0]
    return re.search(rf"`agent\.{agent}`.* \*\*gains?\*\* .*`(tool\.)?{gained}`", unfolded)


def _shows_value(text, place, old, new):
    name, key = place
    resource = rf"\.({name.replace('extra', 'extra|renamed')})"
    if key == "name":
        deed = "(create|rename)" if new else "delete"
        return re.search(rf"<summary><code>agent\.{new or old}</code> (<code>)?{deed}", text)
    if new is None and key == "instructions":  # it goes with its resource
        return re.search(rf"{resource}</code> delete", text)
    fields = [f for f in _fields(text, resource) if re.match(rf". (file )?{key}\b", f)]
    return any(_has_change(field, old, new) for field in fields)


def _fields(text, resource):
    """The diff of each field, from the passages that name the resource outside their diffs."""
    for passage in _PASSAGE.split(text):
        if re.search(rf"{resource}[`<]", _DIFF.sub("", passage).partition("Affects")[0]):
            for diff in _DIFF.findall(passage):
                for part in re.split(r"(?m)^(?=# in )", diff):
                    if not part.startswith("# in ") or re.match(rf".*{resource}\b", part):
                        yield from _FIELD.split(part)


def _has_change(field, old, new):
    if "not from Git" in field:  # such code is only named
        return True
    old, new = ({*(v.splitlines() if isinstance(v, str) else v or ())} for v in (old, new))
    removed = added = field
    if " -> " in field:
        removed, _, added = field.partition(" -> ")
    elif "\n" in field.strip():
        removed, added = ("".join(re.findall(rf"(?m)^\{sign}  .*", field)) for sign in "-+")
    return all(part in added for part in new - old) and all(part in removed for part in old - new)
