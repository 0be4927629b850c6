"""The variables that only the runtime can name: models' keys, and Weni's credentials."""

import os
from collections.abc import Iterator
from functools import cache
from unittest.mock import patch

import reconciler.runtime.agents  # noqa: F401  (keeps LiteLLM from contacting any host as it loads)

# isort: split
import litellm

from reconciler.doctor.variables import Need, supplied_by_connectors
from reconciler.model.desired import Desired
from reconciler.model.kinds import Agent, Node, of_type
from reconciler.model.release import Release
from reconciler.runtime.functions.weni import settings_for_agent

litellm.suppress_debug_info = True  # it prints to standard output


def needs_of_models(desired: Desired) -> Iterator[Need]:
    @cache
    def keys(model: str, given: frozenset[str]) -> dict[str, bool]:
        """Each variable that LiteLLM asks for, and whether LiteLLM has a value for it."""
        arguments = dict.fromkeys(given & {"api_key", "api_base", "api_version"}, "given")
        missing = litellm.validate_environment(model, **arguments)["missing_keys"]
        with patch.dict(os.environ, clear=True):  # it names only what is missing
            wanted = litellm.validate_environment(model, **arguments)["missing_keys"]
        return {name: name not in missing and os.environ.get(name) != "" for name in wanted}

    for address, node in of_type(Node, desired.resources):
        if node.calls_a_model and not (isinstance(node, Agent) and node.has_rules):
            settings = node.config.model_config
            given = frozenset(settings if isinstance(settings, dict) else ())
            for name, is_met in keys(node.config.model, given).items():
                yield Need(address, (name,), name.endswith(("KEY", "TOKEN")), is_met)


def needs_of_credentials(desired: Desired) -> Iterator[Need]:
    release, supplied = Release.from_files(desired), supplied_by_connectors(desired)
    for address, agent in of_type(Agent, desired.resources):
        if agent.weni.credentials:
            for names in settings_for_agent(release, address.name).credentials.values():
                if supplied.isdisjoint(names):
                    yield Need(address, names)
