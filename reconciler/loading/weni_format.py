"""Reads a Weni definition into the same resources as any other file.

A tool, a rule and a preprocessor belong to their agent, so each is named `AGENT.KEY`.
"""

import re
from collections.abc import Iterator
from typing import Any

from reconciler.loading.definitions import Definition, given
from reconciler.loading.wowbits_format import in_our_case, read_fields, read_source
from reconciler.loading.yaml_source import Spot
from reconciler.model.address import Address
from reconciler.model.errors import Diagnostic, warning
from reconciler.model.kinds.spec import Fields

_PREPROCESSOR = "pre_processing"
_LONGEST_ON_WENI = {"name": 40, "description": 200}
_CONTACT_FIELD = re.compile(r"[a-z][a-z0-9_]{0,35}")
_RESERVED_FIELD = re.compile(
    "id|name|first_name|language|groups|uuid|created_on|created_by|modified_by|is|has|mailto|ext"
    "|facebook|jiochat|line|tel|telegram|twilio|twitter|twitterid|viber|vk|fcm|whatsapp|wechat"
    "|freshchat|rocketchat|discord|weniwebchat|instagram|slack|teams"
)


def is_definition(document: Any) -> bool:
    """Other frameworks write `agents:` too, as a list or with no `name` in any agent."""
    if not isinstance(document, dict) or "agents" not in document or "kind" in document:
        return False
    agents = document["agents"]
    if isinstance(agents, dict) and agents:
        return not all(isinstance(a, dict) and "name" not in a for a in agents.values())
    return not isinstance(agents, list)


def agents_in_our_case(document: Fields) -> Fields:
    if not isinstance(agents := document["agents"], dict):
        return document
    cased = {k: in_our_case("agent", a) if isinstance(a, dict) else a for k, a in agents.items()}
    return {**document, "agents": cased}


class WeniAgentReader:
    """Reads one valid agent."""

    def __init__(self, key: str, agent: Fields, spot: Spot, problems: list[Diagnostic]) -> None:
        self.key, self.agent, self.spot, self.problems = key, agent, spot, problems

    def read(self) -> Iterator[Definition]:
        tools = []
        for key, tool, spot in _keyed(self.agent, "tools", self.spot):
            tools.append(self._name(key))
            yield self._part("tool", key, tool, spot, self._tool(key, tool, spot))
            yield self._part("function", key, tool, spot, {})
        weni = self._settings()
        for key, rule in (self.agent.get("rules") or {}).items():
            details = given(rule, "display_name", "template", "start_condition", "example")
            weni.setdefault("rules", []).append({"key": key, "function": self._name(key)} | details)
            yield self._part("function", key, rule, self.spot.inside("rules", key), {})
        if step := self.agent.get(_PREPROCESSOR):
            examples = given(step, "result_examples_file")
            weni[_PREPROCESSOR] = {"function": self._name(_PREPROCESSOR)} | examples
            yield self._part("function", _PREPROCESSOR, step, self.spot.inside(_PREPROCESSOR), {})
        fields = read_fields("agent", self.agent) | {
            "instructions": "\n".join(self.agent.get("instructions") or ()),
            "tools": tools,
            "weni": weni,
        }
        address, former = Address("agent", self.key), self.agent.get("renamed_from")
        yield Definition(address, fields, self.spot, self.spot.file.path, former)

    def _name(self, key: str) -> str:
        return f"{self.key}.{key}"

    def _part(self, kind: str, key: str, part: Fields, spot: Spot, fields: Fields) -> Definition:
        name = self._name(key)
        if len(name) > 255:
            message = "The agent's key and this one may have at most 254 characters together."
            self.problems.append(Diagnostic("over-limit", message, spot.at()))
        agent, own = self.agent.get("renamed_from"), part.get("renamed_from")
        former = f"{agent or self.key}.{own or key}" if agent or own else None
        source = read_source(part["source"], spot, is_class=True) if kind == "function" else None
        return Definition(Address(kind, name), fields, spot, spot.file.path, former, source)

    def _settings(self) -> dict[str, Any]:
        credentials, constants = (self.agent.get(key) or {} for key in ("credentials", "constants"))
        settings = {
            "name": self.agent["name"],
            "language": self.agent.get("language"),
            "credentials": {
                key: given(credential, "label", "placeholder", "is_confidential")
                for key, credential in credentials.items()
            },
            "constants": {
                key: given(constant, "label", "type", "required", "max_length", "options")
                | {"default": constant["default"]}
                for key, constant in constants.items()
            },
            "components": [
                given(component, "type", "instructions")
                for component in self.agent.get("components") or ()
            ],
        }
        return {key: value for key, value in settings.items() if value}

    def _tool(self, key: str, tool: Fields, spot: Spot) -> Fields:
        for field, longest in _LONGEST_ON_WENI.items():
            if len(tool[field]) > longest:
                message = f"`{field}` is over {longest} characters. It works here, but not on Weni."
                self.problems.append(warning("too-long-for-weni", message, spot.at(field)))
        parameters: dict[str, Any] = {}
        for name, parameter, where in _keyed(tool, "parameters", spot):
            flags = {flag: True for flag in ("required", "contact_field") if parameter.get(flag)}
            read = given(parameter, "description", "type", "default") | flags
            if parameters.setdefault(name, read) != read:
                message = f'The parameter "{name}" is listed twice. Keep one of the two.'
                self.problems.append(Diagnostic("repeated-key", message, where.at()))
            if "contact_field" in flags and (fault := _contact_field_fault(name)):
                message = f'The contact field "{name}" {fault}.'
                self.problems.append(Diagnostic("bad-contact-field", message, where.at()))
        return {
            "description": tool["description"],
            "python_function_name": self._name(key),
            "protect": tool.get("protect"),
            "weni": {"name": tool["name"], "key": key, "parameters": parameters},
        }


def _keyed(parent: Fields, field: str, spot: Spot) -> Iterator[tuple[str, Fields, Spot]]:
    """The items of one of Weni's lists of single-key mappings."""
    for index, item in enumerate(parent.get(field) or ()):
        for key, value in item.items():
            yield key, value, spot.inside(field, index, key)


def _contact_field_fault(name: str) -> str | None:
    if _RESERVED_FIELD.fullmatch(name):
        return "has a name that Weni reserves. Choose another"
    if not _CONTACT_FIELD.fullmatch(name):
        return "needs a name of up to 36 lower-case letters, digits and _, starting with a letter"
    return None
