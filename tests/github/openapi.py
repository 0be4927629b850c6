"""GitHub's OpenAPI description, as a check on requests and a mould for replies."""

import json
import re
from typing import NamedTuple
from urllib.parse import unquote

from jsonschema import Draft4Validator, validators

_BLANKS = {"string": "", "integer": 0, "number": 0, "boolean": False, "array": []}


def _unless_null(keyword):
    """OpenAPI 3.0 adds `nullable` to JSON Schema."""

    def check(validator, value, instance, schema):
        if not (instance is None and schema.get("nullable")):
            yield from Draft4Validator.VALIDATORS[keyword](validator, value, instance, schema)

    return check


_NULLABLE = {keyword: _unless_null(keyword) for keyword in ("type", "oneOf", "allOf")}
_Validator = validators.extend(Draft4Validator, _NULLABLE)


class Operation(NamedTuple):
    id: str
    arguments: dict  # from the path
    spec: dict


class Description:
    def __init__(self, file):
        self._document = json.loads(file.read_bytes())
        self._validator = _Validator({"components": self._document["components"]})
        # Of two paths that both match, the one with fewer parameters is meant.
        paths = sorted(self._document["paths"], key=lambda path: path.count("{"))
        self._patterns = {
            path: re.compile(re.sub(r"\{(\w+)\}", r"(?P<\1>[^/]+)", path))
            for path in paths
            if path.startswith("/repos/") and "-" not in path
        }

    def check_request(self, method, path, query, body):
        """The operation that is asked for. Stricter than GitHub: nothing unknown may be sent."""
        operation = self._find(method.lower(), path)
        declared = {p["name"]: p["schema"] for p in map(self._real, operation.spec["parameters"])}
        for name, text in (operation.arguments | query).items():
            schema = self._real(declared[name])
            self._validate(int(text) if schema.get("type") == "integer" else text, schema)
        if request := operation.spec.get("requestBody"):
            schema = self._real(request["content"]["application/json"]["schema"])
            self._validate(body, schema)
            assert body.keys() <= schema["properties"].keys()
        else:
            assert body is None
        return operation

    def reply(self, operation, status, values):
        """The values, with a blank for each other field that GitHub always sends."""
        response = self._real(operation.spec["responses"][str(status)])
        schema = response["content"]["application/json"]["schema"]
        reply = self._completed(values, schema)
        self._validate(reply, schema)
        return reply

    def _find(self, method, path):
        for template, pattern in self._patterns.items():
            spec = self._document["paths"][template].get(method)
            if spec and (found := pattern.fullmatch(path)):
                arguments = {name: unquote(text) for name, text in found.groupdict().items()}
                return Operation(spec["operationId"], arguments, spec)
        raise AssertionError(f"GitHub has no {method} {path}")

    def _completed(self, value, schema):
        schema = self._real(schema)
        if "allOf" in schema:
            return self._completed(value, schema["allOf"][0])
        if isinstance(value, list):
            return [self._completed(item, schema["items"]) for item in value]
        if isinstance(value, dict):
            properties = schema.get("properties", {})
            given = {key: self._completed(item, properties[key]) for key, item in value.items()}
            missing = (key for key in schema.get("required", ()) if key not in given)
            return given | {key: self._blank(properties.get(key, {})) for key in missing}
        return value

    def _blank(self, schema):
        schema = self._real(schema)
        if "enum" in schema:
            return schema["enum"][0]
        if schema.get("nullable"):
            return None
        return self._completed(_BLANKS.get(schema.get("type"), {}), schema)

    def _real(self, node):
        if "$ref" not in node:
            return node
        _, _, section, name = node["$ref"].split("/")
        return self._document["components"][section][name]

    def _validate(self, value, schema):
        self._validator.evolve(schema=schema).validate(value)
