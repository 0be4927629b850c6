"""A stored conversation as a case: its calls are what is expected, and their results the mocks."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from reconciler.evals.evaluation import known_secrets
from reconciler.evals.suite import FOLDER
from reconciler.loading.checked import Checked
from reconciler.loading.documents import read_file
from reconciler.loading.evals import CaseNames
from reconciler.loading.project import Project
from reconciler.loading.yaml_source import YamlFile
from reconciler.model.address import Address
from reconciler.model.digests import canonical
from reconciler.model.errors import WowbitsError
from reconciler.model.evals import key_count, names_of, offers_unknown_names, tools_of
from reconciler.model.graph import reachable, uses
from reconciler.model.kinds import Node, Specs
from reconciler.model.runs import Run, StoredTurn
from reconciler.model.secrets import MASK
from reconciler.render.documents import to_yaml
from reconciler.reporting.runs import masked
from reconciler.runtime.environment import load_dotenv

REMINDER = (
    "This is a customer's text. Secrets are masked, but names, addresses and other personal data "
    "are not. Take them out before you commit it."
)
_NEXT_STEP = "It expects what happened. Say what should have, with calls, not_calls and assert."

_Data = dict[str, Any]


def write_case(
    project: Project,
    run: Run,
    turns: Sequence[StoredTurn],
    name: str | None,
    warn: Callable[[str], None],
) -> Path:
    """Returns the new file. It never overwrites one, and leaves the project valid."""
    name = name or f"{run.agent}_{run.id[:8]}"
    specs = project.desired().resources
    if not turns:
        raise WowbitsError("The conversation of this run is not stored.", code="no-conversation")
    if Address("agent", run.agent) not in specs:
        message = f'This run was of the agent "{run.agent}", which the files here do not define.'
        raise WowbitsError(message, code="unknown-agent")
    file = project.root / FOLDER / (re.sub(r"[^\w-]", "_", name)[:60] + ".yaml")
    if file.exists() or any(case.name == name for case, _ in project.cases):
        message = f'There is a case or a file named "{name}" already. Choose another --name.'
        raise WowbitsError(message, code="duplicate-case")
    load_dotenv(project.root)
    names = CaseNames(specs)
    secrets = known_secrets(map(project.desired, [None, *project.header.environments]))
    data = [_writable(masked(secrets.data(asdict(turn)))) for turn in turns]
    called = {call["name"] for turn in data for call in turn["calls"] if not call["is_skill"]}
    tools = {tool for tool in called if names.is_tool(tool, run.agent)}
    for unknown in sorted(called - tools):
        warn(f'The calls of "{unknown}" are left out, as the files here define no such tool.')
    for turn in data:
        turn["calls"] = [c for c in turn["calls"] if c["name"] in tools and not c["is_skill"]]
    conversation = _conversation(data, _unordered(tools, run.agent, specs))
    document = {"kind": "eval", "name": name, "agent": run.agent} | conversation
    file.parent.mkdir(exist_ok=True)
    file.write_text(f"# {REMINDER}\n# {_NEXT_STEP}\n{to_yaml([document])}", encoding="utf-8")
    for problem in read_file(YamlFile(file), Checked()).problems:
        if problem.severity == "error":  # such as a result that is over the limits of a file
            file.unlink()
            message = f"This run gives no valid case: {problem.message}"
            raise WowbitsError(message, code=problem.code)
    return file


def _writable(value: Any) -> Any:
    """JSON data with U+FFFD in place of each character that a project's YAML may not hold."""
    if isinstance(value, dict):
        return {_writable(key): _writable(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(_writable, value))
    return re.sub(r"[\0\ud800-\udfff]", "\ufffd", value) if isinstance(value, str) else value


def _unordered(called: set[str], agent: str, specs: Specs) -> set[str]:
    """What a `parallel` node's branches after the first may call. Chance orders those calls."""
    branches = [
        skill
        for address in reachable([Address("agent", agent)], uses(specs))
        if isinstance(node := specs.get(address), Node) and node.config.exec_mode == "parallel"
        for skill in node.skills[1:]
    ]
    below = reachable([Address("skill", skill) for skill in branches], uses(specs))
    tools, found = tools_of(agent, specs), set[str]()
    undefined = called.difference(*(names_of(name, tool) for name, tool in tools.items()))
    for name, tool in tools.items():
        if Address("tool", name) in below:
            found |= undefined if offers_unknown_names(tool) else names_of(name, tool)
    return found


def _conversation(turns: Sequence[_Data], unordered: set[str]) -> _Data:
    written, answers = [], defaultdict(list)
    for turn in turns:
        ordered = (call for call in turn["calls"] if call["name"] not in unordered)
        expected = [{"tool": call["name"], **_args(call)} for call in ordered]
        say = turn["message"] if turn["message"].strip() else "(A file, with no text.)"
        written.append({"say": say, "calls": expected} if expected else {"say": say})
        for call in turn["calls"]:
            answers[call["name"]].append((_args(call), _answer(call)))
    mocks = {name: _mock(given) for name, given in answers.items()}
    return {"mocks": mocks, "turns": written} if mocks else {"turns": written}


def _args(call: _Data) -> _Data:
    """Without the arguments that were masked, which no call could match."""
    kept = {key: v for key, v in call["arguments"].items() if MASK not in canonical([key, v])}
    return {"args": kept} if kept else {}


def _answer(call: _Data) -> _Data:
    result = call["result"]
    if result is None:
        return {"error": "The call was interrupted."}
    if call["outcome"] != "ok" and result.keys() == {"error"} and result["error"]:
        return {"error": str(result["error"])}
    return {"result": result}


def _mock(answers: Sequence[tuple[_Data, _Data]]) -> _Data | list[_Data]:
    """A tool that always gave the same answer gives it whatever the arguments."""
    if all(answer == answers[0][1] for _, answer in answers):
        return answers[0][1]
    return [args | answer for args, answer in sorted(answers, key=lambda a: -key_count(a[0]))]
