"""A node's model settings as LiteLLM arguments. Each is passed on, or a note says why not."""

from dataclasses import dataclass
from typing import Any, Literal

import litellm
from litellm.constants import DEFAULT_CHAT_COMPLETION_PARAM_VALUES
from litellm.exceptions import BadRequestError
from litellm.llms.vertex_ai.gemini.vertex_and_google_ai_studio_gemini import VertexGeminiConfig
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

Dialect = Literal["openai", "anthropic", "gemini", "bedrock", "ollama"]  # the protocol on the wire

_RETRIES = 2
_MOST_OPENAI_TOOLS = 128
# WowBits' columns hold these when nothing was written, so a row cannot say whether someone wrote
# one. Each gives way to `model_config` and is withheld where it does harm, always with a note.
_DEFAULTS: dict[str, Any] = {
    "temperature": Config().temperature,
    "max_completion_tokens": Config().max_output_tokens,
}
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
    *("timeout", "fallbacks", "context_window_fallback_dict"),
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
    dialect: Dialect
    retries: int  # after a failure that may pass
    most_tools: int | None
    provider: str  # as LiteLLM names it

    def check_tool_count(self, count: int) -> None:
        """Raises `WowbitsError` if the provider would refuse every request with so many tools."""
        if self.most_tools and count > self.most_tools:
            raise WowbitsError(
                f"{self.node} has {count} tools and skills, but {self.model} takes at most "
                f"{self.most_tools}. Give its MCP tools a tool_filter, or move tools into skills.",
                code="too-many-tools",
            )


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
    retries = _retries(node, wanted)
    in_model_config = {
        _SPELLINGS.get(k, k) for k, v in config.model_config.items() if v is not None
    }
    for key, value in wanted.items():
        is_default = key in _DEFAULTS and value == _DEFAULTS[key] and key not in in_model_config
        if is_default and (harm := provider.harm_of_default(key, wanted)):
            name = _SHOWN.get(key, key)
            notes.append(
                f"{name} {value}, the default, is not sent to {config.model}, as {harm}. "
                f"Any other value is sent, and so is model_config.{name}."
            )
        elif provider.takes(key, value, arguments):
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
    most_tools = provider.most_tools(arguments)
    return ModelSettings(
        node,
        config.model,
        arguments,
        said,
        resolved,
        provider.dialect,
        retries,
        most_tools,
        provider.name,
    )


def _retries(node: Address, wanted: dict[str, Any]) -> int:
    """Takes both of LiteLLM's names for it out of the settings, as we do the retrying."""
    retries = wanted.pop("num_retries", wanted.pop("max_retries", _RETRIES))
    if not str(retries).isdecimal():
        raise WowbitsError(
            f"{node} has a number of retries in its model_config that is not a whole number.",
            code="bad-model-config",
        )
    return int(retries)


def unsupported(model: str, key: str) -> str:
    return f"{_SHOWN.get(key, key)} is not supported by {model} as set, so it is left out."


def _wanted(config: Config, model_config: dict[str, Any]) -> tuple[dict[str, Any], list[str]]:
    """`model_config`, then the settings with keys of their own, which win unless at defaults."""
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
            name = _SHOWN.get(key, key)
            if own[key] == _DEFAULTS.get(key):
                notes.append(f"model_config.{written} is sent, not the default {name} {own[key]}.")
                own[key] = value
            else:
                notes.append(f"model_config.{written} is overridden by config.{name}. Set that.")
    return wanted | own, notes


class _Provider:
    """What LiteLLM knows of a model, asked without a request."""

    def __init__(self, node: Address, model: str, named: str | None) -> None:
        try:
            self._model, self.name, *_ = litellm.get_llm_provider(model, named)
        except BadRequestError:
            raise WowbitsError(
                f'{node} has the model "{model}", whose provider is not known. '
                f"Write PROVIDER/MODEL, such as openai/{model.rpartition('/')[2]}.",
                code="unknown-provider",
            ) from None
        facts = litellm.model_cost.get(model) or litellm.model_cost.get(self._model) or {}
        # A model that the user hosts has the limits that the user gave it.
        hosted = self.name in ("ollama", "ollama_chat", "hosted_vllm", "lm_studio")
        self.longest_reply: int | None = None if hosted else facts.get("max_output_tokens")
        self._is_gemini = self.name in ("gemini", "vertex_ai") and "gemini" in self._model
        self._is_claude = "claude" in self._model or self.name == "anthropic"
        self._window: int | None = facts.get("max_input_tokens")
        self.stores_metadata = self.name in ("openai", "azure", "litellm_proxy")

    @property
    def dialect(self) -> Dialect:
        if self.name == "bedrock":
            return "bedrock"
        if self.name.startswith("ollama"):
            return "ollama"
        if self._is_claude and self.name in ("anthropic", "vertex_ai", "azure_ai"):
            return "anthropic"
        return "gemini" if self._is_gemini or self.name == "gemini" else "openai"

    def most_tools(self, arguments: dict[str, Any]) -> int | None:
        """Another server that speaks OpenAI's protocol has its own limit, if any."""
        is_elsewhere = not self.longest_reply and arguments.keys() & {"api_base", "base_url"}
        is_openai = self.name == "azure" or (self.name == "openai" and not is_elsewhere)
        return _MOST_OPENAI_TOOLS if is_openai else None

    def harm_of_default(self, key: str, beside: dict[str, Any]) -> str | None:
        if key == "temperature":
            name = self._model.rpartition("/")[2]
            if name.startswith("gemini-") and VertexGeminiConfig.is_gemini_3_or_newer(name):
                return "that model may loop at a temperature below 1"
            if self._is_claude and "top_p" in beside:
                return "Claude does not take it beside top_p"
            return None
        # Every Claude and Gemini has room for it, and for Claude LiteLLM would send a low one.
        if self._is_claude or self._is_gemini:
            return None
        longest = min(self.longest_reply or 0, _DEFAULTS[key])
        if not longest or (self._window and 2 * longest > self._window):
            return "it may leave no room for the prompt in that model's context window"
        return None

    def takes(self, key: str, value: Any, beside: dict[str, Any]) -> bool:
        if key == "safety_settings":
            return self._is_gemini or (self.name == "litellm_proxy" and "gemini" in self._model)
        if key == "metadata":
            names_user = isinstance(value, dict) and value.keys() == {"user_id"}
            return self.stores_metadata or (self.name == "anthropic" and names_user)
        for keys, providers in _ACCESS.items():
            if key.startswith(keys):
                return bool(self.name.startswith(providers))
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
            custom_llm_provider=self.name,
            allowed_openai_params=arguments.get("allowed_openai_params"),
            **{key: value for key, value in arguments.items() if key in standard},
        )
