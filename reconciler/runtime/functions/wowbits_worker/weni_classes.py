"""Running Weni's tools, preprocessors and rules, on whichever toolkit version is installed."""

import base64
import copyreg
import inspect
import os
import pickle
import re
from collections.abc import Iterator, Mapping
from importlib import import_module
from types import MappingProxyType
from typing import Any

from . import WorkerError


def _as_dict(proxy: Mapping[Any, Any]) -> Any:
    return dict, (dict(proxy),)


copyreg.pickle(MappingProxyType, _as_dict)  # preprocessors pass the read-only payload on as it is


class Credentials(Mapping[str, Any]):
    """An agent's tools share its credentials, so an unset one stops only the tool that reads it."""

    def __init__(self, context: dict[str, Any]) -> None:
        self._agent: str = context["agent"]
        self._values: dict[str, Any] = context["credentials"]
        self._unset: dict[str, str] = context["unset_credentials"]

    def __getitem__(self, key: str) -> Any:
        if key in self._values:
            return self._values[key]
        if key in self._unset:
            message = f'needs the credential "{key}". Set {self._unset[key]}.'
            raise WorkerError(message, "MissingCredential")
        # Some tools read a credential that their agent does not declare.
        variable = re.sub(r"\W", "_", f"{self._agent}_{key}").upper()
        if self._agent and os.environ.get(variable):
            return os.environ[variable]
        raise KeyError(key)

    def __iter__(self) -> Iterator[str]:
        return iter((*self._values, *self._unset))

    def __len__(self) -> int:
        return len(self._values) + len(self._unset)

    def copy(self) -> dict[str, Any]:
        return dict(self)


def perform(cls: type[Any], request: dict[str, Any]) -> Any:
    match request["do"]:
        case "describe":  # outside a Weni definition, nothing says what a class takes
            schema = {"type": "object", "properties": {}, "required": []}
            docstring = inspect.cleandoc(cls.__doc__ or "")
            return {"schema": schema, "docstring": docstring, "takes_context": False}
        case "call":
            value = _run_tool(cls, request["arguments"], request["context"])
            return {"value": value, "state_changes": {}}
        case "preprocess":
            return _preprocess(cls, request["payload"], request["params"], request["context"])
        case "global_rule":
            return bool(_global_rule_in(request["source"])(_processed(request)))
        case _:
            rule = cls() if request["source"] is None else _rule_in(request["source"])()
            data = _processed(request)
            return {"variables": rule.get_template_variables(data)} if rule.execute(data) else None


def _context(name: str, context: dict[str, Any], **namespaces: Any) -> Any:
    """Older toolkits know fewer namespaces."""
    cls = getattr(import_module("weni.context"), name)
    offered = context | namespaces | {"credentials": Credentials(context)}
    return cls(**{key: offered.get(key, {}) for key in inspect.signature(cls).parameters})


def _run_tool(cls: type[Any], parameters: dict[str, Any], context: dict[str, Any]) -> Any:
    _require_response(cls)
    result, _layout, *rest = cls(_context("Context", context, parameters=parameters))
    # The toolkits that return events and traces also wrap the data.
    return result["result"] if len(rest) == 2 else result


def _require_response(cls: type[Any]) -> None:
    """Raise a clear error if `execute` is missing or returns something other than a response.

    Without this, a dict of two items is taken for a response, and no `execute` for an empty one.
    """
    execute: Any = getattr(cls, "execute", None)
    if execute is None or execute.__module__.startswith("weni."):
        raise WorkerError(f"has a class {cls.__name__} with no execute method.", "Setup", "not_run")
    if execute.__module__ == __name__:
        return

    def checked(self: Any, context: Any) -> Any:
        match response := execute(self, context):
            case (_, dict()):
                return response
        raise WorkerError(
            f"returned a {type(response).__name__} from execute. "
            "Return a response, such as TextResponse(data=...).",
            "InvalidResult",
        )

    cls.execute = checked


def _preprocess(cls: type[Any], payload: Any, params: Any, context: dict[str, Any]) -> Any:
    result = cls(_context("PreProcessorContext", context, payload=payload, params=params))
    processed = result[0] if isinstance(result, tuple) else result
    if not (hasattr(processed, "urn") and hasattr(processed, "data")):
        message = f"returned a {type(processed).__name__}. Return ProcessedData(urn, data)."
        raise WorkerError(message, "InvalidResult")
    # Pickled, so that the rules get dates and sets as they were. Only workers ever unpickle it.
    return {"urn": processed.urn, "data": base64.b64encode(pickle.dumps(processed.data)).decode()}


def _processed(request: dict[str, Any]) -> Any:
    data = pickle.loads(base64.b64decode(request["data"]))
    return import_module("weni.preprocessor").ProcessedData(request["urn"], data)


def _defined_by(source: str) -> dict[str, Any]:
    """Run a rule that a test case gives as text. Like Weni's, it need not import these two."""
    scope = {
        "__name__": "rule",
        "Rule": import_module("weni.rules").Rule,
        "ProcessedData": import_module("weni.preprocessor").ProcessedData,
    }
    exec(compile(source, "<rule>", "exec"), scope)
    return scope


def _global_rule_in(source: str) -> Any:
    if function := _defined_by(source).get("global_rule"):
        return function
    raise WorkerError("was given a global rule that defines no function global_rule.", "Setup")


def _rule_in(source: str) -> type[Any]:
    scope = _defined_by(source)
    for value in reversed(scope.values()):
        if isinstance(value, type) and scope["Rule"] in value.__mro__[1:]:
            return value
    raise WorkerError("was given a project rule that defines no subclass of Rule.", "Setup")
