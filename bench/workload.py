"""N agents, each with three skills, three tools and three functions, for us and for Terraform."""

import json
from pathlib import Path

PARTS = range(3)
# The kinds are spelled as wowbits-cli reads them, so that both tools load the very same files.
_TOOL = """\
kind: wowbits_tool
name: tool_{name}
type: PYTHON_FUNCTION
python_function_name: function_{name}
description: Totals the orders of region {name}.
"""
_NODE = """\
kind: wowbits_{kind}
name: {kind}_{name}
description: Looks after region {name}.
instructions: |
{prompt}
{children}
config:
  exec_mode: llm
  model: gpt-4.1
  temperature: 0.2
"""


def prompt(name: str) -> list[str]:
    return [
        f"Rule {line}: answer what region {name} asks about its orders, and cite the record."
        for line in range(1, 11)
    ]


def function(name: str) -> str:
    """45 lines."""
    steps = "".join(
        f'    if order.get("step") == {step}:\n'
        f'        total += order["amount"] * {step} - len(region)\n'
        for step in range(20)
    )
    return (
        f"def function_{name}(region: str, order: dict) -> dict:\n"
        f'    """Total an order of region {name}."""\n'
        f"    total = 0\n{steps}\n"
        '    return {"region": region, "total": total}\n'
    )


def write_project(root: Path, agents: int) -> None:
    for folder in ("agent_studio", "functions"):
        (root / folder).mkdir(parents=True)
    (root / "project.yaml").write_text("kind: project\nname: bench\n")
    for number in range(agents):
        names = [f"{number}_{part}" for part in PARTS]
        documents = [_TOOL.format(name=name) for name in names]
        documents += [_node("skill", name, "tool", [name]) for name in names]
        documents.append(_node("agent", str(number), "skill", names))
        (root / f"agent_studio/agent_{number}.yaml").write_text("---\n".join(documents))
        for name in names:
            (root / f"functions/function_{name}.py").write_text(function(name))


def _node(kind: str, name: str, child: str, names: list[str]) -> str:
    text = "\n".join(f"  {line}" for line in prompt(name))
    children = "\n".join([f"{child}s:", *(f"  - {child}_{name}" for name in names)])
    return _NODE.format(kind=kind, name=name, prompt=text, children=children)


def write_functions(root: Path, functions: int, library: int) -> None:
    """Functions alone. If the library has files, it is shared and each function imports one."""
    for folder in ("functions", "lib"):
        (root / folder).mkdir(parents=True)
    shared = "shared: [lib]\n" if library else ""
    (root / "project.yaml").write_text(f"kind: project\nname: bench\n{shared}")
    for number in range(library):
        (root / f"lib/part_{number}.py").write_text(function(f"shared_{number}"))
    for number in range(functions):
        part = number % library if library else None
        line = f"from lib.part_{part} import function_shared_{part}\n" if library else ""
        (root / f"functions/function_{number}.py").write_text(line + function(str(number)))


def change_one_line(root: Path) -> None:
    """Reword one line of one prompt, differently each time."""
    file = root / "agent_studio/agent_0.yaml"
    before, _, after = file.read_text().partition("Rule 1")
    count, _, after = after.partition(":")
    file.write_text(f"{before}Rule 1{int(count or 0) + 1}:{after}")


def write_terraform(root: Path, project: Path, agents: int) -> None:
    """The same resources and references as `terraform_data`, with code known by its hash."""
    root.mkdir()
    for number in range(agents):
        names, blocks = [f"{number}_{part}" for part in PARTS], []
        for name in names:
            file = json.dumps(str(project / f"functions/function_{name}.py"))
            blocks += [
                _resource(f"function_{name}", code=f"filesha256({file})"),
                _resource(
                    f"tool_{name}",
                    type='"PYTHON_FUNCTION"',
                    description=f'"Totals the orders of region {name}."',
                    function=f"terraform_data.function_{name}.id",
                ),
                _terraform_node("skill", name, "tool", [name]),
            ]
        blocks.append(_terraform_node("agent", str(number), "skill", names))
        (root / f"agent_{number}.tf").write_text("\n".join(blocks))


def _terraform_node(kind: str, name: str, child: str, names: list[str]) -> str:
    return _resource(
        f"{kind}_{name}",
        description=f'"Looks after region {name}."',
        instructions=json.dumps("\n".join(prompt(name))),
        config='{ exec_mode = "llm", model = "gpt-4.1", temperature = 0.2 }',
        children=f"[{', '.join(f'terraform_data.{child}_{name}.id' for name in names)}]",
    )


def _resource(name: str, **fields: str) -> str:
    body = "".join(f"    {key} = {value}\n" for key, value in fields.items())
    return f'resource "terraform_data" "{name}" {{\n  input = {{\n{body}  }}\n}}\n'
