"""Decides from a name and a value whether the value is a secret. Each runner and each source uses these rules."""

import base64
import json
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from enum import IntEnum
from functools import lru_cache
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

from locator_healer.core.redaction.shapes import is_opaque

MAX_JSON_DEPTH = 16


class Sensitivity(IntEnum):
    """Which values are secret under a name."""

    NONE = 0
    """The name describes public data (`GITHUB_SHA`, `TOKEN_URL`). Only credentials in a URL are secret."""
    OPAQUE = 1
    """The name says nothing. Values that look machine-generated are secret."""
    NOT_PLAIN = 2
    """The name is ambiguous (`code`, `state`). All but plain text is secret."""
    ALL = 3
    """The name says that the value is a secret (`password`, `x-api-key`)."""


_NAME_WORD = re.compile(r"[A-Z]{2,}(?![a-z])|[A-Z]?[a-z]{2,}|[A-Z][a-z]|[^\W\da-zA-Z_]+")
_SECRET_WORD = re.compile(
    r"\w*(?:pass(?:word|wd|wort|phrase|code)|secret|token|(?:api|access|private)key|sess(?:ion)?id|csrf|xsrf)"
    r"|pass|pwd?|credentials?|authorization|bearer|jwt|bypass|signature|t?otp|pin|cv[vc]|mnemonic|kennwort|senha"
    r"|passe|contrase|пароль|密码|パスワード"
)
_SECRET_LAST_WORD = re.compile(r"key|auth|session|sid|cookie|salt")
_AMBIGUOUS_WORD = re.compile(r"keys?|o?auth\w*|session|cookies?|code|state|sig|nonce|invit\w+|ticket|secrets|tokens")
_PUBLIC_LAST_WORD = re.compile(
    r"ur[il]|endpoint|path|file|dir|directory|folder|home|host|hostname|domain|port|sock|socket|region|name|username"
    r"|user|type|mode|method|provider|scope|header|prefix|label|title|description|enabled|required|ttl|timeout|expiry"
    r"|length|count|version|sha|commit|revision|ref|branch|digest|checksum|etag|author|authority|authenticate"
)
_PUBLIC_NAME = re.compile(
    r"(?:old)?pwd|desktop session|git config key|key|.*\b(?:sort|order|cache|primary|foreign|partition|row|hot) key"
    r"|(?:sec|access control) .*"
)
_LITERAL = re.compile(r"true|false|null|none|undefined|yes|off|enabled|disabled|\[\]|\{\}", re.IGNORECASE)
_AUTHORIZATION = re.compile(r"(Bearer|Basic|Token|Digest|ApiKey) +(\S+)", re.IGNORECASE)
_ABSOLUTE_URL = re.compile(r"[a-z][a-z0-9+.:-]{1,30}://\S+", re.IGNORECASE)
_FILE_PATH = re.compile(r"(?:~|\.{1,2}|[A-Za-z]:)?[/\\][\w.-]+[/\\.].*")
_DATE = re.compile(r"\b(?:\d{4}-\d\d-\d\d(?:T[\d:.+Z-]+)?|\d\d?[./]\d\d?[./]\d{4})")
_PLAIN_WORDS = r"[^\W\d_]{1,30}+(?:['’/._-][^\W\d_]{1,30}+)*+"
_PLAIN_NUMBER = r"[#$€£-]?\d{1,5}(?:[.,:]\d{1,3})*+(?:%|st|nd|rd|th)?|[A-Za-z]\d\d?"
_PLAIN_TOKEN = re.compile(rf"""[("'/]?(?:{_PLAIN_WORDS}|{_PLAIN_NUMBER})[)"'/.,:;!?]{{0,3}}|[^\w\s]""")
_LONG_NUMBER = re.compile(r"\d(?:[ -]?\d){5}")
_CAPABILITY_SEGMENT = re.compile(r"reset|token|invit|verif|confirm|activat|magic|share|unsubscribe", re.IGNORECASE)
_STATIC_FILE = re.compile(r"\.(?:[cm]?[jt]sx?|css|map|wasm|woff2?|ttf|svg|ico)$")
_NON_TEXT_FIELD_TYPES = frozenset({"checkbox", "radio", "button", "submit", "reset", "image", "range", "color", "file"})


@lru_cache(maxsize=4096)
def classify_name(name: str) -> Sensitivity:
    """`name` belongs to a variable, header, cookie, storage entry, query parameter or form field."""
    words = [word.lower() for word in _NAME_WORD.findall(name[:500])]
    if not words:
        return Sensitivity.OPAQUE
    if _PUBLIC_LAST_WORD.fullmatch(words[-1]):
        return Sensitivity.NONE
    if _PUBLIC_NAME.fullmatch(" ".join(words)):
        return Sensitivity.NOT_PLAIN if words == ["key"] else Sensitivity.OPAQUE
    if _SECRET_LAST_WORD.fullmatch(words[-1]) or any(map(_SECRET_WORD.fullmatch, words)):
        return Sensitivity.ALL
    return Sensitivity.NOT_PLAIN if any(map(_AMBIGUOUS_WORD.fullmatch, words)) else Sensitivity.OPAQUE


def is_secret_header(name: str) -> bool:
    return classify_name(name) >= Sensitivity.NOT_PLAIN


def is_plain_text(value: str) -> bool:
    """Whether `value` consists of words, dates and numbers of up to five digits."""
    value = _DATE.sub("", value)
    return not _LONG_NUMBER.search(value) and all(map(_is_plain_token, value.split()))


def _is_plain_token(token: str) -> bool:
    return bool(_PLAIN_TOKEN.fullmatch(token)) and not is_opaque(token)


