"""What a node is told: its system prompt, and the message that it answers."""

import json
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

from google.genai import types

from reconciler.model.kinds import Agent, Node
from reconciler.runtime.agents.past_calls import PastCall, in_words, quoted, start_of
from reconciler.runtime.agents.steps import Call, text_of

# `{key}`, `{key?}` and `{{key}}`, as ADK spells them.
_PLACEHOLDER = re.compile(r"(?<![$\\])\{(\{)?\s*(?P<key>[\w:-]+)(?P<optional>\?)?\s*\}(?(1)\})")


class StepResult(NamedTuple):
    """What a node produced."""

    node_name: str
    key: str | None  # its output_key
    text: str


@dataclass(frozen=True)
class Brief:
    """What a node gets from its parents and from the steps that ran before it."""

    guardrails: tuple[str, ...] = ()
    request: str | None = None  # from the nearest `llm` node above
    results: tuple[StepResult, ...] = ()
    calls: tuple[Call, ...] = ()  # of tools, for this message, that ended before the node began
    speaks: bool = True  # whether the node's text is the agent's reply

    def with_guardrails_of(self, spec: Node) -> Self:
        """A guardrail applies to its node and to every skill below it."""
        return replace(self, guardrails=tuple(dict.fromkeys((*self.guardrails, *spec.guardrails))))

    def with_results(self, results: Collection[StepResult]) -> Self:
        return replace(self, results=(*self.results, *results))

    def with_calls(self, calls: Collection[Call]) -> Self:
        return replace(self, calls=(*self.calls, *calls))


def system_prompt(
    spec: Node,
    brief: Brief,
    state: Mapping[str, Any],
    output_keys: Collection[str],
    longest_value: int | None,
) -> str:
    """The instructions with known keys filled in. Every other brace stays as it was written."""
    values = {**state, **{result.key: result.text for result in brief.results if result.key}}

    def fill(found: re.Match[str]) -> str:
        if (value := values.get(found["key"])) is not None:
            text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
            return start_of(text, longest_value)
        return "" if found["optional"] and found["key"] in output_keys else found[0]

    components = [
        f"{component.type}: {component.instructions}"
        for component in (spec.weni.components if isinstance(spec, Agent) else ())
        if component.instructions
    ]
    sections = (
        _PLACEHOLDER.sub(fill, spec.instructions).strip(),
        _listed("Reply components, and how to use them:", components),
        _listed("Guardrails, which you must always follow:", brief.guardrails),
    )
    return "\n\n".join(filter(None, sections))


def _listed(heading: str, items: Collection[str]) -> str:
    return "\n- ".join((heading, *items)) if items else ""


def user_prompt(message: types.Content, brief: Brief, calls: Collection[PastCall]) -> types.Content:
    """The user's message, then the work done on it so far, then what is asked of this node.

    Results come from models and tools, so they go here and not into the system prompt.
    """
    notes = [in_words(calls)] if calls else []
    notes += map(_quoted, brief.results)
    if brief.request:
        notes.append(f"Your part in answering the message above:\n{brief.request}")
    # One text, since some providers take a list of parts only for attachments.
    text = "\n\n".join(filter(None, (text_of(message), *notes)))
    attachments = [part for part in message.parts or () if part.text is None]
    return types.Content(role="user", parts=[*attachments, types.Part(text=text)])


def _quoted(result: StepResult) -> str:
    saved = f", saved in session state as {result.key}" if result.key else ""
    return f"Result of {result.node_name}{saved}:\n{quoted(result.text)}"
