"""Reading test cases from a `test_definition.yaml`, in Weni's format."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from reconciler.loading.unknown_keys import unknown_keys
from reconciler.loading.yaml_source import Spot, YamlFile
from reconciler.model.errors import Diagnostic, Place, warning

EXPECTED = "expected_output"

# The keys of a case, with the type of each. `object` takes anything.
Keys = Mapping[str, type]
_SHARED: Keys = {"credentials": dict, "project": dict, "description": object, EXPECTED: object}
FUNCTION_KEYS: Keys = {
    **_SHARED,
    **dict.fromkeys(("parameters", "globals", "contact", "constants"), dict),
}
AGENT_KEYS: Keys = {
    **_SHARED,
    "agent": str,
    "payload": dict,
    "params": dict,
    "project_rules": list,
    "ignored_official_rules": list,
    "global_rule": str,
}
_TYPE_NAMES: Mapping[type, str] = {dict: "a mapping", list: "a list", str: "text"}


class Case(NamedTuple):
    name: str
    given: Mapping[str, Any]
    spot: Spot


def read_cases(path: Path, keys: Keys, problems: list[Diagnostic]) -> list[Case]:
    """The file's valid cases. What is wrong with the others is added to `problems`."""
    if not path.is_file():
        problems.append(
            Diagnostic(
                "no-test-file", "This test file, named by `path_test`, is missing.", Place(path)
            )
        )
        return []
    file = YamlFile(path)
    if faults := [*filter(None, [file.fault]), *file.problems]:
        problems += faults
        return []
    cases: list[Case] = []
    before = len(problems)
    for number, document in enumerate(file.documents):
        tests = document.get("tests") if isinstance(document, dict) else None
        spot = Spot(file, number, ("tests",))
        if isinstance(tests, dict):
            for name, given in tests.items():
                cases += _read_case(Case(name, given or {}, spot.inside(name)), keys, problems)
        elif tests:
            problems.append(
                Diagnostic(
                    "bad-test-case", "`tests` must be a mapping from names to cases.", spot.at()
                )
            )
    if not cases and len(problems) == before:
        problems.append(
            warning("no-test-cases", "This file has no cases under `tests`.", Place(path))
        )
    return cases


def _read_case(case: Case, keys: Keys, problems: list[Diagnostic]) -> list[Case]:
    if not isinstance(case.given, dict):
        problems.append(
            Diagnostic(
                "bad-test-case", f'The case "{case.name}" must be a mapping.', case.spot.at()
            )
        )
        return []
    # Null means absent, except that a function may be expected to return it.
    given = {k: v for k, v in case.given.items() if v is not None or k == EXPECTED}
    found = list(_faults(case._replace(given=given), keys))
    problems += found
    return [] if any(d.severity == "error" for d in found) else [case._replace(given=given)]


def _faults(case: Case, keys: Keys) -> Iterator[Diagnostic]:
    given, at = case.given, case.spot.at
    # With `expected_output` misspelled, a case would pass without checking anything.
    for finding in unknown_keys({"properties": {key: {} for key in keys}}, given):
        yield finding.diagnostic(case.spot)
    wrong = [key for key, value in given.items() if not isinstance(value, keys.get(key, object))]
    for key in wrong:
        yield Diagnostic("bad-test-case", f"`{key}` must be {_TYPE_NAMES[keys[key]]}.", at(key))
    if "payload" in keys and not wrong:
        if "payload" not in given:
            yield Diagnostic("bad-test-case", "A case of an active agent needs `payload`.", at())
        for index, rule in enumerate(given.get("project_rules", ())):
            match rule:
                case {"source": str(), "template": str()}:
                    pass
                case _:
                    message = "A project rule needs `source` and `template`, both text."
                    yield Diagnostic("bad-test-case", message, at("project_rules", index))
