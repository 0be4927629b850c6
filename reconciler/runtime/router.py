"""Who answers a message. Nothing here reads, writes or asks a model."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from reconciler.model.errors import WowbitsError
from reconciler.model.kinds import Agent
from reconciler.model.release import Release
from reconciler.model.routing import words
from reconciler.model.wording import did_you_mean

# What may follow a mention. It excludes code such as `@app.route`, `@cache(2)` or `@types/node`.
_END_OF_MENTION = r"(?![\w(/-]|\.\w)[,:;.?!\u2026\u3001\u3002\uff01\uff0c\uff1a\uff1f]*\s*"
_HELP = re.compile(rf"\s*@help{_END_OF_MENTION}", re.IGNORECASE)
_DEFINITION = r"(?:(?:async\s+)?def\s+\w+\s*[(\[]|class\s+\w+\s*[(\[:])"
# Python that starts with a decorator: on the next line comes another one, or the definition.
_DECORATED = re.compile(rf"@[\w.]+[ \t\r]*\n\s*(?:@|{_DEFINITION})")
# Where the code was joined into one line, only a name that no agent has can be a decorator.
_UNKNOWN_MENTION = re.compile(rf"@([\w-]+)(?!\s+{_DEFINITION}){_END_OF_MENTION}")


class Route(NamedTuple):
    agent: str
    message: str  # without the mention


@dataclass(frozen=True)
class Router:
    agents: Mapping[str, Agent]  # inactive ones too, so that mentioning one gives the reason

    @classmethod
    def of(cls, release: Release) -> "Router":
        return cls(dict(sorted(release.all(Agent).items())))

    @property
    def routable(self) -> dict[str, Agent]:
        return {name: spec for name, spec in self.agents.items() if spec.takes_messages}

    def route(self, message: str, previous: str | None = None) -> Route:
        """By mention, keywords, the default, then the previous agent. Raises if none decides."""
        if mentioned := self._by_mention(message.strip()):
            return mentioned
        routable = self.routable
        defaults = [name for name, spec in routable.items() if spec.routing.default]
        for name in (self._by_keywords(message), *defaults, previous):
            if name is not None and name in routable:
                return Route(name, message)
        raise WowbitsError(
            "No keyword matches, and no agent is the default. "
            f"Begin the message with one of: {', '.join(f'@{name}' for name in routable)}.",
            code="no-route",
        )

    def wants_help(self, message: str) -> bool:
        """An agent that is named `help` gets whatever is written after its name."""
        found = _HELP.match(message)
        return found is not None and not (message[found.end() :] and "help" in self.agents)

    def listing(self) -> str:
        return "\n".join(line for name in self.routable for line in self._describe(name))

    def _describe(self, name: str) -> Iterator[str]:
        spec = self.agents[name]
        default = " (default)" if spec.routing.default else ""
        yield f"  @{name}{default}  {summary(spec)}".rstrip()
        if keywords := spec.routing.keywords:
            yield f"      keywords: {', '.join(keywords)}"

    def _by_mention(self, message: str) -> Route | None:
        """Only the start of a message can be a mention, so no e-mail address ever is one."""
        if not message.startswith("@") or _DECORATED.match(message):
            return None
        exact_first = sorted(self.agents, key=lambda n: (-len(n), not message.startswith(n, 1)))
        for name in exact_first:
            if found := re.match(f"@{re.escape(name)}{_END_OF_MENTION}", message, re.IGNORECASE):
                if not (rest := message[found.end() :]):
                    raise WowbitsError(f"Write your message after @{name}.", code="empty-message")
                return Route(name, rest)
        if found := _UNKNOWN_MENTION.match(message):
            near = did_you_mean(f"@{found[1]}", (f"@{name}" for name in (*self.routable, "help")))
            raise WowbitsError(
                f"There is no agent @{found[1]}.{near or ' @help lists them.'}",
                code="unknown-agent",
            )
        return None

    def _by_keywords(self, message: str) -> str | None:
        """The agent whose keywords cover the most words. In a tie, the earliest match wins."""
        said = words(message)
        ranked = []
        for name, spec in self.routable.items():
            covered = {
                position
                for phrase in map(words, spec.routing.keywords)
                for start in range(len(said))
                if said[start : start + len(phrase)] == phrase
                for position in range(start, start + len(phrase))
            }
            if covered:
                ranked.append((-len(covered), min(covered), name))
        return min(ranked)[2] if ranked else None


def summary(agent: Agent) -> str:
    """The first line of an agent's description."""
    return agent.description.strip().partition("\n")[0]
