"""For random versions of a project, the way to a version does not matter."""

import shutil

from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.documents import connector, mcp, mcp_tool, project, tool
from tests.support.workspace import Workspace

TEXT = st.text(
    st.characters(codec="utf-8", exclude_characters="\0"), max_size=12
) | st.sampled_from(
    ["no", "1e3", "2026-01-01", "a\n b \n\n", "\tx\ny", "'; DROP TABLE agents; --", "%s :x", "<<"]
)
NUMBER = st.integers(-5, 10**20) | st.floats(allow_nan=False, allow_infinity=False)
JSON = st.recursive(
    st.none() | st.booleans() | NUMBER | TEXT,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(TEXT, inner, max_size=2),
    max_leaves=4,
)
SETTINGS = st.dictionaries(TEXT, JSON, max_size=2)


def some(names):
    return st.lists(st.sampled_from(names), max_size=3) if names else st.just([])


@st.composite
def nodes(draw, kind, name, tools, skills):
    children = draw(some(skills))
    modes = ["llm", "sequential", "parallel"] if children else ["llm"]
    config = {
        "exec_mode": st.sampled_from(modes),
        "temperature": st.none() | st.floats(0, 2),
        "output_key": TEXT,
        "model_config": SETTINGS,
    }
    optional = {
        "description": st.none() | TEXT,
        "instructions": TEXT,
        "guardrails": st.lists(TEXT, max_size=2),
        "tools": some(tools),
        "config": st.fixed_dictionaries({}, optional=config),
    }
    fields = draw(st.fixed_dictionaries({}, optional=optional))
    return {"kind": kind, "name": name, "skills": children, **fields}


@st.composite
def versions(draw):
    """Documents and files. Few names, shared by all kinds, so that two versions overlap."""

    def names():
        return draw(st.lists(st.sampled_from("abcd"), unique=True))

    functions, servers, files = names(), names(), {}
    for name in functions:
        source = f"def {name}():\n    return {draw(st.integers(0, 2))}\n".encode()
        if draw(st.booleans()):
            files[f"{name}.py"] = source
        else:
            files |= {f"{name}/main.py": source, f"{name}/data": draw(st.binary(max_size=3))}
    if draw(st.booleans()):
        files["requirements.txt"] = b"six\n"
    documents = [project(), *(mcp(name, url=draw(TEXT)) for name in servers)]
    documents += [connector(name) | {"config": draw(SETTINGS)} for name in names()[:1]]
    targets = [(tool, "python_function_name", f) for f in functions]
    targets += [(mcp_tool, "server", server) for server in servers]
    tools = names() if targets else []
    for name in tools:
        make, key, target = draw(st.sampled_from(targets))
        documents.append(make(name, **{key: target}))
    skills = names()
    documents += [draw(nodes("skill", s, tools, skills[:i])) for i, s in enumerate(skills)]
    documents += [draw(nodes("agent", name, tools, skills)) for name in names()]
    return documents, files


def deploy(ws, version):
    documents, files = version
    shutil.rmtree(ws.root / "functions", ignore_errors=True)
    ws.define(*documents)
    for path, content in files.items():
        ws.write(f"functions/{path}", content)
    ws.apply("--allow-mass-delete")
    assert ws.actions() == {}


def outcome(ws):
    """What WowBits and our runtime would find, ids and history aside."""
    links = ("agent_skills", "skill_skills", "skill_tools", "reconciler_agent_tools")
    tables = (*links, "sequential_agent_exec_order", "sequential_skill_exec_order")
    sizes = ws.sql(f"SELECT {', '.join(f'(SELECT count(*) FROM {table})' for table in tables)}")
    return ws.specs(), sizes, sorted(ws.sql("SELECT name, code FROM python_functions"))


def test_applying_a_then_b_gives_what_b_alone_gives(workspace):
    @settings(max_examples=15 if workspace.is_postgres else 30)
    @given(versions(), versions())
    def check(first, second):
        deploy(workspace, first)
        deploy(workspace, second)
        both = outcome(workspace)
        workspace.apply("--destroy")
        assert outcome(workspace) == ({}, [(0,) * 6], [])
        deploy(workspace, second)
        assert outcome(workspace) == both

    check()


def test_the_plan_of_an_export_is_empty(sqlite_workspace, tmp_path):
    @settings(max_examples=40)
    @given(versions().filter(lambda version: len(version[0]) > 1))
    def check(version):
        deploy(sqlite_workspace, version)
        shutil.rmtree(tmp_path / "exported", ignore_errors=True)
        sqlite_workspace.ok("export", tmp_path / "exported")
        assert Workspace(tmp_path / "exported", sqlite_workspace.url).actions() == {}

    check()
