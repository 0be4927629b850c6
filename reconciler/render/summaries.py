"""A resource in one line, for listings."""

from textwrap import shorten

from reconciler.model.secrets import masked
from reconciler.model.specs import Spec, function_digest
from reconciler.render.lines import plural


def summary(kind: str, spec: Spec) -> str:
    match kind:
        case "function":
            return f"{plural(len(spec['files']), 'file')}, digest {function_digest(spec)[:12]}"
        case "mcp":
            return str(masked(kind, spec)["url"] or "stdio")
        case "connector":
            return f"{spec['provider']}, {spec['status']}"
        case "tool":
            facts = [spec["type"], spec["apm"] and "APM on"]
        case _:
            facts = [spec.get("status"), spec["config"]["exec_mode"], spec["config"]["model"]]
    about = shorten(spec["description"], 60, placeholder="...")
    return ", ".join(filter(None, facts)) + (f": {about}" if about else "")
