"""Resources and their references as a Mermaid flowchart."""

from collections.abc import Iterable, Mapping

from reconciler.model.address import Address, in_order
from reconciler.model.specs import Spec, references
from reconciler.render.lines import visible

_SHAPES = {"agent": "([{}])", "skill": "[{}]", "tool": "{{{{{}}}}}", "function": "[[{}]]"}


def flowchart(
    specs: Mapping[Address, Spec],
    classes: Mapping[Address, str] | None = None,
    removed: Iterable[tuple[Address, Address]] = (),
) -> str:
    """Only references between the given resources are drawn. Steps are numbered."""
    nodes = sorted(specs, key=lambda address: (-in_order(address)[0], address.name))
    ids = {address: f"n{number}" for number, address in enumerate(nodes)}
    lines = ["flowchart LR"]
    for address in nodes:
        shape = _SHAPES.get(address.kind, "[({})]").format(f'"{_label(str(address))}"')
        style = f":::{classes[address]}" if classes and address in classes else ""
        lines.append(f"  {ids[address]}{shape}{style}")
    for address in nodes:
        spec = specs[address]
        for path, target in references(address.kind, spec):
            if target in ids:
                step = path[-1]
                numbered = path[0] == "skills" and spec["config"]["exec_mode"] == "sequential"
                label = f"|{step + 1}|" if numbered and isinstance(step, int) else ""
                lines.append(f"  {ids[address]} -->{label} {ids[target]}")
    lines += [f"  {ids[a]} -.-x {ids[b]}" for a, b in removed if a in ids and b in ids]
    return "\n".join(lines) + "\n"


def _label(text: str) -> str:
    """All but letters, digits and a few marks become entities, so a name cannot become syntax."""
    return "".join(c if c.isalnum() or c in "._-" else f"#{ord(c)};" for c in visible(text))
