"""Masks typed values, tokens and URL credentials in all output."""

import base64
import html
import json
import re
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from urllib.parse import quote, quote_plus

from locator_healer.core.redaction.classification import is_secret_header
from locator_healer.core.redaction.shapes import Span, find_credential_spans

MASK = "***"
DIGEST_MASK = re.compile(r"\*\*\*\[[\da-f]{8}\]")
"""Replaces a token in a baseline. See `baseline/redaction.py`."""
MIN_SECRET_LENGTH = 4
"""A shorter value would match everywhere, and the positions of the masks would reveal it."""
MIN_DISTINCTIVE_LENGTH = 16
"""From this length even plain letters or digits are no ordinary word, and are masked inside other words too."""

_KEY = re.compile(r"[\w+/=.~-]{24,}")
_REST_OF_KEY = re.compile(r"[\w+/=.~-]*")
_URL = re.compile(r"""(?<![\w+.-])[a-z][a-z0-9+.-]{1,15}://[^\s"'`<>]*[^\s"'`<>.,;:)]""", re.IGNORECASE)
_CREDENTIALS = re.compile(r"^((?:[a-zA-Z][a-zA-Z0-9+.-]*:)?//)[^/]*@")
_ROUTE = re.compile(r"[!/a-zA-Z_.-]*|!?/[\w/.-]*")
_QUOTED = r"""(?:"(?:[^"\\\n]|\\.)*+"?|'(?:[^'\\\n]|\\.)*+'?|`[^`\n]*+`?)"""
_CUSTOM_HEADER = re.compile(r"""\b(x-[a-z-]{1,60})["']?: """, re.IGNORECASE)
_QUOTED_WORDS = re.compile(r'(?<=")[\w ]{3,200}(?=")')
_FRAGMENT = re.compile(r"\d+|[A-Z]?[a-z]+|[^\W\d_a-z]+(?![a-z])")
_BASIC_CREDENTIALS = re.compile(r"(?<=\bBasic )[A-Za-z0-9+/]{4,}+={0,2}")
# In each pattern, group 1 is a label and the rest of the match is its value. A page may also contain
# "Authorization: pending" or "Cookie: chocolate", so those two must be followed by what a header would hold.
_LABELED_VALUES = tuple(
    re.compile(pattern)
    for pattern in (
        r"""(?i)(\bauthorization["']?: )(?=["']?(?:(?:Bearer|Basic|Token|Digest) |[a-z-]*+\d\S{5}|\S{16}))[^\n]+""",
        r"""(?i)(\bcookie["']?: )(?=[^\s=]{1,200}+=)[^\n]+""",
        r"(\bBearer )(?=[A-Za-z_.-]*+[\d+=~]|\S{20})[\w.+/=~-]{8,}",
        r"(?i)([?&;#](?:[\w-]{0,30}(?:token|secret|password|key|sessionid|signature|bypass)|code|sig|jwt|auth)=)"
        r"""[^\s&"'`<>)]+""",
        r"(?i)(/[\w-]{0,20}(?:reset|token|invit|verif|confirm|activat|magic)[a-z_-]{0,20}/)(?=[a-z_-]*+\d)[\w.=-]{16,}",
    )
)
_TYPING = r"\b(?:fill|type|pressSequentially|press_sequentially|insertText|insert_text)\("
_LABELED_LITERALS = tuple(
    re.compile(f"({label}){_QUOTED}")
    for label in (
        rf"{_TYPING}(?:{_QUOTED}, *)?",  # page.fill(selector, value) keeps its selector
        r"\b(?:to have [vV]alue|but the value was|You passed(?: in)?:) ",
        r"(?<=\s)value=",  # in the preview of an element
        r'(?i:"[\w-]{0,30}(?:password|secret|token|api_?key)"): ?',  # in JSON
    )
)
# Playwright's call log does not escape the quotes in a value.
_LOGGED_TYPING = re.compile(rf'(?m)^([ -]*+(?:elementHandle\.)?{_TYPING}").*("\))$')


