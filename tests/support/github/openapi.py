"""GitHub's published descriptions of its REST API and webhooks: what is valid, and the fields that must be there."""

import json
import re
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from urllib.parse import unquote

from jsonschema import Draft202012Validator
from jsonschema.exceptions import best_match
from openapi_schema_validator import OAS30Validator

from tests.support.projects import ROOT

SAMPLES = {
    "uri": "https://example.invalid/",
    "uri-template": "https://example.invalid/",
    "date-time": "2027-01-01T00:00:00Z",
    "email": "someone@example.invalid",
}


def _add_null_to_enum(node):
    """GitHub marks an enum as nullable without listing null, which the validator takes literally."""
    if node.get("nullable") is True and "enum" in node:
        node["enum"].append(None)
    return node


class OpenApiDescription:
    def __init__(self, package, validator):
        self.package, self.validator = package, validator

    @cached_property
    def document(self):
        path = ROOT / "node_modules/@octokit" / self.package / "generated/api.github.com.json"
        return json.loads(path.read_bytes(), object_hook=_add_null_to_enum)

    def resolve(self, node):
        while "$ref" in node:
            _, _, kind, name = node["$ref"].split("/")
            node = self.document["components"][kind][name]
        return node

    def find_schema_error(self, schema, value):
        validator = self.validator({**schema, "components": self.document["components"]})
        error = best_match(validator.iter_errors(value))
        return error and f"{error.json_path}: {error.message[:300]}"

    def fill_required_fields(self, schema, value_or_missing=...):
        """`given`, with a value of the right type in each required field that it lacks."""
        schema = self.resolve(schema)
        if value_or_missing is None:
            return None
        for part in schema.get("allOf", ()):
            value_or_missing = self.fill_required_fields(part, value_or_missing)
        if choices := schema.get("anyOf") or schema.get("oneOf"):
            completed = (self.fill_required_fields(choice, value_or_missing) for choice in choices)
            return next((value for value in completed if not self.find_schema_error(schema, value)), value_or_missing)
        kinds = schema.get("type", "object" if "properties" in schema else None)
        kinds = kinds if isinstance(kinds, list) else [kinds]
        if value_or_missing is ...:
            if (schema.get("nullable") or "null" in kinds) and None in schema.get("enum", [None]):
                return None
            if "enum" in schema:
                return schema["enum"][0]
            text = SAMPLES.get(schema.get("format"), "x" * schema.get("minLength", 1))
            value_or_missing = {"string": text, "integer": 1, "number": 1, "boolean": False, "array": []}.get(
                kinds[0], {}
            )
        if isinstance(value_or_missing, list):
            return [self.fill_required_fields(schema.get("items", {}), item) for item in value_or_missing]
        if isinstance(value_or_missing, dict):
            fields = schema.get("properties", {})
            names = {*value_or_missing, *schema.get("required", ())}
            return {
                name: self.fill_required_fields(fields.get(name, {}), value_or_missing.get(name, ...))
                for name in sorted(names)
            }
        return value_or_missing


REST = OpenApiDescription("openapi", OAS30Validator)
WEBHOOKS = OpenApiDescription("openapi-webhooks", Draft202012Validator)


@dataclass(frozen=True, eq=False)
class ApiOperation:
    id: str
    method: str
    path: str
    spec: dict

    @cached_property
    def parameters(self):
        return {item["name"]: item for item in map(REST.resolve, self.spec.get("parameters", ()))}

    @cached_property
    def pattern(self):
        def build_group(match):
            return f"(?P<{match[1]}>{'.+' if self.parameters[match[1]].get('x-multi-segment') else '[^/]+'})"

        return re.compile(re.sub(r"\{(\w+)\}", build_group, self.path))

    def match(self, method, path):
        match = method == self.method and self.pattern.fullmatch(path)
        return {name: unquote(value) for name, value in match.groupdict().items()} if match else None

    def find_request_error(self, query, body):
        for name, text in query.items():
            if self.parameters.get(name, {}).get("in") != "query":
                return f"unknown parameter {name}"
            schema = REST.resolve(self.parameters[name]["schema"])
            value = json.loads(text) if schema.get("type") in ("integer", "boolean") else text
            if problem := REST.find_schema_error(schema, value):
                return f"{name}: {problem}"
        request_body = REST.resolve(self.spec.get("requestBody", {}))
        if body is None:
            return "a body is required" if request_body.get("required") else None
        if not request_body:
            return "no body is taken"
        schema = REST.resolve(request_body["content"]["application/json"]["schema"])
        unknown = set(body) - set(schema["properties"]) if "properties" in schema else None
        return f"unknown fields {unknown}" if unknown else REST.find_schema_error(schema, body)

    def build_response(self, status, partial):
        """The whole reply as JSON text, and what is wrong with it."""
        return _build_response(self, status, json.dumps(partial))


@lru_cache(maxsize=4096)
def _build_response(operation, status, text):
    partial = json.loads(text)
    response = operation.spec["responses"].get(str(status))
    if response is None:
        # The description leaves out most errors that any operation can give.
        return text, None if status >= 400 else f"status {status} is not described"
    schema = REST.resolve(response).get("content", {}).get("application/json", {}).get("schema")
    if schema is None or partial is None:
        return "" if partial is None else text, None
    complete_body = REST.fill_required_fields(schema, partial)
    return json.dumps(complete_body), REST.find_schema_error(schema, complete_body)


@cache
def load_operations():
    return {
        spec["operationId"]: ApiOperation(spec["operationId"], method.upper(), path, spec)
        for path, methods in REST.document["paths"].items()
        for method, spec in methods.items()
    }


def build_webhook_payload(name, partial):
    """A whole, valid payload. `name` is the description's, as in `pull-request-labeled`."""
    return json.loads(_build_payload(name, json.dumps(partial)))


@lru_cache(maxsize=256)
def _build_payload(name, text):
    schema = WEBHOOKS.document["webhooks"][name]["post"]["requestBody"]["content"]["application/json"]["schema"]
    payload = WEBHOOKS.fill_required_fields(schema, json.loads(text))
    problem = WEBHOOKS.find_schema_error(schema, payload)
    assert not problem, f"{name}: {problem}"
    return json.dumps(payload)
