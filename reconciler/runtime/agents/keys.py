"""Telling, without a request, that a provider would refuse every message for want of a key."""

import os

from reconciler.model.errors import WowbitsError
from reconciler.runtime.agents.settings import ModelSettings

# Other providers may need no key, or find an identity in ways that only a request would show.
_VARIABLES = {
    "openai": ("OPENAI_API_KEY",),
    "anthropic": ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"),
    "gemini": ("GEMINI_API_KEY", "GOOGLE_API_KEY"),
}
_OWN_ACCESS = {"api_key", "api_base", "base_url", "headers", "extra_headers", "fallbacks"}


def check_key(settings: ModelSettings) -> None:
    names = _VARIABLES.get(settings.provider)
    if (
        names
        and not any(map(os.environ.get, names))
        and not _OWN_ACCESS & settings.arguments.keys()
    ):
        raise WowbitsError(
            f"{settings.node} has no key for {settings.model}. Set {names[0]}, and start again.",
            code="no-provider-key",
        )
