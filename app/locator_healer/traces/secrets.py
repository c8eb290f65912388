"""The secrets in a trace's network log and DOM snapshots. `redaction/candidates.py` reads those in its calls."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any

from locator_healer.core.redaction.candidates import TYPED_PARAMETERS, find_input_secrets, find_storage_state_secrets
from locator_healer.core.redaction.classification import find_field_secrets, find_header_secrets, find_url_secrets
from locator_healer.traces.model import Trace

# A snapshot writes an element as `["TAG", {attributes}, ...children]`. Only the attributes are parsed, for speed.
_ATTRIBUTES = rb'(\{(?:"(?:[^"\\]|\\.)*+"|[^"{}])*+\})'
_FIELD = re.compile(rb'\["(INPUT|TEXTAREA)", ?' + _ATTRIBUTES)
_ELEMENT = re.compile(rb'\["([A-Z][\w-]*+)", ?' + _ATTRIBUTES)
_NAME_ATTRIBUTES = ("name", "id", "autocomplete", "aria-label", "placeholder")


def find_exchange_secrets(entry: Mapping[str, Any]) -> Iterator[str]:
    yield from find_url_secrets(str(entry["request"]["url"]))
    for message in (entry["request"], entry["response"]):
        yield from find_storage_state_secrets({"cookies": message.get("cookies")})
        for header in message.get("headers") or ():
            yield from find_header_secrets(str(header["name"]), str(header["value"]))


def find_snapshot_secrets(trace: Trace) -> Iterator[str]:
    """Yield the secrets in the URLs and form fields of all snapshots, and in the text typed into those fields."""
    typed_texts = {
        call.id: str(call.params.get(TYPED_PARAMETERS[call.method], ""))
        for call in trace.calls
        if call.method in TYPED_PARAMETERS and not call.failed
    }
    targets: dict[str, list[dict[str, Any]]] = {call_id: [] for call_id in typed_texts}
    urls, serialized_fields = set(), set()
    for snapshot in trace.iter_snapshots():
        urls.add(snapshot.url)
        serialized_fields.update(_FIELD.findall(snapshot.event))
        if typed_text := typed_texts.get(snapshot.call):
            fields = (_describe_field(*element) for element in _ELEMENT.findall(snapshot.event))
            targets[snapshot.call] += (
                field
                for field in fields
                if field["is_editable"] and (field["is_target"] or typed_text == field["value"])
            )
    for url in urls:
        yield from find_url_secrets(url)
    for serialized_field in serialized_fields:
        yield from find_field_secrets(_describe_field(*serialized_field))
    for call_id, text in typed_texts.items():
        yield from find_input_secrets(text, targets[call_id])


def _describe_field(tag: bytes, serialized_attributes: bytes) -> dict[str, Any]:
    attributes = {name: str(value) for name, value in json.loads(serialized_attributes).items()}
    return {
        "type": attributes.get("type", "text").lower(),
        "names": [attributes[name] for name in _NAME_ATTRIBUTES if name in attributes],
        "value": attributes.get("__playwright_value_") or attributes.get("value", ""),
        "is_target": "__playwright_target__" in attributes,
        "is_editable": tag in (b"INPUT", b"TEXTAREA") or "contenteditable" in attributes,
    }
