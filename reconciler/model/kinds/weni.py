"""What only an agent or a tool from a Weni definition has. Absent keys are not stored."""

from typing import Any

from msgspec import Struct, field

from reconciler.model.kinds.spec import Group


class _OmitsDefaults(Struct, frozen=True, gc=False, omit_defaults=True):
    pass


class Parameter(_OmitsDefaults, frozen=True):
    description: str
    type: str
    default: Any = None
    required: bool | None = None
    contact_field: bool | None = None


class WeniTool(_OmitsDefaults, frozen=True):
    name: str | None = None
    key: str | None = None  # None for a tool that does not come from Weni
    parameters: dict[str, Parameter] | None = None


class Credential(_OmitsDefaults, frozen=True):
    label: str
    placeholder: str
    is_confidential: bool | None = None


class Constant(_OmitsDefaults, frozen=True, kw_only=True):
    label: str
    type: str
    required: bool
    max_length: int | float | None = None
    options: list[dict[str, Any]] | None = None
    default: Any


class Component(_OmitsDefaults, frozen=True):
    type: str
    instructions: str | None = None


class Rule(_OmitsDefaults, frozen=True):
    key: str
    function: str
    display_name: str | None = None
    template: str | None = None
    start_condition: str | None = None
    example: Any = None


class Preprocessor(_OmitsDefaults, frozen=True):
    function: str
    result_examples_file: str | None = None


class WeniAgent(Group, frozen=True, omit_defaults=True, forbid_unknown_fields=False):
    name: str | None = None
    language: str | None = None
    credentials: dict[str, Credential] = field(default_factory=dict)
    constants: dict[str, Constant] = field(default_factory=dict)
    components: tuple[Component, ...] = ()
    rules: tuple[Rule, ...] = ()  # in the order in which they are tried
    pre_processing: Preprocessor | None = None
