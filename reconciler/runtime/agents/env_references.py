"""Resolving `${env:NAME}` in a resource's settings, and keeping the values out of messages."""

import os
import re
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from reconciler.model.address import Address
from reconciler.model.errors import WowbitsError
from reconciler.model.kinds import Spec
from reconciler.model.kinds.spec import FieldPath
from reconciler.model.secrets import ENV_REFERENCE, hide
from reconciler.runtime.environment import TOKEN_VARIABLE
from reconciler.runtime.functions.variables import worker_variables

_S = TypeVar("_S", bound=Spec)


@dataclass(frozen=True, repr=False)
class ResolvedSpec(Generic[_S]):
    spec: _S
    secrets: frozenset[str]

    def redact(self, text: str) -> str:
        """The text on one line, with this resource's secrets and the environment's masked."""
        return worker_variables(os.environ, {}, None, lambda _: None).explain(text, self.secrets)


def resolve(address: Address, spec: _S) -> ResolvedSpec[_S]:
    """Raises `WowbitsError`, naming the variable, if one is unset or empty."""
    secrets: set[str] = set()

    def look_up(reference: re.Match[str]) -> str:
        if reference[1] == TOKEN_VARIABLE:
            raise WowbitsError(
                f"{address} may not use {TOKEN_VARIABLE}, which opens the agents' API. "
                "Give it a secret of its own.",
                code="api-token-withheld",
            )
        if not (value := os.environ.get(reference[1])):
            raise WowbitsError(
                f"{address} needs the variable {reference[1]}, which is not set. "
                "Export it, or add it to the project's .env.",
                code="unset-variable",
            )
        secrets.add(value)
        return value

    def fill(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: fill(item) for key, item in value.items()}
        if isinstance(value, list):
            return [fill(item) for item in value]
        return ENV_REFERENCE.sub(look_up, value) if isinstance(value, str) else value

    def note_literal(value: Any, shown: str, _path: FieldPath) -> None:
        # A server may quote the token of `Bearer TOKEN`, or of a URL's query, on its own.
        secrets.update(part for part in re.split(r"[\s=&?@:]", str(value)) if part not in shown)

    hide(spec, note_literal)
    filled = spec
    for setting in spec.settings():
        filled = filled.with_value(setting.path, fill(setting.value))
    # A line break in a secret makes HTTP libraries quote it in escaped form.
    return ResolvedSpec(filled, frozenset(secrets | {secret.strip() for secret in secrets}))
