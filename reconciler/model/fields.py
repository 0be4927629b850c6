"""Which fields of two specs differ. Nothing here knows a field by name, so none can be missed."""

from collections.abc import Iterator
from typing import Any

from reconciler.model.specs import FieldPath, Spec, canonical


def differing(before: Spec, after: Spec) -> list[FieldPath]:
    """The paths at which the specs differ. Mappings are looked into; a list is one value."""
    paths: list[FieldPath] = []
    for key in after | before:
        old, new = before.get(key), after.get(key)
        if old == new and canonical(old) == canonical(new):
            continue
        if isinstance(old, dict) and isinstance(new, dict):
            paths += [(key, *path) for path in _inside(old, new)]
        else:
            paths.append((key,))
    return paths


def _inside(before: Spec, after: Spec) -> list[FieldPath]:
    # Imported here: DeepDiff is slow to load, and only a changed mapping needs it.
    from deepdiff import DeepDiff

    found = DeepDiff(
        _sealed(before),
        _sealed(after),
        view="tree",
        threshold_to_diff_deeper=0,
        ignore_private_variables=False,  # or it would pass over __init__.py
    )
    return sorted(tuple(hit.path(output_format="list")) for hits in found.values() for hit in hits)


def _sealed(value: Any) -> Any:
    """Nested mappings whose other values are single-line text, and so compare whole."""
    if isinstance(value, dict):
        return {key: _sealed(item) for key, item in value.items()}
    return canonical(value)


def leaves(value: Spec, path: FieldPath = ()) -> Iterator[tuple[FieldPath, Any]]:
    """Every value that is not a mapping with something in it, with its path."""
    for key, item in value.items():
        if isinstance(item, dict) and item:
            yield from leaves(item, (*path, key))
        else:
            yield (*path, key), item


def value_at(spec: Spec | None, path: FieldPath) -> Any:
    value: Any = spec
    for key in path:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def differs_at(one: Spec | None, other: Spec | None, path: FieldPath) -> bool:
    return canonical(value_at(one, path)) != canonical(value_at(other, path))