def find_variable_secrets(
    name: str, value: Any, minimum: Sensitivity = Sensitivity.NONE, depth: int = 0
) -> Iterator[str]:
    """`value` is any JSON value, or a string that contains JSON. `minimum` overrides a less sensitive `name`."""
    sensitivity = max(classify_name(name), minimum)
    if isinstance(value, str):
        parsed = parse_json(value)
        if parsed is None:
            yield from _find_string_secrets(value.strip(), sensitivity, is_url=name in ("url", "href"))
            return
        value = parsed
    if depth >= MAX_JSON_DEPTH:
        return
    if isinstance(value, Mapping):
        for key, member in value.items():
            # `{"token": {"value": "…", "role": "admin"}}` holds one secret, and `role` has a name of its own.
            is_public = classify_name(key) is Sensitivity.NONE or key in ("id", "uuid")
            inherited = Sensitivity.NONE if is_public else min(sensitivity, Sensitivity.NOT_PLAIN)
            yield from find_variable_secrets(key, member, sensitivity if key == "value" else inherited, depth + 1)
    elif isinstance(value, list | str):
        for member in value if isinstance(value, list) else [value]:
            yield from find_variable_secrets(name, member, minimum, depth + 1)
    elif type(value) is int and sensitivity is Sensitivity.ALL:
        yield str(value)


def find_cookie_secrets(name: str, value: str) -> Iterator[str]:
    """Applications name their session cookies freely, so only plain text under an ordinary name is not a secret."""
    for form in {value, unquote(value)}:
        yield from find_variable_secrets(name, form, Sensitivity.NOT_PLAIN)


def find_header_secrets(name: str, value: str) -> Iterator[str]:
    if name.lower() in ("cookie", "set-cookie"):
        cookies = value.split(";") if name.lower() == "cookie" else (line.split(";")[0] for line in value.splitlines())
        for cookie_name, _, cookie_value in (cookie.strip().partition("=") for cookie in cookies):
            yield from find_cookie_secrets(cookie_name, cookie_value)
    elif name.lower() in ("location", "referer"):
        yield from find_url_secrets(value)
    elif is_secret_header(name):
        yield from find_variable_secrets(name, value, Sensitivity.ALL)


def find_url_secrets(url: str) -> Iterator[str]:
    """Yield the secrets in the credentials, query, fragment and path of `url`, which may be relative."""
    try:
        parts = urlsplit(url)
    except ValueError:
        return
    if parts.scheme in ("data", "blob", "javascript", "file"):
        return
    if parts.password:
        yield from {parts.password, unquote(parts.password)}
    if parts.username and is_opaque(parts.username):
        yield parts.username
    route, _, route_query = parts.fragment.partition("?") if parts.fragment[:1] in "/!" else ("", "", parts.fragment)
    for name, value in parse_qsl(f"{parts.query}&{route_query}", keep_blank_values=True):
        # `parse_qsl` decodes `+` as a space, but in an unescaped Base64 value it stands for itself.
        for form in {value, value.replace(" ", "+") if is_opaque(value.replace(" ", "+")) else value}:
            yield from find_variable_secrets(name, form) if value else filter(is_opaque, [name])
    segments = re.split(r"[/;]", unquote(f"{parts.path}/{route}"))
    for parent, segment in zip(["", *segments], segments, strict=False):
        is_capability = _CAPABILITY_SEGMENT.search(parent) and len(segment) >= 8 and not is_plain_text(segment)
        if (is_capability or is_opaque(segment)) and not _STATIC_FILE.search(segment):
            yield segment


def find_field_secrets(field: Mapping[str, Any]) -> Iterator[str]:
    """Yield the secrets in the value of `field`, as `js/secret-candidates.js` describes it."""
    if field["type"] == "password":
        yield field["value"]
    elif field["type"] not in _NON_TEXT_FIELD_TYPES:
        for name in field["names"] or [""]:
            yield from find_variable_secrets(name, field["value"])


def find_typed_secrets(text: str, names: Iterable[str], field_types: Iterable[str] = ()) -> Iterator[str]:
    """`names` are the selector, label and name attributes of the target. A field type of `unknown` masks any text."""
    if not {"password", "unknown"}.isdisjoint(field_types) or Sensitivity.ALL in map(classify_name, names):
        yield text
    elif _ABSOLUTE_URL.fullmatch(text):
        yield from find_url_secrets(text)
    elif not is_plain_text(text):
        yield text


def _find_string_secrets(value: str, sensitivity: Sensitivity, *, is_url: bool) -> Iterator[str]:
    if is_url or _ABSOLUTE_URL.fullmatch(value):
        yield from find_url_secrets(value)
    elif (authorization := _AUTHORIZATION.fullmatch(value)) and (
        sensitivity >= Sensitivity.NOT_PLAIN or not is_plain_text(value)
    ):
        yield authorization[2]
        if authorization[1].lower() == "basic":
            with suppress(ValueError):
                yield base64.b64decode(authorization[2]).decode().partition(":")[2]
    elif _is_secret_value(value, sensitivity):
        yield value


def _is_secret_value(value: str, sensitivity: Sensitivity) -> bool:
    if sensitivity is Sensitivity.NONE or not value or _LITERAL.fullmatch(value):
        return False
    if _FILE_PATH.fullmatch(value):  # or Base64 that starts with a slash
        return sensitivity is Sensitivity.ALL and is_opaque(value)
    if sensitivity is Sensitivity.NOT_PLAIN:
        return not is_plain_text(value)
    return sensitivity is Sensitivity.ALL or is_opaque(value)


def parse_json(value: str) -> Any:
    """Return the object, array or string that `value` encodes, or None."""
    if value.startswith(("{", "[", '"')):
        with suppress(ValueError, RecursionError):
            return json.loads(value)
    return None
