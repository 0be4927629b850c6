"""Keys that a schema does not name. WowBits and Weni ignore them, so real files have some.

One that looks like a typing mistake is an error, since the setting that was meant would be lost.
"""

from collections.abc import Iterator
from typing import Any

from reconciler.loading.schema import DataPath, Finding, spell


def unknown_keys(
    schema: dict[str, Any], value: Any, path: DataPath = (), above: frozenset[str] = frozenset()
) -> Iterator[Finding]:
    if isinstance(value, list) and "items" in schema:
        for index, item in enumerate(value):
            yield from unknown_keys(schema["items"], item, (*path, index), above)
    elif isinstance(value, dict):
        known = schema.get("properties", {})
        for key, item in value.items():
            if key in known:
                if isinstance(item, dict | list):
                    yield from unknown_keys(known[key], item, (*path, key), frozenset(known))
            elif "additionalProperties" in schema:
                yield from unknown_keys(schema["additionalProperties"], item, (*path, key), above)
            elif known and not key.startswith("x-"):
                yield _judge(key, (*path, key), known, above)


def _judge(key: str, path: DataPath, known: dict[str, Any], above: frozenset[str]) -> Finding:
    unknown = f"Unknown key {spell(path)}."
    for name, child in known.items():
        if name != "weni" and key in child.get("properties", ()):
            return Finding(
                "misplaced-key", path, f"{unknown} It belongs one level down, under `{name}`."
            )
    if key in above:
        return Finding("misplaced-key", path, f"{unknown} It belongs one level up.")
    edits, nearest = min((_edits(key.lower(), name), name) for name in known)
    if edits <= 2:
        return Finding("misspelled-key", path, f'{unknown} Did you mean "{nearest}"?')
    message = f"{unknown} It has no effect. Start it with x- to keep it."
    return Finding("unknown-key", path, message, is_error=False)


def _edits(one: str, other: str) -> int:
    """Levenshtein's distance, or just a number over two where the lengths show that."""
    if abs(len(one) - len(other)) > 2:
        return 3
    costs = list(range(len(other) + 1))
    for row, letter in enumerate(one, 1):
        previous, costs = costs, [row]
        for column, wanted in enumerate(other):
            swap = previous[column] + (letter != wanted)
            costs.append(min(swap, previous[column + 1] + 1, costs[-1] + 1))
    return costs[-1]
