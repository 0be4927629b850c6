"""Round trips, which are what a distant database makes slow."""

from tests.support.documents import SEQUENTIAL, agent, code, project, skill, tool
from tests.support.statements import statements


def define(workspace, size, prompt="Help."):
    names = [f"n{number}" for number in range(size)]
    workspace.define(
        project(),
        *(tool(name) for name in names),
        *(skill(name, tools=[name], instructions=prompt) for name in names),
        *(agent(name, skills=[name], config=SEQUENTIAL) for name in names),
        functions=names,
    )


def count(workspace, *arguments):
    with statements() as sent:
        workspace.ok(*arguments)
    return len(sent)


def test_the_number_of_statements_does_not_depend_on_the_size(workspace):
    def counts(size):
        define(workspace, size)
        created = count(workspace, "apply", "--auto-approve")
        unchanged = count(workspace, "plan")
        workspace.write("functions/n0.py", code("n0", "changed"))
        one_change = [count(workspace, "plan"), count(workspace, "apply", "--auto-approve")]
        define(workspace, size, "Help more.")
        all_changed = count(workspace, "apply", "--auto-approve")
        destroyed = count(workspace, "apply", "--auto-approve", "--destroy")
        workspace.ok("gc", "--keep", 1)
        return [unchanged, *one_change, created, all_changed, destroyed]

    counts(1)  # which also creates the tables
    small, large = counts(3), counts(80)
    assert small == large
    assert max(large[:2]) <= 30
    assert large[2] <= 60


def test_a_plan_only_reads(workspace):
    define(workspace, 2)
    workspace.apply()
    define(workspace, 1, "Help more.")
    with statements() as sent:
        workspace.plan()
    assert {statement.split()[0] for statement in sent} <= {"SELECT", "SET", "PRAGMA", "BEGIN"}
    assert not any("lock" in statement.lower() for statement in sent)
