"""What every kind has in common.

A spec is the one form that YAML and database rows are both brought to before they are compared.
It is shaped like the YAML, with defaults filled in and unordered lists sorted. It holds no name,
id, time or position.
"""

from collections.abc import Collection, Iterable, Mapping
from functools import cache
from typing import Any, ClassVar, Literal, NamedTuple, Self

import msgspec

from reconciler.model.address import Address
from reconciler.model.digests import canonical

Fields = Mapping[str, Any]  # a resource's values by key, as a file or a row gives them
FieldPath = tuple[str, ...]
NewNames = Mapping[Address, str]

# The type of a field whose WowBits column can hold any JSON value, after an edit by hand.
Json = dict[str, Any] | list[Any] | str | int | float | bool


class Setting(NamedTuple):
    """A value in which users may write secrets, `${env:NAME}` and `${keep}`."""

    path: FieldPath
    value: Any
    name: str = ""  # the name that the user gave it, which may mark it as a secret


class Mistake(NamedTuple):
    """Why a resource cannot run, or why a part of it would do nothing."""

    code: str
    field: str
    message: str  # continues a sentence that begins with the resource's address
    severity: Literal["error", "warning"] = "warning"


class Group(msgspec.Struct, frozen=True, gc=False, forbid_unknown_fields=True):
    """Fields that have defaults: a whole spec, or a mapping in one, such as `config`."""

    def overlaid_with(self, fields: Fields) -> dict[str, Any]:
        """The given fields, and its own values for all the others, at any depth."""
        merged = msgspec.structs.asdict(self)
        for key, inner in inner_groups(type(self)).items():
            if inner:
                merged[key] = merged[key].overlaid_with(fields.get(key, {}))
            elif key in fields:
                merged[key] = fields[key]
        return merged


class Spec(Group, frozen=True, kw_only=True):
    kind: ClassVar[str]

    protect: bool = False

    @classmethod
    def from_fields(cls, name: str, fields: Fields) -> Self:
        """Absent, null and empty all mean the default. Keys that are not fields are ignored."""
        return msgspec.convert(_non_empty(cls, fields), cls, strict=False).normalised(name)

    @classmethod
    def from_file(cls, name: str, fields: Fields) -> Self:
        """As `from_fields`, with any defaults that hold for a file and not for a row."""
        return cls.from_fields(name, fields)

    def normalised(self, name: str) -> Self:
        """The same resource in the one spelling that is compared."""
        return self

    def references(self) -> Iterable[tuple[str, Address]]:
        """Each resource that this one uses, after the field that names it."""
        return ()

    def with_renamed(self, names: NewNames) -> Self:
        """The spec as it reads once the resources that it uses have taken their new names."""
        if names and any(target in names for _, target in self.references()):
            return self._renamed(names)
        return self

    def _renamed(self, names: NewNames) -> Self:
        raise NotImplementedError(f"{self.kind} has references, so it has to rename them")

    def settings(self) -> Iterable[Setting]:
        return ()

    def named_secrets(self, name: str) -> Iterable[str]:
        """The secrets that it gives access to apart from its settings, in words safe to show."""
        return ()

    def file_digests(self) -> Iterable[str]:
        """The digest of each file whose contents are stored with it."""
        return ()

    def withheld_files(self) -> Collection[str]:
        """The paths, under `files`, of those that must never be shown."""
        return ()

    def mistakes(self) -> Iterable[Mistake]:
        return ()

    def summary(self) -> str:
        """One line for a listing. The caller masks any secret in it."""
        return ""

    def with_value(self, path: FieldPath, value: Any) -> Self:
        changed: Self = with_value_at(self, path, value)
        return changed


_exact = msgspec.json.Encoder(order="deterministic").encode


def same(one: Spec, other: Spec) -> bool:
    """Equality that tells `true` from `1`, which Python's does not."""
    if one is other or one != other:
        return one is other
    try:
        return _exact(one) == _exact(other)
    except UnicodeEncodeError:  # an edit by hand can put half of a surrogate pair into JSON
        return canonical(msgspec.to_builtins(one)) == canonical(msgspec.to_builtins(other))


def new_name(names: NewNames, kind: str, name: str) -> str:
    return names.get(Address(kind, name), name)


def as_set(names: Iterable[str]) -> tuple[str, ...]:
    return tuple(sorted(set(names)))


def without_empty(settings: Json) -> Json:
    if not isinstance(settings, dict):
        return settings or {}
    return {key: value for key, value in settings.items() if value not in (None, [], {})}


@cache
def inner_groups(group: type[Group]) -> dict[str, type[Group] | None]:
    """Every field of a group, with the field's type if that is a group too."""
    return {
        field.name: field.type
        if isinstance(field.type, type) and issubclass(field.type, Group)
        else None
        for field in msgspec.structs.fields(group)
    }


def _non_empty(group: type[Group], fields: Fields) -> dict[str, Any]:
    known = inner_groups(group)
    return {
        key: _non_empty(inner, fields[key]) if (inner := known[key]) else value
        for key, value in fields.items()
        if key in known and (value or isinstance(value, int | float))
    }


def with_value_at(holder: Any, path: FieldPath, value: Any) -> Any:
    """A copy of a spec, or of its data, with another value at the path."""
    if not path:
        return value
    key, rest = path[0], path[1:]
    if isinstance(holder, dict):
        return holder | {key: with_value_at(holder.get(key), rest, value)}
    return msgspec.structs.replace(
        holder, **{key: with_value_at(getattr(holder, key), rest, value)}
    )
