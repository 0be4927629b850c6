"""`eval --against` after one skill has changed, among many agents that each have a case."""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp

from bench import workload
from bench.measure import WOWBITS, Cost, measure, middle
from tests.runtime.remote import API_KEY, ScriptedModel
from tests.support.workspace import Workspace

_CASE = """\
kind: eval
name: case_{number}
agent: agent_{number}
mocks: {{tool_{number}_0: {{result: 12}}}}
turns:
  - say: What is the total of region {number}?
    assert: [{{type: contains, value: twelve}}]
"""


def prepare(root: Path, agents: int) -> Path:
    workload.write_project(root, agents)
    project = Workspace(root, "")
    for number in range(agents):
        project.write(f"evals/case_{number}.yaml", _CASE.format(number=number))
    project.commit()
    workload.change_one_line(root)
    return root


def evaluate(root: Path, model: ScriptedModel) -> Cost:
    """With an empty cache, so that nothing is replayed from an earlier run."""
    model.requests.clear()
    cost = measure(
        *(WOWBITS, "eval", root, "--against", "HEAD"),
        OPENAI_BASE_URL=f"{model.url}/v1",
        OPENAI_API_KEY=API_KEY,
        WOWBITS_CACHE_DIR=mkdtemp(dir=root.parent),
    )
    if {request.message for request in model.requests} != {"What is the total of region 0?"}:
        raise SystemExit("Other cases ran than that of the changed agent.")
    return cost


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--agents", type=int, default=1000)
    parser.add_argument("--times", type=int, default=3)
    options = parser.parse_args()
    with TemporaryDirectory() as top, ScriptedModel() as model:
        model.script("Rule", "It is twelve.")
        roots = [prepare(Path(top, str(agents)), agents) for agents in (1, options.agents)]
        runs = [[evaluate(root, model) for root in roots] for _ in range(options.times)]
    one, many = map(middle, zip(*runs, strict=True))
    print(f"1 agent: {one}")
    print(
        f"{options.agents:,} agents: {many}, which is {many.seconds / one.seconds:.2f} times that"
    )


if __name__ == "__main__":
    main()
