"""An agent: what users talk to, or for one of Weni's active agents, what a payload triggers."""

from collections.abc import Iterator
from typing import Self

from msgspec import field
from msgspec.structs import replace

from reconciler.model.address import Address
from reconciler.model.kinds.skill import Node
from reconciler.model.kinds.spec import Group, Mistake, NewNames, Setting, as_set, new_name
from reconciler.model.kinds.weni import WeniAgent


class Routing(Group, frozen=True):
    keywords: tuple[str, ...] = ()
    default: bool = False


class Agent(Node, frozen=True):
    kind = "agent"

    status: str = "ACTIVE"
    routing: Routing = field(default_factory=Routing)
    weni: WeniAgent = field(default_factory=WeniAgent)

    @property
    def has_rules(self) -> bool:
        """Whether it is driven by rules and a payload rather than by conversation."""
        return bool(self.weni.rules)

    @property
    def takes_messages(self) -> bool:
        return self.status == "ACTIVE" and not self.has_rules

    @property
    def weni_functions(self) -> list[Address]:
        """The preprocessor, and then the rules."""
        steps = (self.weni.pre_processing, *self.weni.rules)
        return [Address("function", step.function) for step in steps if step]

    def normalised(self, name: str) -> Self:
        routing = replace(self.routing, keywords=as_set(self.routing.keywords))
        return replace(super().normalised(name), status=self.status.upper(), routing=routing)

    def references(self) -> Iterator[tuple[str, Address]]:
        yield from super().references()
        for function in self.weni_functions:
            yield "weni", function

    def _renamed(self, names: NewNames) -> Self:
        first, rules = self.weni.pre_processing, self.weni.rules
        if first:
            first = replace(first, function=new_name(names, "function", first.function))
        rules = tuple(replace(r, function=new_name(names, "function", r.function)) for r in rules)
        weni = replace(self.weni, pre_processing=first, rules=rules)
        return replace(super()._renamed(names), weni=weni)

    def settings(self) -> Iterator[Setting]:
        yield from super().settings()
        for name, constant in self.weni.constants.items():
            yield Setting(("weni", "constants", name, "default"), constant.default, name)
            if constant.options:
                yield Setting(("weni", "constants", name, "options"), constant.options, name)

    def named_secrets(self, name: str) -> Iterator[str]:
        return (f"credential {key}" for key in self.weni.credentials)

    def mistakes(self) -> Iterator[Mistake]:
        mode = self.config.exec_mode
        if mode != "llm" and not self.skills:
            message = f"is {mode} but has no skills to run. Add some, or use llm"
            yield Mistake("no-skills", "config", message, "error")
        elif mode != "llm" or not self.has_rules:
            yield from super().mistakes()

    def summary(self) -> str:
        return f"{self.status}, {super().summary()}"