class Redactor:
    """Masks the added secrets, and any text in a credential format. Thread-safe."""

    def __init__(self, secrets: Iterable[str] = ()) -> None:
        self._lock = threading.Lock()
        self._secrets: set[str] = set()
        self._encodings: dict[str, set[str]] = {}
        """Indexed by prefix, so that the search time does not depend on the number of secrets."""
        self._key_prefixes: set[str] = set()
        self.add_secrets(*secrets)

    def add_secrets(self, *secrets: str) -> None:
        with self._lock:
            for secret in {secret.strip() for secret in secrets} - self._secrets:
                if len(secret) >= MIN_SECRET_LENGTH:
                    self._secrets.add(secret)
                    prefixes = {secret[:MIN_DISTINCTIVE_LENGTH]} if _KEY.fullmatch(secret) else set()
                    self._key_prefixes |= prefixes  # a text may be truncated in the middle of a key
                    for encoding in _list_encodings(secret) | prefixes:
                        self._encodings.setdefault(encoding[:MIN_SECRET_LENGTH], set()).add(encoding)

    @property
    def secrets(self) -> frozenset[str]:
        with self._lock:
            return frozenset(self._secrets)

    def redact_text(self, text: str, create_mask: Callable[[str], str] = lambda _: MASK) -> str:
        """`create_mask` returns the replacement for a known secret or a credential."""
        text = DIGEST_MASK.sub(MASK, text)
        spans = self._find_spans(text)
        text = _replace_spans(text, _merge_spans([*spans, *_find_quoted_fragments(text, spans)]), create_mask)
        text = _URL.sub(
            lambda match: _strip_url_values(match[0]), "\n".join(map(_mask_custom_header, text.split("\n")))
        )
        text = _BASIC_CREDENTIALS.sub(_mask_basic_credentials, _LOGGED_TYPING.sub(rf"\1{MASK}\2", text))
        for pattern in _LABELED_VALUES:
            text = pattern.sub(rf"\1{MASK}", text)
        for pattern in _LABELED_LITERALS:
            text = pattern.sub(_mask_literal, text)
        return text

    def redact_url(self, url: str) -> str:
        """Return `url`, absolute or relative, without credentials, query values or tokens in its fragment."""
        return self.redact_text(_strip_url_values(url))

    def contains_secret(self, text: str) -> bool:
        """Return whether `text` contains a known secret or a credential format. A query string is neither."""
        return bool(self._find_spans(text))

    def adds_secret(self, old_text: str, new_text: str) -> bool:
        """Whether `new_text` contains a secret that `old_text` does not contain."""
        return any(new_text[start:end] not in old_text for start, end in self._find_spans(new_text))

    def mask_known_secrets(self, text: str) -> str:
        """Unlike `redact_text`, this keeps strings that only have the format of a credential."""
        return _replace_spans(text, _merge_spans(self._find_known_spans(text)), lambda _: MASK)

    def _find_spans(self, text: str) -> list[Span]:
        return _merge_spans([*self._find_known_spans(text), *find_credential_spans(text)])

    def _find_known_spans(self, text: str) -> list[Span]:
        spans: list[Span] = []
        position = 0
        with self._lock:
            for start in range(len(text) if self._encodings else 0):
                for encoding in self._encodings.get(text[start : start + MIN_SECRET_LENGTH], ()):
                    if text.startswith(encoding, start) and not _is_inside_word(encoding, text, start):
                        position = max(position, start + len(encoding))
                        if encoding in self._key_prefixes and (rest := _REST_OF_KEY.match(text, position)):
                            position = rest.end()
                        spans.append((start, position))
        return spans


def _find_quoted_fragments(text: str, spans: list[Span]) -> list[Span]:
    """An explanation may quote the words in which two texts differ, and those may be parts of a secret in `spans`."""
    fragments = {fragment.lower() for start, end in spans for fragment in _FRAGMENT.findall(text, start, end)}
    return [
        quoted.span()
        for quoted in (_QUOTED_WORDS.finditer(text) if fragments else ())
        if (words := _FRAGMENT.findall(quoted[0])) and fragments.issuperset(map(str.lower, words))
    ]


