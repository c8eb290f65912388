"""Recognizes credentials by their format alone: vendor prefixes, JWTs, private keys and high-entropy tokens."""

import re
from collections.abc import Iterator

type Span = tuple[int, int]

MIN_TOKEN_LENGTH = 32
"""For a token of unknown origin. Record ids (ObjectId, CUID, ULID, KSUID) have 24 to 28 characters."""
MIN_OPAQUE_LENGTH = 12
"""For a value that comes from a source of secrets, such as an environment variable or a URL."""
MIN_DISTINCT_CHARACTERS = 6

_UUID = re.compile(r"[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}", re.IGNORECASE)

_VENDOR_TOKEN = re.compile(
    r"(?<![A-Za-z0-9_-])(?:gh[pousr]_[\w.-]{20,}|github_pat_\w{20,}|gl(?:pat|rt|dt|ptt)-[\w-]{20,}"
    r"|npm_[A-Za-z0-9]{30,}|pypi-AgE[\w-]{20,}|dckr_pat_[\w-]{20,}|(?:xox[abeprs]|xapp)-[\w-]{10,}"
    r"|[sr]k_(?:live|test)_\w{16,}|whsec_[\w+/=]{20,}|sk-(?:proj|ant|svcacct|admin)-[\w-]{20,}|hf_[A-Za-z]{34}"
    r"|A[KS]IA[A-Z0-9]{16}|AIza[\w-]{35}|GOCSPX-[\w-]{20,}|ya29\.[\w.-]{20,}|SG\.[\w-]{16,}+\.[\w-]{16,}"
    r"|hv[sb]\.[\w-]{24,}|sb_secret_[\w-]{20,}|sq0(?:atp|csp)-[\w-]{20,}"
    r"|eyJ[\w-]{5,}+\.[\w-]*+(?:\.[\w-]*+){1,3})"
    r"|(?<=hooks\.slack\.com/services/)[\w/]{20,}"
    # The END line is missing from a truncated text.
    r"|-----BEGIN [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----(?:[\w\s+/=\\:,.]|-(?!----))*+(?:-----END [A-Z ]{1,40}-----)?"
)
_NOT_A_CREDENTIAL = re.compile(
    rf"{_UUID.pattern}"
    r"|(?<=://)[\w.-]++(?![\w.:%-]{0,200}@)"  # a host
    r"|\b(?:commit|revision|sha(?:1|256|384|512)?)s?[\s:=/`-]{1,3}[\w+/]{32,128}"
    r"|(?<![\w-])[\w-]++\.(?:[cm]?[jt]sx?|css|map|wasm|woff2?)\b|(?<![\w/-])\w++\.zip\b"  # a file named by its digest
    r"""|(?<![^\s'"`>(\]),])(?:[a-z]{1,8}|h\d)?(?:\.[\w-]++)++|\bclass="[^"\n]{0,2000}+""",  # class names
    re.IGNORECASE,
)
_BASE64_RUN = re.compile(rf"[A-Za-z0-9+/_-]{{{MIN_TOKEN_LENGTH},}}={{0,2}}")
_SEGMENT = re.compile(r"[A-Za-z0-9]+")
_READABLE_SEGMENT = re.compile(r"(?:[A-Z]?[a-z]{1,15}|[A-Z]{1,15})\d{0,2}|\d+")
_HEXADECIMAL = re.compile(r"(?:0x)?(?:[\da-f]+|[\dA-F]+)")
_WORD = re.compile(r"[A-Z]?[a-z]{3,}|[A-Z]{3,}(?![a-z])")
_UNPRONOUNCEABLE = re.compile(r"^[^aeiouy]*$|[^aeiouy]{5}|q[^u]|[jvxz][^aeiouyptc]|[^aeiounbd]j", re.IGNORECASE)
_NUMBER = re.compile(r"(?<![A-Za-z\d])\d+(?![A-Za-z\d])|\d{4,}")
_LETTER_DIGIT_BOUNDARY = re.compile(r"(?<=[A-Za-z])\d|(?<=\d)[A-Za-z]")
_OPAQUE_ALPHABET = re.compile(r"[A-Za-z0-9+/=_.~:|%-]+")


def find_credential_spans(text: str) -> Iterator[Span]:
    """Yield the start and end of each credential in `text`. Spans may overlap."""
    yield from (match.span() for match in _VENDOR_TOKEN.finditer(text))
    if not _BASE64_RUN.search(text):
        return
    searchable = _NOT_A_CREDENTIAL.sub(lambda match: " " * len(match[0]), text)
    for run in _BASE64_RUN.finditer(searchable):
        yield from ((run.start() + start, run.start() + end) for start, end in _find_token_spans(run[0]))


def is_opaque(value: str) -> bool:
    """Whether `value` as a whole looks machine-generated. UUIDs do not count, because most are record ids."""
    value = _UUID.sub("", value)
    if len(value) < MIN_OPAQUE_LENGTH or not _OPAQUE_ALPHABET.fullmatch(value):
        return False
    return any(len(part) >= MIN_OPAQUE_LENGTH and _is_random(part) for part in (value, *_SEGMENT.findall(value)))


def _find_token_spans(run: str) -> list[Span]:
    """`run` may be a path or an identifier that contains a token, or one token that contains separators."""
    segments = list(_SEGMENT.finditer(run))
    unreadable = [segment for segment in segments if not _READABLE_SEGMENT.fullmatch(segment[0])]
    if not unreadable:
        return []
    # At either end, a readable segment of fewer than 3 characters is more likely part of the token than a word.
    words = [segment for segment in segments if len(segment[0]) >= 3]
    start = max((word.end() + 1 for word in words if word.end() < unreadable[0].start()), default=0)
    end = min((word.start() - 1 for word in words if word.start() > unreadable[-1].end()), default=len(run))
    for token_start, token_end in ((start, end), (0, len(run))):
        token = run[token_start:token_end]
        if len(token) >= MIN_TOKEN_LENGTH and token not in (token.lower(), token.upper()) and _is_random(token):
            return [(token_start, token_end)]
    return [segment.span() for segment in unreadable if len(segment[0]) >= MIN_TOKEN_LENGTH and _is_random(segment[0])]


def _is_random(token: str) -> bool:
    """Shannon entropy rates long identifiers as high as tokens, so this measures how much of `token` is words."""
    if len(set(token)) < MIN_DISTINCT_CHARACTERS or token.isdigit():
        return False
    if _HEXADECIMAL.fullmatch(token):
        return True
    segments = _SEGMENT.findall(token)
    if all(map(_READABLE_SEGMENT.fullmatch, segments)) and len(segments) > 1:
        return False
    character_count = sum(map(len, segments))
    if len(_LETTER_DIGIT_BOUNDARY.findall(token)) >= character_count / 4:
        return True
    words = (word for word in _WORD.findall(token) if not _UNPRONOUNCEABLE.search(word))
    return sum(map(len, (*words, *_NUMBER.findall(token)))) < character_count / 2
