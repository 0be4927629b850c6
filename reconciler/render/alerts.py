"""The risks that concern whole resources, in words that the terminal and Markdown share."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from reconciler.model.address import Address
from reconciler.model.kinds import agents_first
from reconciler.model.plan import Gain
from reconciler.model.wording import plural
from reconciler.reporting.report import Item

_PATTERN = re.compile(r"\w*[*?[]\S*")  # of variables' names, such as AWS_*


class Alert(NamedTuple):
    words: str
    addresses: Sequence[Address]
    grave: bool = False


class SharedGain(NamedTuple):
    agents: Sequence[Address]
    resources: Sequence[Address]
    secrets: Sequence[str]
    patterns: Sequence[str]  # from a function's `env`, and one for each package that it imports

    def phrases(self, quoted: Callable[[str], str]) -> list[str]:
        """What is gained, with the secrets that are known by name first."""
        phrases = [f"the secret {quoted(name)}" for name in self.secrets]
        if self.patterns:
            *others, last = map(quoted, self.patterns)
            choice = f"{', '.join(others)} or {last}" if others else last
            phrases.append(f"any secret variable whose name matches {choice}")
        return phrases + [quoted(str(resource)) for resource in self.resources]


def rollback_alerts(items: Sequence[Item]) -> Iterator[Alert]:
    for number, addresses in _by_revision(items, lambda item: filter(None, [item.undoes_rollback])):
        words = f"Undoes the rollback in revision {number}, and brings back what it took out of"
        yield Alert(words, addresses, grave=True)


def alerts(items: Sequence[Item]) -> Iterator[Alert]:
    if blocked := [item.address for item in items if item.blocked]:
        yield Alert("Blocked, so nothing can be applied", blocked, grave=True)
    # Agents first: where the list is cut, they are the ones to have seen.
    if deleted := sorted((i.address for i in items if i.action == "delete"), key=agents_first):
        yield Alert(f"Deletes {plural(len(deleted), 'resource')}", deleted, grave=True)
    if drifted := [item.address for item in items if item.drifted]:
        yield Alert(f"Overwrites edits by hand in {plural(len(drifted), 'resource')}", drifted)
    for number, addresses in _by_revision(items, lambda item: item.overwrites_applies):
        words = f"Overwrites revision {number}, which was applied from outside the default branch"
        yield Alert(words, addresses)
    for number, addresses in _by_revision(items, lambda item: item.overwrites_rollbacks):
        yield Alert(f"Gives new values to what revision {number} rolled back", addresses)


def gains(found: Sequence[Gain]) -> list[SharedGain]:
    """Agents that gain the same are named together. Those that gain a named secret come first."""
    agents = defaultdict(list)
    for agent, resources, secrets in found:
        patterns = tuple(filter(_PATTERN.fullmatch, secrets))
        agents[resources, tuple(s for s in secrets if s not in patterns), patterns].append(agent)
    shared = (SharedGain(them, *news) for news, them in agents.items())
    return sorted(shared, key=lambda gain: (not gain.secrets, not gain.patterns))


def _by_revision(
    items: Sequence[Item], revisions: Callable[[Item], Iterable[int]]
) -> list[tuple[int, list[Address]]]:
    found = defaultdict(list)
    for item in items:
        for number in revisions(item):
            found[number].append(item.address)
    return sorted(found.items())