def _merge_spans(spans: Iterable[Span]) -> list[Span]:
    """Overlapping spans become one."""
    merged: list[Span] = []
    for start, end in sorted(spans):
        if merged and start < merged[-1][1]:
            merged[-1] = merged[-1][0], max(merged[-1][1], end)
        else:
            merged.append((start, end))
    return merged


def _replace_spans(text: str, spans: Iterable[Span], create_mask: Callable[[str], str]) -> str:
    parts, position = [], 0
    for start, end in spans:
        parts += [text[position:start], create_mask(text[start:end])]
        position = end
    return "".join(parts) + text[position:]


def _mask_custom_header(line: str) -> str:
    header = next((match for match in _CUSTOM_HEADER.finditer(line) if is_secret_header(match[1])), None)
    return line[: header.end()] + MASK if header else line


def _is_ordinary_word(text: str) -> bool:
    return len(text) < MIN_DISTINCTIVE_LENGTH and (text.replace(" ", "").isalpha() or text.isdigit())


def _is_inside_word(encoding: str, text: str, start: int) -> bool:
    """The secret "test" must not mask part of "testid". Scripts without spaces have no word boundaries."""
    end = start + len(encoding)
    neighbors = text[max(start - 1, 0) : start] + text[end : end + 1]
    return _is_ordinary_word(encoding) and any(character.isascii() and character.isalnum() for character in neighbors)


def _list_encodings(secret: str) -> set[str]:
    raw = secret.encode(errors="replace")
    return {
        secret,
        " ".join(secret.split()),  # as a page shows it
        *(() if _is_ordinary_word(secret) else (secret.lower(), secret.upper())),
        quote(raw),
        quote(raw, safe=""),
        quote(raw, safe="!*'()"),  # as encodeURIComponent writes it
        quote_plus(raw),
        json.dumps(secret)[1:-1],
        json.dumps(secret, ensure_ascii=False)[1:-1],
        secret.replace("\\", "\\\\").replace("'", "\\'"),
        html.escape(secret),
        html.escape(secret, quote=False),
        *_iter_base64_encodings(raw),
    }


def _iter_base64_encodings(raw: bytes) -> Iterator[str]:
    """Yield `raw` encoded alone, and at each of its three possible alignments in a longer Base64 text."""
    for encode in (base64.b64encode, base64.urlsafe_b64encode):
        yield encode(raw).decode()
        for offset in range(3):
            whole_groups = raw[offset : len(raw) - (len(raw) - offset) % 3]
            if len(whole_groups) >= 6:
                yield encode(whole_groups).decode()


def _mask_basic_credentials(match: re.Match[str]) -> str:
    """Only `user:password` in Base64 is a credential. "Basic settings" is not."""
    with suppress(ValueError):
        if ":" in base64.b64decode(match[0]).decode():
            return MASK
    return match[0]


def _mask_literal(match: re.Match[str]) -> str:
    quote_character = match[0][len(match[1])]
    return f"{match[1]}{quote_character}{MASK}{quote_character}"


def _strip_url_values(url: str) -> str:
    if url.startswith("data:"):
        return "data:" + MASK
    base_url, hash_mark, fragment = url.partition("#")
    base_url, question_mark, query = base_url.partition("?")
    route, route_mark, route_query = fragment.partition("?")
    route = route if _ROUTE.fullmatch(route) else _mask_query_values(route)
    return "".join((
        _CREDENTIALS.sub(r"\1", base_url), question_mark, _mask_query_values(query),
        hash_mark, route, route_mark, _mask_query_values(route_query),
    ))  # fmt: skip


def _mask_query_values(query: str) -> str:
    pairs = (pair.partition("=") for pair in query.split("&") if pair)
    return "&".join(f"{name}={MASK}" if value.strip("=") else MASK for name, _, value in pairs)
