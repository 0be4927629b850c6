"""ADK's `tool_context`, as far as a worker can have it: who is calling, and the state."""

import json
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec
from types import ModuleType, SimpleNamespace
from typing import Any

from . import WorkerError
from .replies import plain

# From where functions import `ToolContext`, and the packages above those.
_ADK_MODULES = ("google", "google.adk", "google.adk.tools", "google.adk.tools.tool_context")


class State(dict[str, Any]):
    def to_dict(self) -> dict[str, Any]:
        return dict(self)


class ToolContext:
    def __init__(self, caller: dict[str, Any]) -> None:
        self.user_id: str = caller["user_id"]
        self.state = State(caller["state"])
        self.session = SimpleNamespace(
            id=caller["session_id"], user_id=self.user_id, state=self.state
        )
        self._before = {key: json.dumps(value) for key, value in self.state.items()}

    def __getattr__(self, name: str) -> Any:
        raise AttributeError(f"tool_context has user_id, session.id and state, but no {name}")

    def state_changes(self) -> dict[str, Any]:
        """What differs from the start, also inside a list or a dict. A removed key is None."""
        changes = dict.fromkeys(self._before.keys() - self.state.keys())
        for key, value in self.state.items():
            try:
                if json.dumps(data := plain(value)) != self._before.get(key):
                    changes[key] = data
            except (WorkerError, TypeError, ValueError, RecursionError):
                message = f"ran, but left what is not JSON data in tool_context.state[{key!r}]."
                raise WorkerError(message, "InvalidResult") from None
        return changes


def is_context(hint: Any) -> bool:
    """ADK also gives its context to a parameter of another name that has this type."""
    from_adk = getattr(hint, "__module__", "").startswith("google.adk.")
    return hint is ToolContext or (from_adk and hint.__name__ in ("ToolContext", "Context"))


class AdkStandIn:
    """Lets `ToolContext` be imported where ADK is not installed, since only a hint needs it.

    Python asks it last, so an installed `google` or `google.adk` always wins.
    """

    def find_spec(self, name: str, path: Sequence[str] | None, *_: object) -> ModuleSpec | None:
        if name not in _ADK_MODULES:
            return None
        return ModuleSpec(name, self, is_package=True)  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        def missing(name: str) -> Any:
            if name.startswith("__") or f"{module.__name__}.{name}" in _ADK_MODULES:
                raise AttributeError(name)
            raise ModuleNotFoundError(f"{module.__name__}.{name} needs the package google-adk")

        if module.__name__ != "google":
            vars(module)["__getattr__"] = missing
        if module.__name__.startswith("google.adk.tools"):
            vars(module)["ToolContext"] = ToolContext

    def install(self) -> None:
        sys.meta_path.append(self)
