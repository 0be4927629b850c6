"""Resources and their references as a Mermaid flowchart."""

from collections.abc import Mapping

from reconciler.model.address import Address
from reconciler.render.lines import visible
from reconciler.reporting.drawing import Drawing

_SHAPES = {"agent": "([{}])", "skill": "[{}]", "tool": "{{{{{}}}}}", "function": "[[{}]]"}


def flowchart(drawing: Drawing, classes: Mapping[Address, str] | None = None) -> str:
    nodes = drawing.nodes
    ids = {address: f"n{number}" for number, address in enumerate(nodes)}
    lines = ["flowchart LR"]
    for address in nodes:
        shape = _SHAPES.get(address.kind, "[({})]").format(f'"{_label(str(address))}"')
        style = f":::{classes[address]}" if classes and address in classes else ""
        lines.append(f"  {ids[address]}{shape}{style}")
    for user, target, step in drawing.links:
        lines.append(f"  {ids[user]} -->{f'|{step}|' if step else ''} {ids[target]}")
    lines += [f"  {ids[user]} -.-x {ids[target]}" for user, target, _ in drawing.removed]
    return "\n".join(lines) + "\n"


def _label(text: str) -> str:
    """All but letters, digits and a few marks become entities, so a name cannot become syntax."""
    return "".join(c if c.isalnum() or c in "._-" else f"#{ord(c)};" for c in visible(text))
