"""The types, the schemas and the two validators agree."""

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st
from jsonschema import Draft202012Validator

from reconciler.loading.schema import schema, violations
from reconciler.model.kinds import KINDS, TYPES
from tests.support.documents import mcp
from tests.support.workspace import codes

# Keys that say where a resource comes from, or that are another spelling of a field.
NOT_FIELDS = {"kind", "name", "renamed_from", "source"}
NOT_FIELDS |= {"tool.url", "tool.env", "tool.mcp_config"}
NOT_FIELDS |= {f"{k}.config.default_model{s}" for k in ("skill", "agent") for s in ("", "_config")}
# Fields that come from the code or from a flag.
NOT_KEYS = {
    "function.entrypoint",
    "function.files",
    "function.private_files",
    "function.shared",
    "tool.apm",
}
SAMPLES = {"string": "text", "boolean": True, "integer": 1, "number": 0.5}


def typed_paths(info, path):
    match info:
        case msgspec.inspect.StructType():
            for field in info.fields:
                yield f"{path}.{field.name}"
                yield from typed_paths(field.type, f"{path}.{field.name}")
        case msgspec.inspect.UnionType():
            for member in info.types:
                yield from typed_paths(member, path)
        case msgspec.inspect.VarTupleType():
            yield from typed_paths(info.item_type, path)
        case msgspec.inspect.DictType():
            yield from typed_paths(info.value_type, path)


def schema_paths(node, path):
    for key, child in node.get("properties", {}).items():
        yield f"{path}.{key}"
        yield from schema_paths(child, f"{path}.{key}")
    for key in ("items", "additionalProperties"):
        if isinstance(node.get(key), dict):
            yield from schema_paths(node[key], path)


@pytest.mark.parametrize("kind", KINDS)
def test_a_schema_has_the_keys_that_its_type_has(kind):
    fields = set(typed_paths(msgspec.inspect.type_info(KINDS[kind]), kind))
    keys = set(schema_paths(schema(kind), kind))
    # Below a field that holds any JSON, the schema may say more than the type.
    typed = {kind} | {path.rpartition(".")[0] for path in fields}
    keys = {path for path in keys if path.rpartition(".")[0] in typed}
    assert fields - keys <= NOT_KEYS
    assert {
        path for path in keys - fields if path.partition(".")[2] not in NOT_FIELDS
    } <= NOT_FIELDS


def sample(node, choose):
    """A value that the schema allows, with every key set."""
    node = choose(node["anyOf"]) if "anyOf" in node else node
    types = node.get("enum") or node.get("type", "string")
    picked = types if isinstance(types, str) else choose(types)
    if "enum" in node:
        return picked
    if picked == "object":
        others = node.get("additionalProperties")
        named = node.get("properties", {}) | ({"any": others} if isinstance(others, dict) else {})
        return {key: sample(child, choose) for key, child in named.items()}
    return [sample(node.get("items", {}), choose)] if picked == "array" else SAMPLES.get(picked)


@given(st.sampled_from(TYPES), st.randoms(use_true_random=False))
def test_a_type_takes_every_value_that_its_schema_allows(spec_type, random):
    document = sample(schema(spec_type.kind), random.choice)
    document["instructions"] = "text"  # the loader has read the prompt files by now
    spec = spec_type.from_file("name", document)
    assert spec.protect == bool(document["protect"])


def test_a_kind_refers_only_to_itself_and_to_earlier_kinds():
    for position, spec_type in enumerate(TYPES):
        spec = spec_type.from_fields("name", sample(schema(spec_type.kind), lambda items: items[0]))
        targets = {target for _, target in spec.references()}
        assert {target.kind for target in targets} <= set(list(KINDS)[: position + 1])
        renamed = spec.with_renamed(dict.fromkeys(targets, "new"))
        assert {target.name for _, target in renamed.references()} <= {"new"}


ODD = st.sampled_from(
    [None, "", " ", "\xa0", "a\n", "\u2028", "\ufeff", "\x1c", "\x85", "é.é", 1.0, True, -1, 10**30]
)
VALUES = st.recursive(ODD, lambda inner: st.lists(inner, max_size=2), max_leaves=3)


@given(st.sampled_from([*KINDS, "project"]), st.data())
def test_the_quick_validator_passes_nothing_that_jsonschema_refuses(kind, data):
    document, node = {"kind": kind, "name": "n", "provider": "p"}, schema(kind)
    holder = document
    while True:
        key = data.draw(st.sampled_from(sorted(node["properties"])))
        if "properties" not in (node := node["properties"][key]):
            break
        holder = holder.setdefault(key, {})
    holder[key] = data.draw(VALUES)
    valid = Draft202012Validator(schema(kind)).is_valid(document)
    assert valid == (not list(violations(kind, document)))


def test_an_empty_command_beside_a_url_is_http(ws):
    ws.define(mcp("m", config={"command": ""}), mcp("n", url="", config={"command": ""}))
    printed = ws.ok("validate").err
    assert codes(printed) == ["unreachable-server"]
    assert "mcp.n cannot be reached without a `url`" in printed
