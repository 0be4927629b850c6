"""A node's model settings as LiteLLM arguments. Each is passed on, or a note says why not."""

from dataclasses import dataclass
from typing import Any

import litellm
from litellm.constants import DEFAULT_CHAT_COMPLETION_PARAM_VALUES
from litellm.exceptions import BadRequestError
from litellm.types.llms.vertex_ai import GenerationConfig
from litellm.types.utils import all_litellm_params
from litellm.utils import get_optional_params

from reconciler.model.address import Address
from reconciler.model.errors import WowbitsError
from reconciler.model.kinds import Node
from reconciler.model.kinds.skill import Config
from reconciler.runtime.agents.env_references import ResolvedSpec, resolve

litellm.suppress_debug_info = True  # it prints to standard output
litellm.disable_hf_tokenizer_download = True

_SPELLINGS = {
    "max_output_tokens": "max_completion_tokens",
    "max_tokens": "max_completion_tokens",
    "stop_sequences": "stop",
}
_SHOWN = {"max_completion_tokens": "max_output_tokens"}
# The conversation supplies these. `drop_params` would drop settings with no warning.
_RESERVED = {"model", "messages", "tools", "functions", "stream", "stream_options", "drop_params"}
# LiteLLM's own settings that decide how a request is made. It has many more, for its proxy, router
# and loggers, which it would accept and ignore.
_TRANSPORT = {
    *("api_key", "api_base", "base_url", "custom_llm_provider", "base_model", "ssl_verify"),
    *("headers", "extra_headers", "extra_body", "allowed_openai_params"),
    *("timeout", "max_retries", "num_retries", "fallbacks", "context_window_fallback_dict"),
    *("supports_system_message", "ensure_alternating_roles"),
}
# Settings that only some providers read: prefixes of the settings, to prefixes of the providers.
_ACCESS = {
    ("vertex_",): ("vertex_ai",),
    ("aws_",): ("bedrock", "sagemaker"),
    ("azure_", "tenant_id", "client_id", "client_secret"): ("azure",),
    ("api_version",): ("azure", "watsonx"),
}


@dataclass(frozen=True, repr=False)
class ModelSettings:
    node: Address
    model: str
    arguments: dict[str, Any]
    notes: tuple[str, ...]  # one for each setting that the provider does not get as written
    resolved: ResolvedSpec[Node]


def model_settings(node: Address, spec: Node) -> ModelSettings:
    """Raises `WowbitsError` if no provider is known for the model, or a variable is unset."""
    resolved = resolve(node, spec)
    config = resolved.spec.config
    if not isinstance(config.model_config, dict):
        raise WowbitsError(
            f"{node} has a model_config that is not a mapping. Apply it again.",
            code="bad-model-config",
        )
    wanted, notes = _wanted(config, config.model_config)
    provider = _Provider(node, config.model, wanted.get("custom_llm_provider"))
    arguments: dict[str, Any] = {}
    for key, value in wanted.items():
        if provider.takes(key, value, arguments):
            arguments[key] = value
        else:
            notes.append(unsupported(config.model, key))
    if provider.stores_metadata and "metadata" in arguments:  # LiteLLM would keep it for its logs
        body = arguments.get("extra_body", {})
        if not isinstance(body, dict):
            raise WowbitsError(
                f"{node} has a model_config.extra_body that is not a mapping.",
                code="bad-model-config",
            )
        arguments["extra_body"] = {"metadata": arguments.pop("metadata"), **body}
    asked = arguments.get("max_completion_tokens")
    if isinstance(asked, int) and provider.longest_reply and asked > provider.longest_reply:
        arguments["max_completion_tokens"] = provider.longest_reply
        notes.append(
            f"{config.model} writes at most {provider.longest_reply} tokens, "
            f"so that is sent in place of max_output_tokens {asked}."
        )
    said = tuple(f"{node}: {note}" for note in notes)
    return ModelSettings(node, config.model, arguments, said, resolved)


def unsupported(model: str, key: str) -> str:
    return f"{_SHOWN.get(key, key)} is not supported by {model} as set, so it is left out."


def _wanted(config: Config, model_config: dict[str, Any]) -> tuple[dict[str, Any], list[str]]:
    """`model_config`, then the settings that have keys of their own, which win as in WowBits."""
    own = {
        "safety_settings": config.safety_settings,
        "max_completion_tokens": config.max_output_tokens,
        "temperature": config.temperature,
    }
    own = {key: value for key, value in own.items() if value != []}
    wanted, notes = {}, []
    # Of two settings that conflict the first is kept, so every release must give one order.
    for written, value in sorted(model_config.items()):
        key = _SPELLINGS.get(written, written)
        if key in _RESERVED:
            notes.append(f"model_config.{written} is not supported, so it is left out.")
        elif key not in own and value is not None:
            wanted[key] = value
        elif value is not None and value != own[key]:
            winner = _SHOWN.get(key, key)
            notes.append(f"model_config.{written} is overridden by config.{winner}. Set that.")
    return wanted | own, notes


class _Provider:
    """What LiteLLM knows of a model, asked without a request."""

    def __init__(self, node: Address, model: str, named: str | None) -> None:
        try:
            self._model, self._name, *_ = litellm.get_llm_provider(model, named)
        except BadRequestError:
            raise WowbitsError(
                f'{node} has the model "{model}", whose provider is not known. '
                f"Write PROVIDER/MODEL, such as openai/{model.rpartition('/')[2]}.",
                code="unknown-provider",
            ) from None
        facts = litellm.model_cost.get(model) or litellm.model_cost.get(self._model) or {}
        # A model that the user hosts has the limits that the user gave it.
        hosted = self._name in ("ollama", "ollama_chat", "hosted_vllm", "lm_studio")
        self.longest_reply: int | None = None if hosted else facts.get("max_output_tokens")
        self._is_gemini = self._name in ("gemini", "vertex_ai") and "gemini" in self._model
        self.stores_metadata = self._name in ("openai", "azure", "litellm_proxy")

    def takes(self, key: str, value: Any, beside: dict[str, Any]) -> bool:
        if key == "safety_settings":
            return self._is_gemini or (self._name == "litellm_proxy" and "gemini" in self._model)
        if key == "metadata":
            names_user = isinstance(value, dict) and value.keys() == {"user_id"}
            return self.stores_metadata or (self._name == "anthropic" and names_user)
        for keys, providers in _ACCESS.items():
            if key.startswith(keys):
                return bool(self._name.startswith(providers))
        if key in _TRANSPORT or key in all_litellm_params:
            return key in _TRANSPORT
        if key not in DEFAULT_CHAT_COMPLETION_PARAM_VALUES:
            # LiteLLM hands a provider's own settings over as they are, but filters Gemini's.
            return not self._is_gemini or key in GenerationConfig.__annotations__
        try:
            return bool(self._translated(beside | {key: value}) != self._translated(beside))
        except BadRequestError:
            return False

    def _translated(self, arguments: dict[str, Any]) -> Any:
        standard = DEFAULT_CHAT_COMPLETION_PARAM_VALUES.keys() - {*_TRANSPORT, *all_litellm_params}
        return get_optional_params(
            self._model,
            custom_llm_provider=self._name,
            allowed_openai_params=arguments.get("allowed_openai_params"),
            **{key: value for key, value in arguments.items() if key in standard},
        )
