"""Finds the secrets among the values that a probe collected, or that a Playwright protocol call carried."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from locator_healer.core.redaction.classification import (
    Sensitivity,
    classify_name,
    find_cookie_secrets,
    find_field_secrets,
    find_header_secrets,
    find_typed_secrets,
    find_url_secrets,
    find_variable_secrets,
    is_plain_text,
    is_secret_header,
)

type Candidate = Sequence[Any]
"""`[source, name, value]`, as the probes send it."""

TYPED_PARAMETERS = {"fill": "value", "type": "text", "keyboardType": "text", "keyboardInsertText": "text"}
"""For each Playwright protocol method that types, the parameter that holds the text."""

_STRING_LITERAL = re.compile(r""""(?:[^"\\\n]|\\.)*+"?|'(?:[^'\\\n]|\\.)*+'?""")
_CYPRESS_KEY = re.compile(r"\{\{\}|\{[^{}]+\}")


def find_secrets(candidates: Iterable[Candidate]) -> set[str]:
    return {secret for candidate in candidates for secret in _find_candidate_secrets(*candidate)} - {""}


def find_typed_values(candidates: Iterable[Candidate]) -> set[str]:
    """Return all text that was typed, whether or not it is a secret."""
    values = set()
    for source, name, value in candidates:
        if source == "keystrokes":
            values.add(_remove_cypress_keys(value["text"]))
        elif source == "call" and name in TYPED_PARAMETERS:
            values.add(str(value.get(TYPED_PARAMETERS[name], "")))
    return {value.strip() for value in values} - {""}


def find_call_secrets(method: str, params: Mapping[str, Any]) -> Iterator[str]:
    """`params` are those of a Playwright protocol call, or the options of a browser context."""
    if method in TYPED_PARAMETERS:
        text = str(params.get(TYPED_PARAMETERS[method], ""))
        yield from find_typed_secrets(text.strip(), [str(params.get("selector", ""))])
    for key in ("url", "baseURL"):
        yield from find_url_secrets(str(params.get(key) or ""))
    yield from find_storage_state_secrets({"cookies": params.get("cookies")})
    if isinstance(state := params.get("storageState"), Mapping):
        yield from find_storage_state_secrets(state)
    for header in (*(params.get("extraHTTPHeaders") or ()), *(params.get("headers") or ())):
        yield from _find_configured_header_secrets(str(header["name"]), str(header["value"]))
    yield from find_variable_secrets("", [params.get(key) for key in ("httpCredentials", "proxy")])
    yield from _find_script_secrets(str(params.get("source") or params.get("expression") or ""), params.get("arg"))


def find_storage_state_secrets(state: Mapping[str, Any]) -> Iterator[str]:
    for cookie in state.get("cookies") or ():
        yield from find_cookie_secrets(str(cookie["name"]), str(cookie["value"]))
    for origin in state.get("origins") or ():
        for entry in (*origin.get("localStorage", ()), *origin.get("sessionStorage", ())):
            yield from find_variable_secrets(str(entry["name"]), entry["value"])
        yield from find_variable_secrets("", origin.get("indexedDB"))


def find_input_secrets(text: str, fields: Sequence[Mapping[str, Any]]) -> Iterator[str]:
    """`fields` describe the elements that received `text`. Without one, the target may have been a password field."""
    names = (name for field in fields for name in field["names"])
    yield from find_typed_secrets(text.strip(), names, [field["type"] for field in fields] or ["unknown"])


def _find_candidate_secrets(source: str, name: str, value: Any) -> Iterator[str]:
    match source:
        case "variable":
            yield from find_variable_secrets(name, value)
        case "cookie":
            yield from find_cookie_secrets(name, value)
        case "header":
            yield from find_header_secrets(name, value)
        case "url":
            yield from find_url_secrets(value)
        case "field":
            yield from find_field_secrets(value)
        case "call":
            yield from find_call_secrets(name, value)
        case "input":
            yield from find_input_secrets(value["text"], value["fields"])
        case "keystrokes":
            # With `parseSpecialCharSequences: false`, the text is typed as it is written.
            text = _remove_cypress_keys(value["text"])
            if secrets := list(find_input_secrets(text, value["fields"])):
                yield from (*secrets, *([value["text"]] if text.strip() else []))
        case _:
            raise ValueError(f"Unknown source of a secret candidate: {source!r}")


def _remove_cypress_keys(keystrokes: str) -> str:
    """Cypress types `{enter}` as a key and `{{}` as a brace."""
    return _CYPRESS_KEY.sub(lambda key: "{" if key[0] == "{{}" else "", keystrokes)


def _find_configured_header_secrets(name: str, value: str) -> Iterator[str]:
    """A header that a test sets may hold a credential under any name. The browser's own headers do not."""
    yield from find_header_secrets(name, value)
    if not is_secret_header(name) and not name.lower().startswith(("accept", "content-", "user-agent")):
        yield from find_variable_secrets(name, value, Sensitivity.NOT_PLAIN)


def _find_script_secrets(source: str, argument: Any) -> Iterator[str]:
    """A trace does not record web storage, but it records the scripts with which a test writes to it."""
    if "localStorage" not in source and "sessionStorage" not in source:
        return
    name = ""
    for literal in (*_find_string_literals(source), *_find_serialized_strings(argument)):
        # A value follows its key. A literal that was a secret, or that reads as a secret's key, starts a new pair.
        is_key = is_plain_text(literal) and classify_name(literal) is Sensitivity.ALL
        secrets = [] if is_key else list(find_variable_secrets(name, literal))
        yield from secrets
        name = "" if secrets else literal


def _find_string_literals(source: str) -> Iterator[str]:
    for match in _STRING_LITERAL.finditer(source):
        try:
            yield json.loads(match[0])
        except ValueError:
            yield match[0][1:-1]


def _find_serialized_strings(argument: Any) -> Iterator[str]:
    """Playwright serializes a string argument, at any depth, as `{"s": "…"}`."""
    for match in re.finditer(r'\{"s": ("(?:[^"\\]|\\.)*+")\}', json.dumps(argument)):
        yield json.loads(match[1])
