"""A skill: a prompt, with the tools and other skills that it uses. An agent has all of this too."""

from collections.abc import Iterator
from typing import Any, Self

from msgspec import field
from msgspec.structs import replace

from reconciler.model.address import Address
from reconciler.model.kinds.spec import (
    Group,
    Json,
    Mistake,
    NewNames,
    Setting,
    Spec,
    as_set,
    new_name,
)
from reconciler.model.output_schema import schema_problem
from reconciler.model.wording import summary_line

_MAX_OUTPUT_TOKENS = 32000


class Config(Group, frozen=True):
    exec_mode: str = "llm"
    model: str = "gpt-4.1"
    temperature: Json = 0.2
    max_output_tokens: Json = _MAX_OUTPUT_TOKENS
    output_key: str | None = None
    model_config: Json = field(default_factory=dict)
    safety_settings: Json = field(default_factory=list)
    output_schema: dict[str, Any] | None = None  # a JSON Schema that the reply has to fit

    def normalised(self) -> Self:
        temperature, tokens = self.temperature, self.max_output_tokens or _MAX_OUTPUT_TOKENS
        return replace(
            self,
            exec_mode=self.exec_mode.lower(),
            # The column is a float, and has no negative zero on SQLite.
            temperature=temperature + 0.0 if isinstance(temperature, int | float) else temperature,
            max_output_tokens=int(tokens) if isinstance(tokens, float) else tokens,
            model_config=self.model_config or {},
            safety_settings=self.safety_settings or [],
        )


class Node(Spec, frozen=True):
    """A skill or an agent: something that a model runs, or that runs other skills."""

    description: str = ""
    instructions: str = ""
    guardrails: tuple[str, ...] = ()
    tools: tuple[str, ...] = ()
    skills: tuple[str, ...] = ()
    config: Config = field(default_factory=Config)

    @property
    def is_sequential(self) -> bool:
        return self.config.exec_mode == "sequential"

    @property
    def calls_a_model(self) -> bool:
        """As in WowBits, a sequential or parallel one that has no skills asks its own model."""
        return self.config.exec_mode == "llm" or not self.skills

    def normalised(self, name: str) -> Self:
        config = self.config.normalised()
        in_order = config.exec_mode == "sequential"
        skills = self.skills if in_order else as_set(self.skills)
        return replace(self, tools=as_set(self.tools), skills=skills, config=config)

    def references(self) -> Iterator[tuple[str, Address]]:
        for name in self.tools:
            yield "tools", Address("tool", name)
        for name in self.skills:
            yield "skills", Address("skill", name)

    def _renamed(self, names: NewNames) -> Self:
        tools = as_set(new_name(names, "tool", name) for name in self.tools)
        skills = tuple(new_name(names, "skill", name) for name in self.skills)
        return replace(self, tools=tools, skills=skills if self.is_sequential else as_set(skills))

    def settings(self) -> Iterator[Setting]:
        if self.config.model_config:
            yield Setting(("config", "model_config"), self.config.model_config)

    def mistakes(self) -> Iterator[Mistake]:
        mode, schema = self.config.exec_mode, self.config.output_schema
        if schema is not None and not self.calls_a_model:
            message = f"is {mode}, so it has no reply to fit `output_schema`. Give that to a skill"
            yield Mistake("unused-key", "config", message, "error")
        elif schema is not None and (problem := schema_problem(schema)):
            message = f"has an `output_schema` that cannot be used: {problem}"
            yield Mistake("bad-output-schema", "config", message, "error")
        if self.calls_a_model:
            if not self.instructions.strip():
                yield Mistake(
                    "no-instructions", "instructions", "has no instructions for its model"
                )
        elif self.tools:
            message = f"is {mode}, so it cannot use tools. Give them to its skills"
            yield Mistake("unused-tools", "tools", message)

    def summary(self) -> str:
        return summary_line([self.config.exec_mode, self.config.model], self.description)


class Skill(Node, frozen=True):
    kind = "skill"
