"""Resources as the YAML that would define them."""

from collections.abc import Iterable
from typing import Any

import yaml

from reconciler.loading.yaml_values import reads_as_text
from reconciler.model.address import Address
from reconciler.model.data import Data, to_data
from reconciler.model.kinds import KINDS
from reconciler.model.kinds.spec import inner_groups

_SPELLED_OUT = ("type", "provider", "model")  # even where they are the default


def document(address: Address, data: Data) -> Data:
    """A resource's document, without the fields that are at their defaults."""
    spec_type = KINDS[address.kind]
    defaults = to_data(spec_type.from_fields(address.name, {}))
    fields = _without_defaults(data, defaults)
    for key, inner in inner_groups(spec_type).items():
        if inner and key in data:
            fields.pop(key, None)
            if given := _without_defaults(data[key], defaults.get(key, {})):
                fields[key] = given
    return {"kind": address.kind, "name": address.name} | fields


def _without_defaults(values: Data, defaults: Data) -> Data:
    keys = (key for key in defaults | values if key in values)
    return {k: values[k] for k in keys if k in _SPELLED_OUT or values[k] != defaults.get(k)}


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True

    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, False)

    def analyze_scalar(self, scalar: str) -> Any:
        analysis = super().analyze_scalar(scalar)
        # PyYAML shuns the block style for spaces at line ends and for tabs, though it keeps both.
        analysis.allow_block = _fits_a_block(scalar)
        return analysis


def _fits_a_block(text: str) -> bool:
    plain = all(c.isprintable() or c in "\n\t\xa0\u200d" for c in text)
    return plain and "\n" in text and not text.lstrip(" \n").startswith("\t") and bool(text.strip())


def _represent_text(dumper: _Dumper, text: str) -> yaml.ScalarNode:
    style = None
    if _fits_a_block(text):
        style = "|"
    elif not text.isprintable() or not reads_as_text(text):
        style = '"'
    return dumper.represent_scalar("tag:yaml.org,2002:str", text, style)


_Dumper.add_representer(str, _represent_text)


def to_yaml(documents: Iterable[dict[str, Any]]) -> str:
    return yaml.dump_all(
        documents, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=float("inf")
    )
